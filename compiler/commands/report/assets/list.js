// The list of documents, with search, filters and order.

const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = new Map([
  ["", { label: "Best match", compare: () => 0 }],
  [
    "launch",
    { label: "Launch cost", compare: (a, b) => b.launchTokens - a.launchTokens || b.tokens - a.tokens },
  ],
  ["size", { label: "Size", compare: (a, b) => b.tokens - a.tokens }],
  ["title", { label: "Title", compare: (a, b) => collator.compare(a.title, b.title) }],
  ["type", { label: "Type", compare: (a, b) => collator.compare(a.type, b.type) }],
]);

/** Groups of documents that the overview links to, by their labels. */
const GROUPS = new Map(
  [
    ["In place", documents.filter((doc) => doc.isInPlace)],
    ["Changed since the last build", documents.filter((doc) => doc.isUnbuilt)],
    ["Rules with checks", documents.filter((doc) => doc.checks.length)],
    ["Rules with waivers", documents.filter((doc) => doc.waivers.length)],
    ...content.coverage.map(([heading, ids]) => [
      heading.split(":")[0],
      ids.map((id) => documentsById.get(id)),
    ]),
  ].filter(([, group]) => group.length),
);

function listView(parameters) {
  const state = Object.fromEntries(
    ["q", "type", "pack", "group", "sort"].map((key) => [key, parameters.get(key) ?? ""]),
  );
  const status = el("p.quiet", { role: "status" });
  const results = el("div.card.flush");

  function update(change) {
    Object.assign(state, change);
    remember("documents", state);
    show();
  }

  function show() {
    const terms = termsOf(state.q);
    const wanted = (GROUPS.get(state.group) ?? documents).filter((doc) =>
      ["type", "pack"].every((key) => !state[key] || doc[key] === state[key]),
    );
    const scores = new Map(wanted.map((doc) => [doc, terms.length ? relevance(doc, terms) : 1]));
    const found = wanted.filter((doc) => scores.get(doc));
    const { compare } = ORDERS.get(state.sort) ?? ORDERS.get("");
    found.sort(
      (a, b) => compare(a, b) || scores.get(b) - scores.get(a) || ORDERS.get("launch").compare(a, b),
    );
    pagedLists = 0;
    status.textContent = `${number(found.length)} of ${count(documents.length, "document")}`;
    fill(results, found.length ? documentTable(found, state.q) : el("p.empty", "No document matches."));
    foldTable();
  }

  function filter(label, key, groups = groupBy(documents, (doc) => doc[key])) {
    groups.delete("");
    const options = [...groups].map(([value, group]) => [value, `${value} (${number(group.length)})`]).sort();
    return (
      groups.size > 0 &&
      field(
        label,
        choice([["", "All"], ...options], state[key], (value) => update({ [key]: value })),
      )
    );
  }

  const search = el("input", {
    type: "search",
    value: state.q,
    placeholder: 'Words, or "a phrase"',
    oninput: () => update({ q: search.value }),
  });
  const orders = [...ORDERS].map(([key, { label }]) => [key, label]);
  show();
  return [
    el("h1", "Documents"),
    el(
      "div.controls",
      field("Search their words", search),
      filter("Type", "type"),
      filter("Pack", "pack"),
      filter("Only", "group", GROUPS),
      field(
        "Sort by",
        choice(orders, state.sort, (sort) => update({ sort })),
      ),
    ),
    el("div.status", status, legend()),
    results,
  ];
}

function documentTable(found, query) {
  const head = el(
    "tr",
    el("th", "Document"),
    agents.map((agent) => el("th", agent.name)),
    el("th.figure", "Size", el("small", "tokens")),
    el("th.figure", "Launch cost", el("small", "tokens")),
  );
  const body = el("tbody");
  const table = el("table.documents", el("thead", head), body);
  return paged(body, found, (doc) => documentRow(doc, query), 40, table);
}

/** Where the agents' columns do not fit, each row names them. Scrolling sideways would unstick the header. */
function foldTable() {
  const table = document.querySelector("table.documents");
  table?.classList.remove("folded");
  table?.classList.toggle("folded", table.offsetWidth > table.parentElement.clientWidth);
}

function documentRow(doc, query) {
  const name = el(
    "th",
    { scope: "row" },
    documentLink(doc, query),
    doc.isUnbuilt && [" ", el("span.pill.warning", "not built")],
    el("p.small.excerpt", excerpt(doc, termsOf(query))),
    el(
      "p.small.quiet",
      withCode(
        [doc.type, doc.isInPlace && "in place", doc.pack && `pack ${doc.pack}`, doc.status, doc.applies]
          .filter(Boolean)
          .join(" · "),
      ),
    ),
  );
  const tokens = (label, value) => el("td.figure", { "data-label": label }, value ? number(value) : "–");
  return el(
    "tr",
    name,
    agents.map((agent, index) => el("td", { "data-label": agent.name }, arrivalPill(doc.reach[index]))),
    tokens("Size, tokens", doc.tokens),
    tokens("Launch cost", doc.launchTokens),
  );
}
