// Shows the view that the address names, and handles the keys and the theme.

const VIEWS = new Map([
  ["", overviewView],
  ["documents", listView],
  ["document", documentView],
  ["paths", pathsView],
  ["graph", graphView],
]);
const main = document.querySelector("main");
let isFirstView = true;

function showView() {
  const [, name = "", query] = location.hash.match(/^#\/([^?]*)\??(.*)/s) ?? [];
  pagedLists = 0;
  fill(main, doubts(), (VIEWS.get(name) ?? notFound)(new URLSearchParams(query)));
  main
    .querySelectorAll("details")
    .forEach((box, index) => (box.open = history.state?.open?.[index] ?? box.open));
  foldTable();
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · ${content.title}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === address(name === "document" ? "documents" : name) ? "page" : null;
  }
  if (!isFirstView) {
    // The link that had the focus is gone.
    const target = main.querySelector("[aria-current]") ?? heading;
    if (target === heading) heading.tabIndex = -1;
    target.focus({ preventScroll: true });
    scrollTo(0, history.state?.scrollY ?? 0);
    if (history.state?.scrollY === undefined)
      main.querySelector(".prose mark")?.scrollIntoView({ block: "nearest" });
  }
  isFirstView = false;
}

/** For the back button: the browser would scroll before the view is there. */
function rememberPlace(event) {
  if (!event.target.closest("a")) return;
  keepInHistory({ scrollY, open: [...main.querySelectorAll("details")].map((box) => box.open) });
}

function focusSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  if (!main.querySelector("input")) {
    history.pushState(null, "", address("documents"));
    showView();
  }
  main.querySelector("input").focus();
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showView);
addEventListener("click", rememberPlace);
addEventListener("resize", foldTable);
addEventListener("keydown", focusSearch);
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("DOMContentLoaded", showView);
