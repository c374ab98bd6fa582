// The first view: what needs attention, and what costs most.

const NEARLY_FULL = 0.8;

function overviewView() {
  const tight = largestFirst(content.limits.filter(isTight), shareOf);
  const [errors, warnings, remarks] = Object.keys(SEVERITIES).map((severity) =>
    content.diagnostics.filter((each) => each.severity === severity),
  );
  const attention = [
    ...findings(errors),
    ...tight.map(tightLimit),
    ...findings(warnings),
    repeatedDocuments(),
    ...findings(remarks),
  ].filter(Boolean);
  return [
    el("h1", "Overview"),
    el("p.lead", tally(errors, warnings, tight)),
    inventory(),
    !content.hasSource &&
      el("p.quiet", withCode("These are hand-written files. `instructc init` makes one source of them.")),
    section("Needs attention", el("div.card.attention", attention.length ? attention : el("p", "Nothing."))),
    section("What each agent loads at launch", el("div.cards", agents.map(agentCard))),
    el("div.columns", costliestDocuments("launch"), costliestDocuments("on-read"), costliestPaths()),
    content.coverage.length > 0 &&
      section("Coverage", el("ul.card.rows.coverage", content.coverage.map(gap))),
    content.packs.length > 0 && section("Packs", el("ul.card.rows.packs", content.packs.map(packItem))),
  ];
}

function tally(errors, warnings, tight) {
  const exceeded = tight.filter(isExceeded).length;
  const near = tight.length - exceeded;
  const faults = [
    errors.length && count(errors.length, "error"),
    exceeded && `${count(exceeded, "limit")} exceeded`,
    near && `${count(near, "limit")} nearly reached`,
    warnings.length && count(warnings.length, "warning"),
  ];
  const verdict = faults.filter(Boolean).join(", ") || "No errors or warnings, and no limit is near";
  return `${count(documents.length, "document")} for ${count(agents.length, "agent")}. ${verdict}.`;
}

/** A link to the documents of each type. */
function inventory() {
  const types = largestFirst(
    groupBy(documents, (doc) => doc.type),
    ([, group]) => group.length,
  );
  const links = types.map(([type, group]) =>
    el("a", { href: address("documents", { type }) }, count(group.length, type)),
  );
  const groups = ["In place", "Rules with checks", "Rules with waivers", "Changed since the last build"]
    .filter((group) => GROUPS.has(group))
    .map((group) => groupLink(group, `${group}: ${number(GROUPS.get(group).length)}`));
  return [el("p.inventory", links), el("p.inventory", groups)];
}

function groupLink(group, label) {
  return el("a.figure", { href: address("documents", { group }) }, label);
}

function gap([heading, ids]) {
  const link = ids.length
    ? groupLink(heading.split(":")[0], count(ids.length, "document"))
    : el("span.figure.quiet", "None");
  return el("li.spread", el("span", withCode(heading)), link);
}

function packItem({ name, source, version }) {
  const members = documents.filter((doc) => doc.pack === name);
  return el(
    "li",
    el(
      "p.spread",
      el("b", `${name} ${version}`),
      el("a.figure", { href: address("documents", { pack: name }) }, count(members.length, "document")),
    ),
    el("p.small.quiet", "From ", el("code", source)),
  );
}

function shareOf(limit) {
  return limit.used / limit.limit;
}

function isTight(limit) {
  return shareOf(limit) >= NEARLY_FULL;
}

function isExceeded(limit) {
  return limit.used > limit.limit;
}

function tightLimit(limit) {
  const pill = isExceeded(limit)
    ? el("span.pill.error", "over limit")
    : el("span.pill.warning", "near limit");
  const effect = limit.isAdvice ? "Advice: the agent cuts nothing." : "Past it, the agent may lose text.";
  return el(
    "div.tight",
    el("div", el("p", pill, el("b", limit.agent)), el("p.small.quiet", effect)),
    meter(limit),
  );
}

function meter(limit) {
  const figures = `${number(limit.used)} of ${number(limit.limit)} ${limit.unit}`;
  const gauge = bar(limit.used, limit.limit);
  gauge.classList.toggle("full", isTight(limit));
  gauge.classList.toggle("over", isExceeded(limit));
  return el(
    "div.meter",
    el("span", wrappable(limit.subject)),
    el("span.figure", figures),
    gauge,
    fillers(limit),
  );
}

