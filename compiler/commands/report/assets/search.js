// Searching the documents: phrases, ranking, and marking what was found.

const MOST_MARKS = 200;

/** Words, and phrases in double quotes. */
function termsOf(query) {
  const terms = query.toLowerCase().match(/"[^"]*"?|[^\s"]+/g) ?? [];
  return terms.map((term) => squeezed(term.replaceAll('"', "")).trim()).filter(Boolean);
}

function squeezed(text) {
  return text.replace(/\s+/g, " ");
}

function searchable(doc) {
  if (!doc.searchable) {
    const text = squeezed(doc.body.map(plainText).join(""));
    const title = doc.title.toLowerCase();
    const names = [doc.id, doc.path, doc.summary.map(plainText).join("")].join("\n").toLowerCase();
    const rest = [text, doc.applies, ...doc.facts.flat(), ...doc.checks.flat(2)].join("\n").toLowerCase();
    doc.searchable = { text, title, names, all: [title, names, rest].join("\n") };
  }
  return doc.searchable;
}

/** 0 if it lacks a term. The terms in a row count for more than apart, and in the title for most. */
function relevance(doc, terms) {
  const { title, names, all } = searchable(doc);
  if (!terms.every((term) => all.includes(term))) return 0;
  const phrase = terms.join(" ");
  const signs = [
    title === phrase || doc.id.toLowerCase() === phrase,
    title.includes(phrase),
    terms.every((term) => title.includes(term)),
    names.includes(phrase),
    all.includes(phrase),
  ];
  return signs.reduce((score, holds) => 2 * score + holds, 1);
}

/** What to mark: the terms in a row, else as whole words, else each wherever it stands. */
function patternFor(text, terms) {
  const escaped = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+"));
  const whole = (source) => `(?<![\\p{L}\\p{N}])(?:${source})(?![\\p{L}\\p{N}])`;
  const [inARow, any] = [escaped.join("\\s+"), largestFirst(escaped, (term) => term.length).join("|")];
  const patterns = [whole(inARow), inARow, whole(any), any].map((source) => new RegExp(`(${source})`, "iu"));
  return terms.length ? patterns.find((pattern) => pattern.test(text)) : undefined;
}

function marked(text, pattern) {
  return pattern ? text.split(pattern).map((piece, index) => (index % 2 ? el("mark", piece) : piece)) : text;
}

/** Marks what was searched for. A phrase may run across elements. */
function withMarks(element, terms) {
  element.normalize();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const text = nodes.map((node) => node.data).join("");
  const pattern = patternFor(text, terms);
  const matches = pattern
    ? [...text.matchAll(new RegExp(pattern, "giu"))].slice(0, MOST_MARKS).reverse()
    : [];
  // From the end, so that a split moves no offset that is still needed.
  let end = text.length;
  for (const node of nodes.reverse()) {
    const start = end - node.length;
    for (const { index, 0: found } of matches) {
      const [from, to] = [Math.max(index, start) - start, Math.min(index + found.length, end) - start];
      if (from >= to) continue;
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      range.surroundContents(el("mark"));
    }
    end = start;
  }
  return element;
}

/** The text around the best match; else the summary. */
function excerpt(doc, terms) {
  const text = terms.length ? searchable(doc).text : "";
  const pattern = patternFor(text, terms);
  if (!pattern) return summaryOf(doc);
  const start = text.search(pattern);
  const [from, to] = [Math.max(0, start - 50), start + 120];
  return [from > 0 && "…", marked(text.slice(from, to), pattern), to < text.length && "…"];
}
