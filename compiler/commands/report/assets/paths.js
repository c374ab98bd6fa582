// Looking up a file or folder. Every figure was computed by `explain`.

function pathsView(parameters) {
  const result = el("div");
  const input = el("input", {
    type: "search",
    value: parameters.get("path") ?? "",
    placeholder: "A path from the root, or part of one",
    autocapitalize: "off",
    spellcheck: "false",
    onkeydown: openFirstMatch,
    oninput: () => {
      remember("paths", { path: input.value, agent: parameters.get("agent") });
      show();
    },
  });

  function show() {
    const [path, agent] = [knownPath(input.value), parameters.get("agent")];
    pagedLists = 0;
    fill(result, path === undefined ? unknownPath(tidyPath(input.value), agent) : pathAnswer(path, agent));
  }

  function openFirstMatch(event) {
    if (event.key === "Enter" && knownPath(input.value) === undefined)
      result.querySelector(".rows a")?.click();
  }

  show();
  return [el("h1", "Paths"), el("div.controls", field("File or folder", input)), result];
}

function tidyPath(typed) {
  return typed
    .trim()
    .split(/[/\\]/)
    .filter((name) => name && name !== ".")
    .join("/");
}

function knownPath(typed) {
  const tidy = tidyPath(typed);
  return [typed, tidy, `${tidy}/`].find((path) => answerNumbers.has(path));
}

/** The folders that lead to a path, from the root. */
function foldersAbove(path) {
  const names = path.replace(/\/$/, "").split("/");
  return path
    ? names.map((_, depth) =>
        names
          .slice(0, depth)
          .map((name) => `${name}/`)
          .join(""),
      )
    : [];
}

/** Part of a path gives those that contain it, the shortest first. */
function unknownPath(path, agentName) {
  const wanted = path.toLowerCase();
  const similar = [...answerNumbers.keys()].filter((each) => each.toLowerCase().includes(wanted));
  if (similar.length) {
    similar.sort((a, b) => a.length - b.length);
    const status = el(
      "p.quiet",
      { role: "status" },
      `No path is exactly this. It is part of ${count(similar.length, "path")}.`,
    );
    return [el("div.status", status), pathList(similar, (each) => each, agentNumberOf(agentName))];
  }
  const nearest = foldersAbove(path).findLast((folder) => answerNumbers.has(folder));
  return el(
    "div.card.notice",
    { role: "status" },
    el(
      "p",
      el("code", path),
      " is not in the repository, or git ignores it, so this report has no figures for it.",
    ),
    el(
      "p",
      el("code", "instructc explain PATH"),
      " answers for any path. The nearest folder is ",
      pathLink(nearest, nearest, agentName),
      ".",
    ),
  );
}

function pathAnswer(path, agentName) {
  const crumbs = foldersAbove(path).map((folder) => [pathLink(folder, lastName(folder), agentName), " "]);
  const isFolder = !path || path.endsWith("/");
  const inside = isFolder ? pathsIn(path) : [];
  const heading = el("h2.crumbs", crumbs, el("span.path", lastName(path) || "(root)"));
  if (!answerFor(path)) {
    const notice =
      "This repository has more kinds of path than a report works out. `instructc explain PATH` answers for this one.";
    return [heading, el("p.card.notice", withCode(notice)), inside.length > 0 && pathList(inside, lastName)];
  }
  const chosen = Math.max(0, agentNumberOf(agentName));
  const opens = isFolder ? "a file in this folder" : "this file";
  return [
    heading,
    el(
      "p.quiet",
      `What each agent has loaded, if it starts at the root and opens ${opens}.`,
      isFolder && " Rules for certain names, such as *.py, show when you choose a file.",
    ),
    el(
      "div.cards.totals",
      agents.map((_, index) => totalCard(path, index, index === chosen)),
    ),
    el(
      "div.columns",
      agents.length > 0 && section(`What ${agents[chosen].name} gets`, loadedRows(path, chosen)),
      inside.length > 0 && section("In this folder", pathList(inside, lastName, chosen)),
    ),
  ];
}

function agentNumberOf(name) {
  return agents.findIndex((agent) => agent.name === name);
}

function lastName(path) {
  return path.match(/[^/]*\/?$/)[0];
}

/** Folders, then files. */
function pathsIn(folder) {
  const isInside = (path) => path.startsWith(folder) && /^[^/]+\/?$/.test(path.slice(folder.length));
  return [...answerNumbers.keys()].filter(isInside).sort((a, b) => b.endsWith("/") - a.endsWith("/"));
}

function totalCard(path, agentNumber, isChosen) {
  const { name, atLaunch } = agents[agentNumber];
  const { tokens, lines, bytes } = answerFor(path)[agentNumber];
  return el(
    "a.card",
    { href: address("paths", { path, agent: name }), "aria-current": isChosen && "true" },
    el("b.agent", name),
    el("p", el("b.big", number(tokens)), " tokens"),
    el("p.small", `${number(atLaunch.tokens)} at launch`),
    el("p.small.quiet", count(lines, "line")),
    el("p.small.quiet", count(bytes, "byte")),
  );
}

function loadedRows(path, agentNumber) {
  const groups = groupBy(
    largestFirst(rowsFor(path, agentNumber), (row) => row.tokens),
    arrivalOf,
  );
  const parts = ["on-read", "launch", "pointer", "indexed", "on-request", "never"]
    .filter((arrives) => groups.has(arrives))
    .map((arrives) => {
      const rows = groups.get(arrives);
      const meaning = arrives === "never" ? "Not loaded for this path." : ARRIVALS[arrives].meaning;
      const summary = el(
        "summary",
        arrivalPill({ arrives }),
        el("b", number(rows.length)),
        el("span.quiet", meaning),
      );
      const isOpen = arrives === "on-read" || arrives === "launch";
      return el("details.finding", { open: isOpen }, summary, paged(el("ul.rows"), rows, loadedRow, 10));
    });
  if (!parts.length) return el("p.card", "Nothing.");
  const rest =
    content.hasSource && el("p.small.quiet", "The total also counts headings and lists that instructc adds.");
  return el("div.card.attention.loaded", parts, rest);
}

function loadedRow({ id, reason, times, tokens }) {
  const doc = documentsById.get(id);
  return el(
    "li",
    el(
      "p.spread",
      doc ? documentLink(doc) : el("span", id),
      tokens > 0 && el("span.figure", count(tokens, "token")),
    ),
    el("p.small.quiet", withCode(reason), times > 1 && `; loaded ${times} times`),
  );
}

/** With an agent's number, each path has that agent's total. */
function pathList(paths, labelOf, agentNumber) {
  const item = (path) => {
    const total = answerFor(path)?.[agentNumber];
    const link = pathLink(path, labelOf(path), agents[agentNumber]?.name);
    return el("li.spread", link, total && el("span.figure.quiet", count(total.tokens, "token")));
  };
  return el("div.card", paged(el("ul.rows.dense"), paths, item, 30));
}
