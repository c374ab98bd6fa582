"""`mv`: a new id and place for a document or a folder of them, and for all that refers to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from instructc.compiler.edit.documents import editable
from instructc.compiler.edit.moves import ReferenceMender
from instructc.compiler.graph.project import Project
from instructc.compiler.source.discovery import type_of_folder
from instructc.compiler.source.ids import is_safe
from instructc.compiler.source.loading import Source
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.document import Document
from instructc.schemas.kinds import RELATIONS
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.markdown import Markdown, wikilink_name
from instructc.schemas.syntax.text import Edit, apply_edits, split_front_matter
from instructc.targets.registry import is_output_path, is_prompt_path

# Ids that the compiler passes over, or keeps for its own files.
_RESERVED_ID = re.compile(r"(?i)(^|/)\.|\.local$|^(generated|templates|outputs\.lock|config\.yaml)/")


def move(project: Project, old_name: str, new_name: str) -> dict[str, Content]:
    """The edits that move a document or a folder, and rewrite what refers to it. Raises InputError."""
    source, tree = project.source, project.source.tree
    place, named = _folder_named(source, old_name), None
    if place is None:
        named = source.ids.require(old_name, Location(paths.SOURCE))
        editable(project, named)
        place = paths.parent(named.path) if is_skill_file(named.path) else named.path
    is_folder, at = tree.kind(place) == "folder", Location(place)
    old_id = named.id if named else paths.relative(place, paths.SOURCE)
    new_id = _new_id(source, place, paths.name(old_id), new_name.removesuffix(".md"))
    new_place = f"{paths.SOURCE}/{new_id}" if is_folder else f"{paths.SOURCE}/{new_id}.md"
    if tree.kind(new_place):
        raise _invalid_id(at, f"`{new_id}` exists already")
    if paths.within(new_place, place):
        raise _invalid_id(at, f"`{old_id}` cannot move into itself")
    skills = {paths.parent(each.path) for each in source.documents if is_skill_file(each.path)}
    if skills.intersection(paths.chain(new_place)):
        raise _invalid_id(at, f"`{new_id}` would be a file of a skill")
    files, new_ids = list(tree.walk(place, everything=True)) if is_folder else [place], {}
    for path in files:
        new_path = new_place + path.removeprefix(place)
        document = source.ids.by_path.get(path)
        if document is None:
            _require_movable(source, path, new_path)
            continue
        editable(project, document)
        if not _is_valid_destination(source, document, new_path):
            raise _invalid_id(at, f"{document.id} would not be read at {new_path}")
        # In a folder, an `id` key that does not follow the path stays.
        follows = paths.within(document.id, old_id)
        new_ids[document] = new_id + document.id.removeprefix(old_id) if follows else document.id
    for document in source.documents:
        if not document.is_readable:
            message = "this document cannot be read, so its references cannot be rewritten"
            raise InputError(error("unreadable-file", document.at(), message, "`instructc check` says why."))
    return _DocumentMove(source, place, new_place, files, new_ids).edits()


def _folder_named(source: Source, name: str) -> str | None:
    """The folder of documents that the user means. A document of that name wins, unless it ends in `/`."""
    folder = f"{paths.SOURCE}/{name.removeprefix(f'{paths.SOURCE}/').rstrip('/')}"
    if not any(each.path.startswith(f"{folder}/") for each in source.documents):
        return None
    if not name.endswith("/") and source.ids.find(name, Location(paths.SOURCE)):
        return None
    return folder


def _new_id(source: Source, place: str, old_name: str, new_name: str) -> str:
    """The id that the user means. A folder keeps the old name, and a bare name keeps the old folder."""
    id = new_name.removeprefix(f"{paths.SOURCE}/")
    if id.endswith("/") or source.tree.kind(f"{paths.SOURCE}/{id}") == "folder":
        return paths.child(id.rstrip("/"), old_name)
    if "/" in id:
        return id
    return paths.child(paths.parent(paths.relative(place, paths.SOURCE)), id)


def _is_valid_destination(source: Source, old: Document, path: str) -> bool:
    """Whether a build would read the file at `path`, and as the same kind of document."""
    id = paths.relative(path, paths.SOURCE).removesuffix(".md")
    if not is_safe(id) or _RESERVED_ID.search(id) or source.tree.is_ignored(path) or paths.join(path) != path:
        return False
    return is_skill_file(old.path) == is_skill_file(path)


def _require_movable(source: Source, path: str, new_path: str) -> None:
    """For a file beside the documents."""
    tree = source.tree
    if tree.kind(path) != "file" or ".git" in path.split("/"):
        message = f"{path} is a link, a special file or part of another repository, so `mv` does not move it"
    elif tree.is_ignored(path) and not tree.is_ignored(new_path):
        message = f".gitignore hides {path}, and would not hide {new_path}"
    else:
        return
    raise InputError(error("read-only-document", Location(path), message, "Move it by hand first."))


def _invalid_id(at: Location, message: str) -> InputError:
    return InputError(error("invalid-id", at, message, "Choose another, such as `rules/api/errors`."))


@dataclass
class _DocumentMove:
    """The move of a file or a folder."""

    source: Source
    old_place: str
    new_place: str
    files: Sequence[str]
    """All that move."""
    new_ids: Mapping[Document, str]
    """Of the documents that move."""

    def __post_init__(self) -> None:
        self._references = ReferenceMender(self.source.tree, paths.SOURCE, self._new_path)
        self._named_after_the_move: dict[str, list[Document]] = defaultdict(list)
        """The documents that each id, or end of one, will name."""
        for document in self.source.documents:
            parts = self.new_ids.get(document, document.id).split("/")
            for start in range(len(parts)):
                self._named_after_the_move["/".join(parts[start:])].append(document)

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
        edits = [
            Edit(span.start, span.end, span.text.replace(name, self._new_reference(name), 1))
            for span in Markdown(body).references
            if span.kind == "wikilink" and (name := wikilink_name(span))
        ]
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
