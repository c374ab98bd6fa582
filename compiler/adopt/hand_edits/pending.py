"""The changes to the source tree that `absorb` has worked out so far."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from instructc.compiler.adopt.hand_edits.conflicts import conflict, judge_deletion
from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.render.links import rebase_all
from instructc.compiler.source.discovery import type_of_folder
from instructc.schemas.diagnostic import Diagnostic, Location
from instructc.schemas.document import Document
from instructc.schemas.kinds import TYPES
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.text import Edit, apply_edits, trim


class Pending:
    """Edits of bodies and keys, new documents, and copies of supporting files."""

    def __init__(self) -> None:
        self.bodies: dict[Document, dict[Edit, str]] = defaultdict(dict)
        """Each edit, with the output that it was made in."""
        self.keys: dict[str, dict[str, Any]] = defaultdict(dict)
        self.comments: dict[str, list[str]] = defaultdict(list)
        """Lines to add to each document's front matter."""
        self.drafts: list[Draft] = []
        self.copies: dict[str, Content] = {}

    def keep_in_order(self, sequence: Sequence[Document | Draft]) -> None:
        """Raises `order` where that is needed to keep this sequence."""
        last: tuple[int, int, str] | None = None
        for each in sequence:
            if isinstance(each, Document):
                order, rank, id = each.position
            else:
                order, rank, id = last[0] if last else 0, TYPES.index(type_of_folder(each.id)), each.id
            if last and (order, rank, id) <= last:
                order = last[0] if (rank, id) > last[1:] else last[0] + 1
            if not isinstance(each, Document):
                each.keys["order"] = order
            elif order != each.meta.order and not (each.pack or each.is_in_place):
                self.keys[each.path]["order"] = order
            last = order, rank, id

    def add_to(self, host: Document, text: str, path: str, *, at_start: bool) -> None:
        """Adds text of the output at `path`, with links from the root, unless the document has it."""
        text, end = rebase_all(text, "", paths.parent(host.path)), len(host.body.text)
        if f"\n{text}" not in f"\n{host.body.text}":
            self.bodies[host][Edit(0, 0, f"{text}\n") if at_start else Edit(end, end, f"\n{text}")] = path

    def set_native(self, document: Document, agent: str, own_keys: dict[str, Any]) -> None:
        assert document.prompt
        keys = self.keys[document.path]
        native = {**(keys.get("native", document.prompt.native) or {}), agent: own_keys}
        keys["native"] = {name: own for name, own in native.items() if own} or None

    def faults(self, tree: Tree, additions: Mapping[str, str]) -> Iterator[Diagnostic]:
        """For each document of which no text is left, and for different outputs' edits of the same place."""
        for document, edits in self.bodies.items():
            if not trim(apply_edits(document.body.text, edits)):
                yield judge_deletion(tree, document, next(iter(edits.values())), additions)
            for one, other in pairwise(sorted(edits)):
                is_same_place = other.start < one.end or (one.start, one.end) == (other.start, other.end)
                if is_same_place and edits[one] != edits[other]:
                    why = f"{edits[one]} has another edit there"
                    yield conflict(tree, edits[other], why, one.text, other.text, document)

    def files(self, tree: Tree) -> dict[str, Content]:
        """The new content of each source file that changes. Raises InputError."""
        texts = {}
        for document, edits in self.bodies.items():
            body = trim(apply_edits(document.body.text, edits))
            if document.is_in_place:
                text = tree.read_source(document.path)
                texts[document.path] = text.replace(document.body.text.rstrip(), body.rstrip(), 1)
            elif body:
                texts[document.path] = editing.with_body(tree.read_source(document.path), body)
            else:
                self.keys[document.path]["status"] = "deprecated"
        for path, keys in self.keys.items():
            text, change = texts.get(path) or tree.read_leniently(path), editing.setting(keys)
            if path == paths.CONFIG:
                texts[path] = editing.edit_yaml(text, change, Location(path))
            else:
                texts[path] = editing.edit_front_matter(text, change, path)
        for path, comments in self.comments.items():
            texts[path] = editing.with_comments(texts.get(path) or tree.read_source(path), comments)
        real = {tree.file(path) or path: text for path, text in texts.items()}
        saved: dict[str, Content] = {path: editing.as_saved(tree, path, text) for path, text in real.items()}
        return saved | self.copies | {draft.path: draft.text for draft in self.drafts}
