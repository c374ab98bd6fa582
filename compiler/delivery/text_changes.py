"""The text that changed, once for each source file, however many outputs carry it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.pairing import Pair
from instructc.compiler.graph.project import Project
from instructc.compiler.render import links
from instructc.compiler.workspace.ownership.lock import mark_of_file
from instructc.schemas.diagnostic import InputError
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode
from instructc.schemas.syntax.markdown import wikilink_name
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.text import Edit, apply_edits

_STATED_RELATIONS = ("implements", "overrides", "related")
"""Those that an output words below the body."""


class TextChange(NamedTuple):
    path: str
    ids: list[str]
    """The documents that carry the text. None carries a page template."""
    added: int
    removed: int
    diff: str
    """Unified, without the two lines that name the files."""


class Texts:
    """The texts of both sides. Those of the base name a moved document by its new id and path."""

    def __init__(self, before: Deliveries, after: Deliveries, pairs: Sequence[Pair]) -> None:
        both = ((old, new) for old, new, _ in pairs if old and new)
        moved = {old: new for old, new in both if (old.id, old.path) != (new.id, new.path)}
        self._before, self._after = _Wording(before, moved, after.tree), _Wording(after, {}, after.tree)
        self._of = {pair: self._both_sides(pair) for pair in pairs}

    def _both_sides(self, pair: Pair) -> tuple[dict[str, str], dict[str, str]]:
        """By path, the text of the document and of each file that it brings."""
        old, new, _ = pair
        new_body = self._after.body(new) if new else ""
        # A move of what it links to is no change of a text that is as it was.
        is_untouched = old and new and (old.path, old.body.text) == (new.path, new.body.text)
        old_body = self._before.body(old) if old and not is_untouched else new_body
        return self._before.texts(old, old_body), self._after.texts(new, new_body)

    def differ(self, pair: Pair) -> bool:
        old, new = self._of[pair]
        return old != new

    def changes(self) -> list[TextChange]:
        """Only text that some agent gets counts, so a document that goes live is all new."""
        old_files, new_files = self._before.page_templates(), self._after.page_templates()
        carriers: dict[str, set[str]] = defaultdict(set)
        for pair, (old, new) in self._of.items():
            old = old if self._before.delivers(pair.before) else {}
            new = new if self._after.delivers(pair.after) else {}
            old_files |= old
            new_files |= new
            for path in old | new:
                carriers[path].add(pair.latest.id)
        return [
            _text_change(path, sorted(carriers[path]), old_files.get(path, ""), new_files.get(path, ""))
            for path in sorted(old_files | new_files)
            if old_files.get(path, "") != new_files.get(path, "")
        ]


def _text_change(path: str, ids: list[str], old: str, new: str) -> TextChange:
    lines = list(unified_diff(_lines(old), _lines(new), n=2, lineterm=""))[2:]
    added = sum(line.startswith("+") for line in lines)
    removed = sum(line.startswith("-") for line in lines)
    return TextChange(path, ids, added, removed, masked("\n".join(lines)))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


class _Wording:
    """The texts of one side, in a form that does not depend on where a document lies."""

    def __init__(self, side: Deliveries, moved: Mapping[Document, Document], present: Tree) -> None:
        self._present = present
        self._side = side
        self._moved = moved
        self._new_paths = {old.path: new.path for old, new in moved.items()}
        self._new_folders = {paths.parent(old.path): paths.parent(new.path) for old, new in moved.items()}

    @property
    def _project(self) -> Project:
        """A side that has a document has a project."""
        return self._side.compiled.readable_project()

    def delivers(self, document: Document | None) -> bool:
        overviews = map(self._side.overview, self._side.configured.values())
        return document is not None and any(each.by_id[document.id].arrives != "never" for each in overviews)

    def _header(self, document: Document) -> str:
        """The front matter that becomes text for an agent, or that a hook enforces."""
        meta = document.meta
        values = {"title": meta.title, "summary": meta.summary, "when": meta.when}
        if meta.enforce:
            lists = {key: items for key, items in vars(meta.enforce).items() if isinstance(items, tuple)}
            values |= {key: ", ".join(items) for key, items in lists.items()} | {"run": meta.enforce.run}
        lines = [f"{key}: {value}" for key, value in values.items() if value]
        if document.skill:
            lines += _lines(document.skill.header)
        if prompt := document.prompt:
            lines += [f"name: {prompt.name}", f"description: {prompt.description}"]
            if prompt.is_read_only:
                lines.append("access: read-only")
            for agent, keys in prompt.native.items():
                lines += (f"native.{agent}.{key}: {value}" for key, value in keys.items())
        for relation in _STATED_RELATIONS:
            for name in getattr(meta, relation):
                lines.append(f"{relation}: {self._whole_id(name, document)}")
        return "".join(f"{line}\n" for line in lines)

    def body(self, document: Document) -> str:
        """The body, with links and imports from the root, and whole ids in wikilinks."""
        edits = [
            Edit(each.span.start, each.span.end, f"@{self._new_path(each.path)}")
            for each in self._project.source.imports.of.get(document.path, ())
        ]
        for span in document.body.references:
            if span.kind == "href":
                edits.append(Edit(span.start, span.end, self._href(document, span.text)))
            elif span.kind == "wikilink":
                name = wikilink_name(span)
                link = span.text.replace(name, self._whole_id(name, document), 1)
                edits.append(Edit(span.start, span.end, link))
        return apply_edits(document.body.text, edits)

    def texts(self, document: Document | None, body: str) -> dict[str, str]:
        """Its own, those of the files that it imports, and the supporting files of a skill."""
        if document is None:
            return {}
        imported = self._project.source.imports.files
        files = {
            self._new_path(each.path): imported[each.path].text
            for each in self._project.graph.imported_by(document.path)
            if each.path in imported
        }
        if document.skill:
            folder = paths.parent(self._new_path(document.path))
            for name, content in document.skill.files.items():
                files[f"{folder}/{name}"] = _as_text(content.data)
        return {**files, self._new_path(document.path): self._header(document) + body}

    def page_templates(self) -> dict[str, str]:
        """The repository's own, with each variable that they name."""
        tree = self._side.tree
        templates = {}
        for path in tree.walk(paths.TEMPLATES):
            if tree.is_private(tree.file(path) or path):
                continue
            text = tree.read_leniently(path).rstrip("\n") + "\n"
            words = set(re.findall(r"\w+", text))
            for name, value in self._side.config.vars.items():
                if name in words:
                    text += f"(vars.{name} is {value})\n"
            templates[path] = text
        return templates

    def _whole_id(self, name: str, referrer: Document) -> str:
        """The id that a reference now means. One that means no single document stays as it is."""
        try:
            target = self._project.source.ids.find(name, referrer.at())
        except InputError:
            target = None
        return self._moved.get(target, target).id if target else name

    def _new_path(self, path: str) -> str:
        """Where a file is now. One that is no document is taken to follow the documents beside it."""
        if path in self._new_paths:
            return self._new_paths[path]
        for folder in reversed(list(paths.chain(paths.parent(path)))):
            if folder in self._new_folders:
                moved = self._new_folders[folder] + path.removeprefix(folder)
                if self._present.kind(moved) and not self._present.kind(path):
                    return moved
        return path

    def _href(self, document: Document, href: str) -> str:
        base = links.base_of(self._side.tree, href, paths.parent(document.path))
        target = links.target_of(href, base)
        return href if target is None else links.retarget(href, "", self._new_path(target))


def _as_text(data: bytes) -> str:
    if b"\0" in data:
        return f"(binary, with the hash {mark_of_file(data).hash})"
    return decode(data, "backslashreplace")
