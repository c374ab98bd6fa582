"""Moves files, and makes each link, import and pointer follow them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from instructc.compiler.render import links
from instructc.compiler.source.imports import MARKDOWN
from instructc.schemas.diagnostic import InputError
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Symlink, Tree, Verbatim
from instructc.schemas.syntax.editing import as_saved
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import Edit, apply_edits

_PATH_IN_TEXT = (
    r"(?<=`)(?P<code>FOLDER/[^`\n]+)(?=`)"  # As a pointer has it. It may hold spaces.
    r"|(?<![\w./-])(?:\.{0,2}/)*(?P<bare>FOLDER/[\w./-]*[\w-])"
)


@dataclass(frozen=True)
class Relocation:
    """A move of the files of one folder into another."""

    origin: str
    folder: str
    files: Mapping[str, str]
    """The new path of each file."""

    def new_path(self, path: str) -> str:
        """Where a file or a folder is afterwards. One that does not move keeps its path."""
        return self.files.get(path) or self._folders.get(path, path)

    @property
    def origins(self) -> dict[str, str]:
        return {new: old for old, new in self.files.items()}

    @cached_property
    def _folders(self) -> dict[str, str]:
        found = {self.origin: self.folder}
        for old, new in self.files.items():
            old_folder, new_folder = paths.parent(old), paths.parent(new)
            while old_folder not in found and new_folder != self.folder != self.origin:
                found[old_folder] = new_folder
                old_folder, new_folder = paths.parent(old_folder), paths.parent(new_folder)
        return found


def moved_files(
    tree: Tree, relocation: Relocation, pages: Collection[str], finish_page: Callable[[str, str], str]
) -> dict[str, Content]:
    """The edits that make a move, and mend all that led to the files.

    `pages` are the Markdown outputs, whose path and new text go through `finish_page`.
    """
    rewriter = _Rewriter(tree, relocation, pages, finish_page)
    edits: dict[str, Content] = {}
    for old, new in relocation.files.items():
        edits[old] = None
        edits[new] = rewriter.content(old) or rewriter.unchanged(old)
    for path in sorted({*pages, *tree.walk()}.difference(relocation.files)):
        content = rewriter.content(path)
        if content:
            edits[path] = content
    return edits


def repaired_references(tree: Tree, relocation: Relocation, files: Iterable[str]) -> dict[str, Content]:
    """The new content of each of these files that links to or imports one that moves."""
    rewriter = _Rewriter(tree, relocation, (), lambda _, text: text)
    return {path: content for path in files if (content := rewriter.content(path))}


def in_safe_order(tree: Tree, edits: Mapping[str, Content]) -> dict[str, Content]:
    """New files, then changed ones, then removals: no link is dead at any step."""
    written = [path for path, new in edits.items() if new is not None]
    removed = [path for path, new in edits.items() if new is None and tree.kind(path)]
    written.sort(key=lambda path: tree.kind(path) is not None)
    return {path: edits[path] for path in (*written, *removed)}


class _Rewriter:
    def __init__(
        self,
        tree: Tree,
        relocation: Relocation,
        pages: Collection[str],
        finish_page: Callable[[str, str], str],
    ) -> None:
        self._tree = tree
        self._origin = relocation.origin
        self._new_path = relocation.new_path
        self._pages = pages
        self._finish_page = finish_page
        self._path_in_text = re.compile(_PATH_IN_TEXT.replace("FOLDER", re.escape(self._origin)))

    def unchanged(self, path: str) -> Content:
        if self._tree.kind(path) == "link":
            return Symlink(self._tree.link_target(path))
        return Verbatim(self._tree.read_bytes(path), self._tree.is_executable(path))

    def content(self, path: str) -> Content:
        """What a file must hold afterwards; None if it is right as it is."""
        if self._tree.kind(path) == "link":
            return self._symlink(path)
        old = self._markdown_text(path)
        is_ours = path in self._pages or self._new_path(path) != path
        if not old or not (is_ours or self._origin.partition("/")[0] in old):
            return None
        edits = list(self._reference_edits(path, old))
        if is_ours:  # In other files a path may be history, as in a changelog.
            edits += self._path_edits(old)
        new = apply_edits(old, edits)
        if path in self._pages:
            new = self._finish_page(path, new)
        if new == old:
            return None
        return as_saved(self._tree, path, new)

    def _markdown_text(self, path: str) -> str:
        """Empty for a file that is not Markdown, or that could not be written back whole."""
        if path in self._pages:
            return self._tree.read_leniently(path)
        if paths.extension(path) not in (*MARKDOWN, "mdc"):
            return ""
        try:
            return self._tree.read_source(path)
        except InputError:
            return ""

    def _symlink(self, path: str) -> Symlink | None:
        target = self._tree.link_target(path)
        if target.startswith("/"):
            return None
        moved = self._moved_reference(path, paths.join(paths.parent(path), target))
        return Symlink(moved) if moved else None

    def _moved_reference(self, path: str, target: str) -> str:
        """The new way from a file to its target; empty if the old one still leads there."""
        way = paths.relative(self._new_path(target), paths.parent(self._new_path(path)))
        if way == paths.relative(target, paths.parent(path)):
            return ""
        return way

    def _reference_edits(self, path: str, text: str) -> Iterator[Edit]:
        for span in Markdown(text).references:
            if span.kind == "href":
                yield from self._link_edits(path, span)
            elif span.kind == "mention":
                yield from self._import_edits(path, span)

    def _link_edits(self, path: str, span: Span) -> Iterator[Edit]:
        if span.text.startswith(f"/{self._origin}/"):
            yield Edit(span.start + 1, span.end, self._link_from_root(span.text[1:]))
            return
        base = links.base_of(self._tree, span.text, paths.parent(path))
        target = links.target_of(span.text, base)
        if target is None:
            return
        if base != paths.parent(path):
            yield Edit(span.start, span.end, self._link_from_root(span.text))
        elif self._moved_reference(path, target):
            folder = paths.parent(self._new_path(path))
            href = links.rebase(span.text, base, folder, reversibly=True)
            if self._new_path(target) != target:
                href = links.retarget(span.text, folder, self._new_path(target))
            yield Edit(span.start, span.end, href)

    def _link_from_root(self, href: str) -> str:
        target = links.target_of(href, "")
        if target is None or self._new_path(target) == target:
            return href
        return links.retarget(href, "", self._new_path(target))

    def _import_edits(self, path: str, span: Span) -> Iterator[Edit]:
        written = mentioned_path(span)
        target = paths.join(paths.parent(path), written)
        moved = ""
        if self._tree.file(target):
            moved = self._moved_reference(path, target)
        elif self._new_path(written) != written:  # From the root.
            moved = self._new_path(written)
        if moved and written.startswith("./") and not moved.startswith("../"):
            moved = f"./{moved}"
        if moved:
            yield Edit(span.start, span.end, "@" + moved.replace(" ", "\\ "))

    def _path_edits(self, text: str) -> Iterator[Edit]:
        """Paths from the root that stand as text. Links and imports have their own edits."""
        references = [span for span in Markdown(text).references if span.kind in ("href", "mention")]
        for found in self._path_in_text.finditer(text):
            group = "code" if found["code"] else "bare"
            start = found.start(group)
            is_reference = any(span.start <= start < span.end for span in references)
            known = self._longest_moved_start(found[group])
            if known and not is_reference:
                yield Edit(start, start + len(known), self._new_path(known))

    def _longest_moved_start(self, words: str) -> str:
        """The file or folder that moves with which a path, a pattern or a command starts."""
        ends = [found.start() for found in re.finditer(r"[/\s#:]|$", words)]
        for end in reversed(ends):
            start = words[:end]
            if start != self._origin and self._new_path(start) != start:
                return start
        return ""
