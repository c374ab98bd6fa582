"""The links and `@` imports of a found file, and their rewriting to start at the repository root."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.edit.moves import carried_link, import_of
from instructc.compiler.render import links
from instructc.compiler.source.finding import Found
from instructc.schemas.diagnostic import Diagnostic, Location, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax.inline import code_span
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.registry import AGENTS

_KEPT_IMPORTS = "\n<!-- own imports start -->\n{}<!-- own imports end -->\n"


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


class References:
    """In each method, `real` is the file behind a found one that is a link."""

    def __init__(self, tree: Tree, everything: Sequence[Found], faults: list[Diagnostic]) -> None:
        self._tree = tree
        self._faults = faults
        self._served_folders: dict[str, str] = {}
        """For each file that is being adopted, the folder that it is about."""
        for found in everything:
            self._served_folders[found.path] = found.folder
            self._served_folders[tree.file(found.path) or found.path] = found.folder

    def from_the_root(self, text: str, found: Found, real: str | None) -> str:
        body = Markdown(text)
        edits = []
        for span in body.references:
            if span.kind == "href":
                edits.append(Edit(span.start, span.end, self._link(span.text, found, real)))
            elif span.kind == "mention" and not span.in_html:
                edits.append(Edit(span.start, span.end, self._mention(body, span, found, real)))
        return apply_edits(text, edits)

    def with_kept_imports(self, text: str, found: Found) -> str:
        """The text, with the imports that no document may have moved to a block at its end.

        A block stays in the agent's file, where those imports still work.
        """
        body, imports = Markdown(text), imports_in(self._tree, found.path, text)
        kept = [each.span for each in imports if each.is_personal and each.target not in self._served_folders]
        if not kept:
            return text
        edits = (
            Edit(span.start, span.end, "" if _is_alone(body, span) else code_span(span.text)) for span in kept
        )
        lines = dict.fromkeys(f"{import_of(mentioned_path(span))}\n" for span in kept)
        return apply_edits(text, edits) + _KEPT_IMPORTS.format("".join(lines))

    def _link(self, written: str, found: Found, real: str | None) -> str:
        href = written.removeprefix("mdc:")
        own = paths.parent(found.path)
        if href != written:
            bases = [found.folder, "", own]
        elif real == found.path and paths.name(found.path) == paths.AGENTS_MD:
            bases = [own]
        else:
            bases = [own, paths.parent(real or ""), found.folder, ""]
        working = (base for base in bases if self._tree.resolve(links.target_of(href, base) or ".."))
        return carried_link(self._tree, href, next(working, bases[0]))

    def _mention(self, body: Markdown, span: Span, found: Found, real: str | None) -> str:
        """What takes the place of an `@path`."""
        written = mentioned_path(span)
        bases = (paths.parent(found.path), paths.parent(real or ""), "")
        path = next(filter(self._tree.file, (paths.join(base, written) for base in bases)), None)
        if path is None:
            return span.text
        served = self._served_folders.get(path)
        is_adopted = served is not None
        is_alone = _is_alone(body, span)
        is_shared_entry = path in (paths.AGENTS_MD, paths.child(found.folder, paths.AGENTS_MD))
        covers_this_file = paths.within(found.folder, served or "")
        if is_alone and covers_this_file and (is_adopted or is_shared_entry):
            return ""  # Its text arrives by itself.
        if not covers_this_file:
            message = f"`{span.text}` is now a mention and no import, as it has a scope of its own"
            fix = "Use `requires` if it must load."
            self._faults.append(warning("not-imported", Location(found.path), message, fix))
            return code_span(path if is_alone else f"@{path}")
        rules = AGENTS[found.agent].rules if found.agent else None
        is_expanded = found.kind == "entry" or (rules and rules.has_imports)
        if is_adopted or not (is_alone or is_expanded):
            return code_span(span.text)
        return span.text if path == paths.join(written) else import_of(path)


def _is_alone(body: Markdown, span: Span) -> bool:
    return body.lines[body.line_of(span.start)].strip() == span.text
