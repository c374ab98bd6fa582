// One document: its text, how it reaches each agent, and its relations.

const UNBUILT =
  "Agents do not have this as it is shown here. The arrivals and costs below are those of the files on disk, " +
  "until someone runs `instructc build`.";

function documentView(parameters) {
  const doc = documentsById.get(parameters.get("id"));
  if (!doc) return notFound();
  const diagnostics = content.diagnostics.filter((each) => documentsByPath.get(each.path) === doc);
  const note = doc.note && el("p.quiet", doc.note);
  const text = withMarks(prose(doc.body), termsOf(parameters.get("q") ?? ""));
  const reach = section("How it reaches each agent", el("ul.card.rows.reach", reachItems(doc)));
  return [
    el("h1", wrappable(doc.title)),
    el("p.lead", summaryOf(doc)),
    facts(doc),
    doc.isUnbuilt && el("p.card.notice.unbuilt", withCode(UNBUILT)),
    diagnostics.length > 0 && section("Needs attention", el("div.card.attention", findings(diagnostics))),
    doc.body.length
      ? el("div.columns.reading", reach, section("Text", el("div.card", note, text)))
      : [note, reach],
    checks(doc),
    waivers(doc),
    degreeOf(doc) > 0 && section("Relations", neighbourhood(doc, "document")),
  ];
}

function notFound() {
  return [
    el("h1", "Not in this report"),
    el("p", el("a", { href: address("documents") }, "See all documents")),
  ];
}

function facts(doc) {
  const pairs = [
    ["Type", doc.type],
    ["Status", doc.status],
    ["In place", doc.isInPlace && "people edit it where it stands"],
    ["Applies", doc.applies],
    ["Id", doc.id !== doc.path && `\`${doc.id}\``],
    ["File", doc.title !== doc.path && `\`${doc.path}\``],
    ["Pack", doc.pack && el("a", { href: address("documents", { pack: doc.pack }) }, doc.pack)],
    ["Size", doc.tokens && count(doc.tokens, "token")],
    [
      "Relations",
      degreeOf(doc) && el("a", { href: address("graph", { id: doc.id }) }, `${degreeOf(doc)} in the graph`),
    ],
    ...doc.facts,
  ];
  const item = ([name, value]) =>
    el("div", el("dt", withCode(name)), el("dd", value instanceof Node ? value : withCode(value)));
  return el("dl.facts", pairs.filter(([, value]) => value).map(item));
}

function checks(doc) {
  const item = ([name, values]) =>
    el(
      "li",
      el("b", name),
      values.map((value) => [" ", el("code", value)]),
    );
  return doc.checks.length > 0 && section("Checks", el("ul.card.rows.checks", doc.checks.map(item)));
}

function waivers(doc) {
  const item = ({ path, line, reason }) => el("li", pathLink(path, `${path}:${line}`), el("p", reason));
  const caption = el(
    "p.small.quiet",
    "Lines that a comment excuses from these checks, each with its reason.",
  );
  const list = paged(el("ul.rows.waivers"), doc.waivers, item, 10);
  return (
    doc.waivers.length > 0 && section(`Waivers: ${number(doc.waivers.length)}`, el("div.card", caption, list))
  );
}

/** Agents that get it in the same way share an item. Those that never get it come last. */
function reachItems(doc) {
  const isProgram = doc.type === "server" || doc.type === "hook";
  const pairs = agents.map((agent, index) => ({ name: agent.name, reach: doc.reach[index] }));
  pairs.sort((a, b) => (a.reach.arrives === "never") - (b.reach.arrives === "never"));
  return [...groupBy(pairs, ({ reach }) => JSON.stringify(reach)).values()].map((group) => {
    const { reach } = group[0];
    return el(
      "li",
      el("p.spread", el("b", group.map(({ name }) => name).join(", ")), arrivalPill(reach)),
      el(
        "p",
        isProgram && reach.arrives === "launch"
          ? "The agent runs or calls it."
          : ARRIVALS[arrivalOf(reach)].meaning,
      ),
      reach.reason && el("p.small.quiet", withCode(`Why: ${reach.reason}`)),
      reach.trust && reach.arrives !== "never" && el("p.small.quiet", withCode(reach.trust)),
      reach.file && reach.file !== doc.path && el("p.small.quiet", "In ", el("code", reach.file)),
      reach.tokens > 0 && el("p.small.quiet", `Costs ${count(reach.tokens, "token")}`),
      reach.inPointers > 0 &&
        reach.arrives !== "pointer" &&
        el("p.small.quiet", `A pointer to it costs ${count(reach.inPointers, "token")} at launch`),
    );
  });
}