/** What fills a limit, the largest first. */
function fillers({ files, unit }) {
  const item = ([id, size]) =>
    el(
      "li.spread",
      documentsById.has(id)
        ? documentLink(documentsById.get(id))
        : el("span", wrappable(`Headings and links in ${id}`)),
      el("span.figure", count(size, unit.replace(/s$/, ""))),
    );
  const list = paged(el("ul.rows.dense"), files, item, 8);
  return files.length > 0 && el("details.fillers", el("summary", "What fills it"), list);
}

/** Those that an agent gets more than once, and that no diagnostic names for it. */
function repeatedDocuments() {
  const reported = new Set(
    content.diagnostics.filter((each) => each.code === "loaded-twice").map((each) => each.path),
  );
  const repeated = documents.filter(
    (doc) => !reported.has(doc.path) && doc.reach.some((reach) => reach.times > 1),
  );
  const item = (doc) => {
    const names = agents.filter((_, index) => doc.reach[index].times > 1).map((agent) => agent.name);
    return el("li", documentLink(doc), el("p.quiet", `For ${names.join(", ")}.`));
  };
  const summary = el(
    "summary",
    el("span.pill.info", "remark"),
    `An agent gets ${count(repeated.length, "document")} more than once.`,
  );
  return repeated.length > 0 && el("details.finding", summary, paged(el("ul.rows"), repeated, item, 5));
}

function agentCard(agent) {
  const limits = largestFirst(
    content.limits.filter((limit) => limit.agent === agent.name && limit.used),
    shareOf,
  );
  const { tokens } = agent.atLaunch;
  const inPointers = agent.pointers.reduce((sum, [, each]) => sum + each, 0);
  return el(
    "article.card",
    el("h3", el("a", { href: address("paths", { agent: agent.name }) }, agent.name)),
    el("p", el("b.big", number(tokens)), " tokens"),
    inPointers > 0 && el("p.small", `About ${number(inPointers)} of them are pointers`),
    el("p.small.quiet", agent.isObserved ? "Checked with its client" : "Going by its docs"),
    !tokens && el("p.small", "It starts with no instructions."),
    limits.length > 0 && el("details.small", el("summary", limitsSummary(limits)), limits.map(meter)),
  );
}

function limitsSummary([fullest]) {
  return `Fullest limit: ${Math.ceil(100 * shareOf(fullest))}%`;
}

function ranking(title, explanation, items) {
  const costliest = largestFirst(
    items.filter((item) => item.tokens),
    (item) => item.tokens,
  ).slice(0, 6);
  const rows = costliest.map(({ link, tokens }) =>
    el("li.meter", link, el("span.figure", number(tokens)), bar(tokens, costliest[0].tokens)),
  );
  const caption = el("p.small.quiet", `${explanation}, for the agent that pays most.`);
  return section(title, el("div.card", caption, rows.length ? el("ol.ranking", rows) : el("p", "None.")));
}

function costliestDocuments(arrives) {
  const costOf = (doc) => (arrives === "launch" ? doc.launchTokens : highestCost(doc, arrives));
  const items = documents.map((doc) => ({ link: documentLink(doc), tokens: costOf(doc) }));
  if (arrives === "launch") return ranking("Costliest at launch", "Tokens in every session", items);
  return ranking("Costliest on read", "Tokens added on opening a matching file", items);
}

function costliestPaths() {
  // One path stands for all that load the same. Folders come first, and outer ones before inner ones.
  const examples = new Map();
  for (const [path, answer] of answerNumbers) {
    if (answer !== null && !examples.has(answer)) examples.set(answer, path);
  }
  const items = [...examples.values()].map((path) => {
    const tokens = Math.max(0, ...answerFor(path).map((each) => each.tokens));
    return { link: pathLink(path), tokens };
  });
  const distinct = [...groupBy(items, (item) => item.tokens).values()].map(([first]) => first);
  return ranking("Costliest paths", "All tokens loaded once it is open", distinct);
}
