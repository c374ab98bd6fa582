"""Moves files, and makes each link, import and pointer follow them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from instructc.compiler.render import links
from instructc.compiler.source.imports import MARKDOWN
from instructc.schemas.diagnostic import InputError
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Symlink, Tree, Verbatim
from instructc.schemas.syntax.editing import as_saved
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.schemas.syntax.text import Edit, apply_edits, trim
from instructc.targets.registry import is_output_path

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
            while old_folder not in found and new_folder != self.folder:
                found[old_folder] = new_folder
                old_folder, new_folder = paths.parent(old_folder), paths.parent(new_folder)
        return found


def moved_files(
    tree: Tree, relocation: Relocation, pages: Collection[str], finish_page: Callable[[str, str], str]
) -> dict[str, Content]:
    """The edits that make a move, and mend all that led to the files.

    `pages` are the Markdown outputs, whose path and new text go through `finish_page`.
    """
    references = ReferenceMender(tree, relocation.origin, relocation.new_path)

    def mended(path: str) -> Content:
        if path not in pages or tree.kind(path) == "link":
            return references.content(path)
        old = tree.read_leniently(path)
        new = old and finish_page(path, references.text(path, old, with_paths=True))
        return as_saved(tree, path, new) if new != old else None

    edits: dict[str, Content] = {}
    for old, new in relocation.files.items():
        edits[old] = None
        if tree.kind(old) == "link":
            edits[new] = mended(old) or Symlink(tree.link_target(old))
        else:
            edits[new] = mended(old) or Verbatim(tree.read_bytes(old), tree.is_executable(old))
    others = sorted({*pages, *tree.walk()}.difference(relocation.files))
    return edits | {path: content for path in others if (content := mended(path))}


def in_safe_order(tree: Tree, edits: Mapping[str, Content]) -> dict[str, Content]:
    """New files, then changed ones, then removals: no link is dead at any step."""
    written = [path for path, new in edits.items() if new is not None]
    removed = [path for path, new in edits.items() if new is None and tree.kind(path)]
    written.sort(key=lambda path: tree.kind(path) is not None)
    return {path: edits[path] for path in (*written, *removed)}


@dataclass(frozen=True)
class ReferenceMender:
    """Makes references follow files that move. `path` is always the old place of the file that refers."""

    tree: Tree
    origin: str
    """The folder in which the files were."""
    new_path: Callable[[str], str]

    def content(self, path: str) -> Content:
        """What a symbolic link or a Markdown file must hold afterwards; None if it is right as it is."""
        if self.tree.kind(path) == "link":
            target, folder = self.tree.link_target(path), paths.parent(path)
            way = "" if target.startswith("/") else self._new_way(path, paths.join(folder, target))
            return Symlink(way) if way else None
        if paths.extension(path) not in (*MARKDOWN, "mdc"):
            return None
        try:
            old = self.tree.read_source(path)
            block = is_output_path(path) and cut_at_markers(old, path).inside
        except InputError:  # It could not be written back whole.
            return None
        moves = self.new_path(path) != path
        if not moves and self.origin.partition("/")[0] not in old:
            return None
        # In other files a path may be history, as in a changelog.
        new = self.text(path, old, with_paths=moves)
        if block:  # Only a build may change it: else it would pass for an edit by hand.
            new = cut_at_markers(new, path).holding(trim(block))
        return as_saved(self.tree, path, new) if new != old else None

    def text(self, path: str, text: str, *, with_paths: bool) -> str:
        """The text with its links and imports mended. `with_paths` also mends paths in prose and code."""
        edits = []
        for span in Markdown(text).references:
            if span.kind == "href":
                edits.append(Edit(span.start, span.end, self.link(path, span.text)))
            elif span.kind == "mention":
                edits.append(Edit(span.start, span.end, self._import(path, span)))
        if with_paths:
            edits += self._path_edits(text)
        return apply_edits(text, edits)

    def link(self, path: str, href: str) -> str:
        """A link that starts at the root goes on doing so."""
        if href.startswith(f"/{self.origin}/"):
            return "/" + self._link_from_root(href[1:])
        base = links.base_of(self.tree, href, paths.parent(path))
        if base != paths.parent(path):
            return self._link_from_root(href)
        target, folder = links.target_of(href, base), paths.parent(self.new_path(path))
        if target is None or not self._new_way(path, target):
            return href
        if self.new_path(target) != target:
            return links.retarget(href, folder, self.new_path(target))
        return links.rebase(href, base, folder, reversibly=True)

    def _link_from_root(self, href: str) -> str:
        target = links.target_of(href, "")
        if target is None or self.new_path(target) == target:
            return href
        return links.retarget(href, "", self.new_path(target))

    def _new_way(self, path: str, target: str) -> str:
        """The new relative path from a file to its target; empty if the old one still leads there."""
        way = paths.relative(self.new_path(target), paths.parent(self.new_path(path)))
        return "" if way == paths.relative(target, paths.parent(path)) else way

    def _import(self, path: str, span: Span) -> str:
        written = mentioned_path(span)
        target = paths.join(paths.parent(path), written)
        moved = ""
        if self.tree.file(target):
            moved = self._new_way(path, target)
        elif self.new_path(written) != written:  # From the root.
            moved = self.new_path(written)
        if not moved:
            return span.text
        if written.startswith("./") and not moved.startswith("../"):
            moved = f"./{moved}"
        return import_of(moved)

    def _path_edits(self, text: str) -> Iterator[Edit]:
        """Of each path, pattern or command, the longest start that names a file or folder that moves."""
        references = [span for span in Markdown(text).references if span.kind in ("href", "mention")]
        for found in re.finditer(_PATH_IN_TEXT.replace("FOLDER", re.escape(self.origin)), text):
            group = "code" if found["code"] else "bare"
            at, words = found.start(group), found[group]
            if any(span.start <= at < span.end for span in references):
                continue
            starts = [words[: end.start()] for end in re.finditer(r"[/\s#:]|$", words)]
            moved = [start for start in starts if start != self.origin and self.new_path(start) != start]
            if moved:
                yield Edit(at, at + len(moved[-1]), self.new_path(moved[-1]))


def carried_link(tree: Tree, href: str, folder: str, new_folder: str = "") -> str:
    """A link of a file in `folder` whose text is adopted. A home's links must work in any repository."""
    if tree.home:
        return links.from_anywhere(tree, href, folder)
    return links.rebase(href, folder, new_folder, reversibly=True)


def import_of(path: str) -> str:
    return "@" + path.replace(" ", "\\ ")
