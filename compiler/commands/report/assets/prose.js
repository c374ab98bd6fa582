// A document's text, from the nodes of prose.py. Only the elements named here can come of it.

const PLAIN_TAGS = new Set("p ul li blockquote em strong s code br hr thead tbody tr th td".split(" "));
const INLINE_KINDS = new Set("em strong s code web-link document-link dead-link".split(" "));
const KINDS_WITH_VALUE = new Set("ol web-link document-link dead-link".split(" "));

function prose(nodes, tag = "div.prose") {
  // Headings go below the page's own, and skip no level.
  const openLevels = [];

  function heading(level, children) {
    while (openLevels.at(-1) >= level) openLevels.pop();
    openLevels.push(level);
    return el(`h${Math.min(6, 2 + openLevels.length)}`, children);
  }

  function render(node) {
    if (typeof node === "string") return node;
    const [kind, value] = node;
    const children = childrenOf(node).map(render);
    if (PLAIN_TAGS.has(kind)) return el(kind, children);
    if (/^h[1-6]$/.test(kind)) return heading(Number(kind[1]), children);
    if (kind === "ol") return el("ol", { start: value }, children);
    if (kind === "pre") return el("pre", children);
    if (kind === "table") return scroller(el("table", children));
    if (kind === "document-link") return el("a", { href: address("document", { id: value }) }, children);
    if (kind === "web-link")
      return el("a", { href: value, rel: "noreferrer noopener", target: "_blank" }, children);
    return el("span.dead-link", { title: value }, children);
  }

  return el(tag, nodes.map(render));
}

/** Nothing, if it only repeats the title. */
function summaryOf(doc) {
  return doc.summary.map(plainText).join("") !== doc.title && prose(doc.summary, "span");
}

function childrenOf(node) {
  return node.slice(KINDS_WITH_VALUE.has(node[0]) ? 2 : 1);
}

function plainText(node) {
  if (typeof node === "string") return node;
  const text = childrenOf(node).map(plainText).join("");
  return INLINE_KINDS.has(node[0]) ? text : ` ${text} `;
}
