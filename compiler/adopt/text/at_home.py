"""The `@` imports of a person's own files. They lead anywhere on disk, where no document can follow."""

from collections.abc import Iterator, Sequence

from instructc.compiler.source.finding import Found
from instructc.schemas.diagnostic import Diagnostic, Location, info
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import Edit, apply_edits


def _imports_of(tree: Tree, home: Home, path: str) -> Iterator[tuple[Span, str]]:
    """Each import of a file in a home, with the real place of what it names."""
    for span in Markdown(tree.read_leniently(path)).spans:
        if span.kind == "mention" and not span.in_html:
            real = home.find(mentioned_path(span), paths.parent(path))
            if real:
                yield span, real


def with_shared_text_in_place(tree: Tree, home: Home, files: Sequence[Found]) -> Tree:
    """The home, as if an agent's file that imports another agent's held a copy of it."""
    entries = {home.locate(found.path): found.path for found in files if found.kind == "entry"}
    changes: dict[str, Content] = {}
    for path in entries.values():
        edits = [
            Edit(span.start, span.end, f"\n{tree.read_source(entries[real])}")
            for span, real in _imports_of(tree, home, path)
            if entries.get(real, path) != path
        ]
        if edits:
            changes[path] = apply_edits(tree.read_source(path), edits)
    return Overlay(tree, changes)


def adoptable(tree: Tree, home: Home, files: Sequence[Found], faults: list[Diagnostic]) -> list[Found]:
    """The files without the rules that import something. Only an entry can keep a block of imports."""
    staying = [found for found in files if found.kind == "rule" and any(_imports_of(tree, home, found.path))]
    for found in staying:
        message = f"{found.path} is left alone, since it imports a file from outside the source tree"
        fix = "To adopt it, put that text in place of the import and run `instructc absorb`."
        faults.append(info("kept-in-place", Location(found.path), message, fix))
    return [found for found in files if found not in staying]
