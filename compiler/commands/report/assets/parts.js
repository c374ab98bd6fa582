// The small pieces that several views use.

function section(title, ...children) {
  return el("section", el("h2", title), children);
}

/** A message in which backticks mark code. */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
}

/** Lets a path wrap after its slashes, and not inside a name. */
function wrappable(text) {
  return text.split(/(?<=\/)/).map((piece, index) => [index > 0 && el("wbr"), piece]);
}

/** `q` is a search, whose words the document then marks. */
function documentLink(doc, q = "") {
  return el("a", { href: address("document", { id: doc.id, q }) }, wrappable(doc.title));
}

function pathLink(path, label = path, agent = "") {
  return el("a.path", { href: address("paths", { path, agent }) }, wrappable(label || "(root)"));
}

function arrivalPill(reach) {
  const arrival = arrivalOf(reach);
  return el(`span.pill.${arrival}`, ARRIVALS[arrival].label, reach.times > 1 && ` ×${reach.times}`);
}

function legend() {
  const terms = [
    ...Object.entries(ARRIVALS).map(([arrives, { meaning }]) => [arrivalPill({ arrives }), meaning]),
    ["×2", "The agent gets the same text twice."],
    ["Size", "The tokens of its own text."],
    [
      "Launch cost",
      "The tokens that it adds to every session, with its notes, repeats and pointers, for the agent that pays most.",
    ],
  ];
  const items = terms.map(([term, meaning]) => el("div", el("dt", term), el("dd", meaning)));
  return el("details.legend", el("summary", "What the labels mean"), el("dl", items));
}

function bar(value, most) {
  const filled = el("i");
  filled.style.width = `${Math.min(100, (100 * value) / (most || 1))}%`;
  return el("div.bar", filled);
}

/** Numbers the lists of a view, so that the back button finds each as long as it was. */
let pagedLists = 0;

/** Puts the first items in `list`, with a button for more. Long lists are what makes a page slow. */
function paged(list, items, render, first, wrapper = list) {
  let shown = 0;
  const key = pagedLists++;
  const button = el("button.more", { type: "button", onclick: showMoreAndFocus });

  function show(amount) {
    const added = items.slice(shown, shown + amount).map(render);
    list.append(...added);
    shown += added.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
    button.hidden = shown === items.length;
    return added;
  }

  function showMoreAndFocus() {
    const [next] = show(200);
    keepInHistory({ [`shown${key}`]: shown });
    next.tabIndex = -1;
    next.focus();
  }

  show(history.state?.[`shown${key}`] ?? first);
  return [wrapper, button];
}

/** A box that scrolls sideways, which the keyboard must be able to reach. */
function scroller(child) {
  return el("div.scroll", { tabindex: 0 }, child);
}

function field(label, control) {
  return el("label.field", el("span", label), control);
}

function choice(options, selected, onChange) {
  const items = options.map(([value, label]) => el("option", { value, selected: value === selected }, label));
  return el("select", { onchange: (event) => onChange(event.target.value) }, items);
}

/** Diagnostics, with those of one code together. They come errors first. */
function findings(diagnostics) {
  const groups = groupBy(diagnostics, (each) => `${each.severity} ${each.code}`);
  return [...groups.values()].map((group) => {
    const { severity, code, meaning } = group[0];
    const summary = el(
      "summary",
      el(`span.pill.${severity}`, SEVERITIES[severity]),
      el("span", withCode(meaning)),
      el("span.quiet.small.figure", group.length > 1 ? `${code}, ${count(group.length, "place")}` : code),
    );
    const isOpen = severity === "error" || (severity === "warning" && diagnostics.length <= 3);
    return el("details.finding", { open: isOpen }, summary, paged(el("ul.rows"), group, finding, 5));
  });
}

function finding({ path, line, message, fix, diff }) {
  const doc = documentsByPath.get(path);
  const place = `${path}:${line}`;
  return el(
    "li",
    doc ? el("a.path", { href: address("document", { id: doc.id }) }, place) : el("span.path.quiet", place),
    el("p", withCode(message)),
    diff && changedLines(diff),
    fix && el("p.quiet", withCode(fix)),
  );
}

function changedLines(diff) {
  const lines = diff.trimEnd().split("\n").slice(2);
  const tagOf = (line) => ({ "+": "ins", "-": "del" })[line[0]] ?? "span";
  return el(
    "pre.diff",
    lines.map((line) => el(tagOf(line), line.startsWith("@@") ? "…" : line)),
  );
}

/** Said on each view, as the figures may not be what a reader of the source expects. */
function doubts() {
  const sentence = (message) => `${message[0].toUpperCase()}${message.slice(1)}.`;
  return content.doubts.map((message) => el("p.card.notice.doubt", withCode(sentence(message))));
}
