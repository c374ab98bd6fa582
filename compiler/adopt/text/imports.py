"""The `@` imports of a hand-written file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.source.finding import Found
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import Edit, apply_edits


class Import(NamedTuple):
    span: Span
    target: str
    is_personal: bool
    """Whether the target is one person's own, so that no document may import it."""


def imports_in(tree: Tree, path: str, text: str) -> Iterator[Import]:
    """In a home, the target is its real place, anywhere on disk."""
    for span in Markdown(text).references:
        if span.kind != "mention" or span.in_html:
            continue
        written = mentioned_path(span)
        target = paths.join(paths.parent(path), written)
        real = tree.home.find(written, paths.parent(path)) if tree.home else None
        if real or written.startswith("~/"):
            yield Import(span, real or written, is_personal=True)
        elif not paths.escapes(target):
            is_private = tree.is_private(target)
            if tree.file(target) or (is_private and target.endswith(".md")):  # A teammate may have it.
                yield Import(span, target, is_private)


def with_shared_text_in_place(tree: Tree, files: Sequence[Found]) -> Tree:
    """A home, as if an agent's file that imports another agent's held a copy of it."""
    assert tree.home
    entries = {tree.home.locate(found.path): found.path for found in files if found.kind == "entry"}
    changes: dict[str, Content] = {}
    for path in entries.values():
        edits = [
            Edit(span.start, span.end, f"\n{tree.read_source(entries[real])}")
            for span, real, _ in imports_in(tree, path, tree.read_leniently(path))
            if entries.get(real, path) != path
        ]
        if edits:
            changes[path] = apply_edits(tree.read_source(path), edits)
    return Overlay(tree, changes)
