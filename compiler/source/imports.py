"""Finds the files that documents import with `@path`, and those that they import in turn."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.document import Document
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.schemas.syntax.text import split_front_matter, trim
from instructc.targets.registry import folder_served_by, is_entry_path

MARKDOWN = ("md", "markdown", "mdc", "mdx")
PROSE = (*MARKDOWN, "rst", "txt")


class Import(NamedTuple):
    """One `@path` in a text, and the file that it resolves to."""

    span: Span
    path: str
    at: Location


class Imports:
    """Every import that the documents reach.

    `of` maps a document's or an imported file's path to its imports; `files` holds the imported texts.
    """

    def __init__(
        self, tree: Tree, documents: Iterable[Document], faults: list[Diagnostic], packs: Container[str] = ()
    ) -> None:
        self._packs = packs
        self._tree = tree
        self._faults = faults
        self._documents = {document.path: document for document in documents}
        self.of: dict[str, list[Import]] = {}
        self.files: dict[str, Markdown] = {}
        self._resolved_differently: set[str] = set()
        # The path, the text and the first line of each file that is still to be searched.
        self._unscanned = [
            (document.path, document.body, document.body_line)
            for document in self._documents.values()
            if not (document.is_record or document.is_called_by_name or document.is_in_place)
        ]
        while self._unscanned:
            path, body, first_line = self._unscanned.pop()
            if "@" in body.text and (imports := list(self._scan(path, body, first_line))):
                self.of[path] = imports

    def is_verbatim(self, path: str) -> bool:
        """Whether an agent that imports this file gets the imports that we found there, and no others."""
        return path in self.files and path not in self._resolved_differently

    def _scan(self, path: str, body: Markdown, first_line: int) -> Iterator[Import]:
        for span in body.spans:
            if span.kind == "mention" and not span.in_html:
                at = Location(path, first_line + body.line_of(span.start))
                written = mentioned_path(span)
                target = self._resolve(written, at)
                agents_target = self._tree.file(paths.join(paths.parent(path), written))
                if target != agents_target:
                    self._resolved_differently.add(path)
                if target:
                    yield Import(span, target, at)

    def _resolve(self, written: str, at: Location) -> str | None:
        """The file that `@written` imports, from its own folder or else the root. None if it stays text."""
        if paths.pack_at(at.path) in self._packs:
            return self._resolve_in_pack(written, at)
        if written.startswith("~/"):
            document = self._documents.get(at.path)
            if document and document.meta.agents:
                return None  # A personal import, for the agents that the document names.
            return self._refuse(written, at, "it lies outside the repository")
        candidates = [paths.join(paths.parent(at.path), written), paths.join(written)]
        for path in candidates:
            if self._may_be_ours(path) or paths.within(path, paths.GENERATED):
                return self._refuse(written, at, "instructc writes files of that name")
            real_path = self._tree.file(path)
            if real_path:
                return self._read(real_path, written, at)
        if is_entry_path(written):
            return self._refuse(written, at, "instructc writes files of that name")
        if written.startswith("/") and not paths.extension(written):
            return None  # A path alias of JavaScript, such as `@/components`.
        if paths.escapes(candidates[0]) or any(self._tree.kind(path) == "link" for path in candidates):
            return self._refuse(written, at, "it lies outside the repository")
        if re.search(r"^\.\.?/|\.md$", written):
            self._faults.append(dead_import(written, at))
        return None

    def _resolve_in_pack(self, written: str, at: Location) -> str | None:
        top = paths.pack_folder(paths.pack_at(at.path))
        from_top = paths.join(top, written.removeprefix(f"{paths.SOURCE}/"))
        for path in (paths.join(paths.parent(at.path), written), from_top):
            if paths.within(path, top) and self._tree.kind(path) == "file":
                return self._read(path, written, at)
        if re.search(r"^(\.\.?|~)?/|\.md$", written):
            return self._refuse(written, at, "it names no file of this pack")
        return None

    def _may_be_ours(self, path: str) -> bool:
        """Whether a path is that of an entry file of the root. Below it, the banner tells ours."""
        return is_entry_path(path) and not folder_served_by(path)

    def _read(self, path: str, written: str, at: Location) -> str | None:
        """Reads an imported file, once. Returns its path, or None if it may not be imported."""
        if self._tree.is_private(path) or not self._tree.is_ours(paths.parent(path)):
            return self._refuse(written, at, "it is personal, or not committed with the repository")
        if path in self._documents or path in self.files:
            return path
        try:
            text = self._tree.read_source(path)
        except InputError as fault:
            return self._refuse(written, at, fault.diagnostic.message)
        if self._may_be_ours(path) or path == paths.LOCK or ANY_BANNER.search(text):
            return self._refuse(written, at, "instructc writes it")
        if paths.extension(path) not in MARKDOWN:
            self.files[path] = Markdown(text)
            return path
        body = _without_front_matter(text)
        first_line = text.count("\n", 0, len(text) - len(body.lstrip())) + 1
        self.files[path] = Markdown(trim(body))
        self._unscanned.append((path, self.files[path], first_line))
        return path

    def _refuse(self, written: str, at: Location, why: str) -> str | None:
        message = f"`@{written}` is left as text and not imported: {why}"
        self._faults.append(warning("not-imported", at, message, "Put it in backticks, or remove it."))
        return None


def _without_front_matter(text: str) -> str:
    """The text after its front matter. Prose between two `---` lines is none."""
    parts = split_front_matter(text)
    if re.match(r"\s*[\w-]+:", parts.header or ""):
        return parts.body
    return text


def dead_import(written: str, at: Location) -> Diagnostic:
    fix = "Correct the path; write a space as `\\ `."
    return warning("dead-import", at, f"`@{written}` names no file, so it is left as text", fix)
