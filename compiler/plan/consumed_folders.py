"""Folders whose files another program publishes, packs or compiles. A new AGENTS.md would be in its way.

A wrong yes costs little: the text then goes into rule files, and a pointer leads to it.
"""

import re
from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_NAMES = re.compile(
    r"(?i)(.*[_.-])?(docs?|documentation|templates?|fixtures?|snapshots?|assets|resources)_*"
    r"|_?(site|content|pages|posts|blog|wiki|man|vignettes|versioned_docs|i18n|locales?)"  # Sites.
    r"|_?(public|static|www|wwwroot|htdocs|webapp|res|data|includes|layouts|views|testdata)"  # Served.
    r"|\.?(changesets?|changes|changelogs?|news|newsfragments|release[_-]?notes|unreleased)"
    r"|.*\.(d|xcassets|bundle|docc|lproj)|.*\{\{.*"
)
_SITE_ROOTS = {
    *("_config.yml", "_quarto.yml", "_toc.yml", ".vitepress", ".vuepress", ".eleventy.js"),
    *("eleventy.config.js", "antora.yml", "docfx.json", "docs.json", "mint.json", ".gitbook.yaml"),
    ".nojekyll",
}
"""Beside one of these, every Markdown file at any depth is a page."""
_PAGE_ROOTS = frozenset(("conf.py", "SUMMARY.md", "index.md", "_index.md", "index.mdx", "index.rst"))
"""The same, but not at the repository's root."""
_CONFIGS = (
    *("mkdocs.yml", "mkdocs.yaml", "zensical.toml", "book.toml", "hugo.toml", "hugo.yaml", "netlify.toml"),
    *("firebase.json", "towncrier.toml", "pyproject.toml", "copier.yml"),
)
_FOLDERS_OF_CONFIGS = frozenset(("config", ".config", "configs", "conf", "etc", ".github", "docs", "tools"))
_READ_DOCS_BY_DEFAULT = ("mkdocs.", "zensical.", "docusaurus.config.", ".readthedocs.")

_FOLDER_SETTING = (
    r"""(?m)^\W*(?:docs_dir|custom_dir|src|contentDir|publish|public|(?:fragment_|_sub)?directory)"""
    r"""["']?\s*[:=]\s*["']?([\w./-]+)"""
)
_PAGES = ("md", "mdx", "markdown", "rst", "adoc")


def is_consumed(tree: Tree, folder: str) -> bool:
    below_the_root = paths.chain(folder)[1:]
    if any(_NAMES.fullmatch(paths.name(each)) or _is_mostly_pages(tree, each) for each in below_the_root):
        return True
    return is_claimed(tree, folder)


def is_claimed(tree: Tree, folder: str) -> bool:
    """Whether a tool's own file says so, which is surer than the folder's name."""
    for above in paths.chain(folder):
        names = tree.entries(above).keys()
        if names & _SITE_ROOTS or (above and names & _PAGE_ROOTS):
            return True
        holders = (above, *(paths.child(above, name) for name in names & _FOLDERS_OF_CONFIGS))
        if any(paths.within(folder, each) for holder in holders for each in _named_in_configs(tree, holder)):
            return True
    return False


def _named_in_configs(tree: Tree, folder: str) -> Iterator[str]:
    if any(name.startswith(_READ_DOCS_BY_DEFAULT) for name in tree.entries(folder)):
        yield paths.child(folder, "docs")
    for name in tree.entries(folder).keys() & _CONFIGS:
        for written in re.findall(_FOLDER_SETTING, tree.read_leniently(paths.child(folder, name))):
            if name != "pyproject.toml" or written != "src":  # There, `src` is code.
                yield paths.join(folder, written) or "."


def _is_mostly_pages(tree: Tree, folder: str) -> bool:
    """README.md and its like, in capitals, stand in any folder."""
    names = (name for name, kind in tree.entries(folder).items() if kind == "file")
    files = [paths.child(folder, name) for name in names if not paths.stem(name).isupper()]
    pages = [path for path in files if paths.extension(path) in _PAGES and not tree.is_private(path)]
    return len(pages) > 1 and 2 * len(pages) > sum(not tree.is_private(path) for path in files)
