"""The edits of a move: the files in their new places, and each reference, link and import to match."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from instructc.compiler.edit.moves import ReferenceMender
from instructc.compiler.source.discovery import type_of_folder
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Location
from instructc.schemas.document import Document
from instructc.schemas.kinds import RELATIONS
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.markdown import Markdown, wikilink_name
from instructc.schemas.syntax.text import Edit, apply_edits, split_front_matter
from instructc.targets.registry import is_output_path, is_prompt_path


@dataclass
class DocumentMove:
    """The move of a file or a folder."""

    source: Source
    old_place: str
    new_place: str
    files: Sequence[str]
    """All that move."""
    new_ids: Mapping[Document, str]
    """Of the documents that move."""

    def edits(self) -> dict[str, Content]:
        """The new files come first and the removals last, so that an interruption loses nothing."""
        tree = self.source.tree
        edits: dict[str, Content] = {self._new_path(path): tree.read_verbatim(path) for path in self.files}
        for document in self.source.documents:
            path = document.path
            if tree.kind(path) == "file" and paths.within(path, paths.SOURCE) and not document.pack:
                text = self._rewritten(document)
                if text != tree.read_source(path):
                    edits[self._new_path(path)] = editing.as_saved(tree, path, text)
        edits |= {path: new for path in self._files_of_people() if (new := self._references.content(path))}
        return edits | dict.fromkeys(self.files)

    @cached_property
    def _references(self) -> ReferenceMender:
        return ReferenceMender(self.source.tree, paths.SOURCE, self._new_path)

    def _new_path(self, path: str) -> str:
        if paths.within(path, self.old_place):
            return self.new_place + path.removeprefix(self.old_place)
        return path

    def _files_of_people(self) -> Iterator[str]:
        """Those outside the source tree that a build does not write."""
        tree = self.source.tree
        for path in tree.walk():
            may_be_built = is_output_path(path) or is_prompt_path(path)
            is_generated = may_be_built and ANY_BANNER.search(tree.read_leniently(path))
            if not paths.within(path, paths.SOURCE) and not is_generated:
                yield path

    def _rewritten(self, document: Document) -> str:
        """The text of a document after the move."""
        text = self.source.tree.read_source(document.path)
        body = split_front_matter(text).body
        wikilinks = (
            (span, wikilink_name(span)) for span in Markdown(body).references if span.kind == "wikilink"
        )
        edits = (
            Edit(span.start, span.end, span.text.replace(name, self._new_reference(name), 1))
            for span, name in wikilinks
            if name
        )
        mended = self._references.text(document.path, apply_edits(body, edits), with_paths=True)
        text = text.removesuffix(body) + mended
        references = (name for relation in RELATIONS for name in getattr(document.meta, relation))
        if any(self._new_reference(name) != name for name in references):
            text = editing.edit_front_matter(text, self._rename_relations, document.path)
        if document in self.new_ids and (keys := self._new_keys(document)):
            text = editing.edit_front_matter(text, editing.setting(keys), document.path)
        return text

    def _new_keys(self, document: Document) -> dict[str, Any]:
        """The front matter that a moved document needs in its new place."""
        id = self.new_ids[document]
        inner = paths.relative(self._new_path(document.path), paths.SOURCE)
        type_by_place = type_of_folder(inner)
        keys: dict[str, Any] = {}
        if document.meta.id and id != document.id:
            keys["id"] = id
        if not document.meta.type and type_by_place != document.type:
            keys["type"] = document.type
        if document.skill and "name" in document.key_lines and paths.name(id) != document.skill.name:
            keys["name"] = paths.name(id)
        return keys

    @cached_property
    def _named_after_the_move(self) -> Mapping[str, list[Document]]:
        """The documents that each id, or end of one, will name."""
        named = defaultdict(list)
        for document in self.source.documents:
            parts = self.new_ids.get(document, document.id).split("/")
            for start in range(len(parts)):
                named["/".join(parts[start:])].append(document)
        return named

    def _new_reference(self, name: str) -> str:
        """A reference after the move. A short one is written out if it would no longer name its document."""
        target = self.source.ids.find(name, Location(paths.SOURCE))
        named = self._named_after_the_move.get(name, [])
        if target is None or named == [target]:
            return name
        return self.new_ids.get(target, target.id if named else name)

    def _rename_relations(self, front_matter: Any) -> None:
        for relation in RELATIONS:
            key = editing.key_in(front_matter, relation)
            value = front_matter.get(key)
            if isinstance(value, list):
                for index in range(len(value)):
                    self._rename_item(value, index)
            elif value is not None:
                self._rename_item(front_matter, key)

    def _rename_item(self, container: Any, key: str | int) -> None:
        name = str(container[key])
        if self._new_reference(name) != name:
            container[key] = self._new_reference(name)
