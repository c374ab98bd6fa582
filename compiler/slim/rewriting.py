"""The edits of the source tree that make the chosen moves."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.render import links
from instructc.compiler.slim.choosing import Chooser, Departure
from instructc.compiler.slim.sections import LaunchSection
from instructc.compiler.source.loading import Source
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.marked_block import Marked, cut_at_markers
from instructc.schemas.syntax.text import split_front_matter, trim
from instructc.targets.registry import SKILL_FOLDERS

_NOT_FOR_SKILLS = ("type", "scope", "order", "part_of", "priority")
_MOST_NAMED = 20


class Move(NamedTuple):
    """One change of the source, as it is shown."""

    kind: Literal["repeat", "scope", "skill", "when"]
    title: str
    id: str
    """Of the document that had the text."""
    path: str
    """The file that has it now."""
    detail: str
    """The id with the other copy, the scope, the skill's description, or the situation."""
    lines: int
    """What it saves at launch, for each agent that loaded it."""
    need: str = ""
    """What kind of text it is: a `Need`, in lower case."""


class Rewriter:
    """Works out `edits` and `moves`. A section that leaves its document gets a file beside that."""

    def __init__(self, source: Source, chooser: Chooser) -> None:
        """Raises InputError."""
        self.edits: dict[str, Content] = {}
        """New files first, so that text is in its new place before it leaves the old one."""
        self.moves: list[Move] = []
        self._tree = source.tree
        self._agents = {agent.name for agent in source.agents}
        self._chooser = chooser
        self._departures = chooser.departures
        self._keys: dict[LaunchSection, dict[str, Any]] = {}
        self._in_skills: set[LaunchSection] = set()
        # A name that any document has would make short references to that one ambiguous.
        names = [paths.name_in_id(each.id) for each in source.documents]
        names += (name for folder in SKILL_FOLDERS for name in self._tree.entries(folder))
        self._taken_names = Counter(map(str.lower, names))
        self._paths = Names(source.tree)
        for repeat, lines in self._chooser.repeats:
            section, original = repeat.section, repeat.original.document
            move = Move("repeat", section.title, section.document.id, original.path, original.id, lines)
            self.moves.append(move)
        for section, departure in self._departures.items():
            self._depart(section, departure)
        changed = [*(repeat.section for repeat, _ in chooser.repeats), *self._departures, *self._in_skills]
        for top in sorted({section.top for section in changed}, key=lambda each: each.document.path):
            self._rewrite_document(top)

    def _depart(self, section: LaunchSection, departure: Departure) -> None:
        parts = self._chooser.parts(section)
        summary, path = _summary(section, parts), section.document.path
        if departure.kind == "skill":
            detail = summary[:1000]
            path = self._add_skill(section, parts, detail)
        else:
            own_summary = section.is_document and section.document.meta.summary
            detail = departure.scope or own_summary or summary
            keys: dict[str, Any] = {departure.kind: detail}
            if not own_summary:
                keys["summary"] = summary
            has_title = section.is_document and section.document.meta.title
            if section.heading and not has_title and section.title[1:] != section.title[1:].lower():
                keys["title"] = section.title  # One made from its id would spell `API` as `Api`.
            if section.is_document:
                self._keys[section] = {"scope": None, **keys}
            else:
                path = self._add_document(section, keys)
        lines = self._chooser.saving(section, departure)["lines"]
        need = self._chooser.need(section).name.lower()
        self.moves.append(Move(departure.kind, section.title, section.document.id, path, detail, lines, need))

    def _add_document(self, section: LaunchSection, keys: dict[str, Any]) -> str:
        document, meta = section.document, section.document.meta
        inherited: dict[str, Any] = {"type": meta.type, "order": meta.order, "tags": list(meta.tags)}
        if meta.lint:
            inherited["lint"] = {"ignore": list(meta.lint.ignore)}
        folder, text = paths.parent(document.path), self._text_of(section)
        if document.is_in_place:
            folder = f"{paths.SOURCE}/guides"
            text = self._for_folder(section, folder)
            if section.readers != self._agents:
                inherited["agents"] = sorted(section.readers)
        elif section.top.heading:
            inherited["part_of"] = document.id
        else:
            inherited["agents"] = sorted(section.instruction.agents or ())
            if section.instruction.priority != "normal":
                inherited["priority"] = section.instruction.priority
        name = prose.slug(section.title)
        if self._taken_names[name] and section.parent and section.parent.heading:
            name = f"{prose.slug(section.parent.title)}-{name}"  # It tells more than a number.
        path = f"{self._free_place(folder, name)}.md"
        self._put(path, document, editing.new_document(inherited | keys, text))
        return path

    def _add_skill(self, section: LaunchSection, parts: Sequence[LaunchSection], description: str) -> str:
        document = section.document
        replaced = (part.document.id for part in parts if part.is_document)
        self._taken_names.subtract(paths.name_in_id(id).lower() for id in replaced)
        self._in_skills.update(parts)
        plain = "-".join(re.findall(r"[a-z0-9]+", prose.slug(section.title))) or "procedure"
        folder = self._free_place(f"{paths.SOURCE}/skills", plain.removeprefix("how-to-"))
        tops = [section, *(part for part in parts[1:] if part.is_document)]
        body = "\n".join(self._for_folder(top, folder) for top in tops)
        keys = {"name": paths.name(folder), "description": description}
        text = editing.new_document(keys, body)
        if section.is_document:
            change = editing.setting(dict.fromkeys(_NOT_FOR_SKILLS) | keys)
            old = editing.with_body(self._tree.read_source(document.path), body)
            text = editing.edit_front_matter(old, change, document.path)
        self._put(f"{folder}/{paths.SKILL_MD}", document, text)
        return f"{folder}/{paths.SKILL_MD}"

    def _for_folder(self, section: LaunchSection, folder: str) -> str:
        """Its text, with links that lead to the same files from another folder."""
        text, tree, old = self._text_of(section), self._tree, paths.parent(section.document.path)
        return links.with_links(text, lambda href: links.rebase(href, links.base_of(tree, href, old), folder))

    def _rewrite_document(self, top: LaunchSection) -> None:
        path, body = top.document.path, self._text_of(top)
        if top.document.is_in_place:
            marked = cut_at_markers(self._tree.read_source(path), path)
            block = marked.inside and trim(marked.inside)
            self._put(path, top.document, Marked(body).holding(block))
            return
        if top in self._in_skills or not body:
            self.edits[path] = None
            return
        text = self._tree.read_source(path)
        if not top.document.meta.template and body != trim(split_front_matter(text).body):
            text = editing.with_body(text, body)
        if top in self._keys:
            text = editing.with_keys(text, self._keys[top], path)
        self._put(path, top.document, text)

    def _text_of(self, section: LaunchSection) -> str:
        """Its lines, with those of the subsections in its document that have no move of their own."""
        return trim("".join(self._staying_text(section)))

    def _staying_text(self, section: LaunchSection) -> Iterator[str]:
        yield section.text
        for child in section.children:
            if not child.is_document and child not in self._departures:
                yield from self._staying_text(child)

    def _free_place(self, folder: str, name: str) -> str:
        """The path, without an extension, of the name or else of the first free one with a number."""
        while True:
            id = self._paths.free(paths.relative(folder, paths.SOURCE), name)
            if self._taken_names[paths.name(id)] <= 0:
                self._taken_names[paths.name(id)] = 1
                return f"{folder}/{paths.name(id)}"

    def _put(self, path: str, origin: Document, text: str) -> None:
        self.edits[path] = editing.as_saved(self._tree, origin.path, text)


def _plain_title(section: LaunchSection) -> str:
    """Without numbering, emphasis and pictures."""
    plain = re.sub(r"^[^\w`.@]*((\d+(\.\d+)*|[A-Z])[.)]\s+)?", "", section.title.replace("**", ""))
    return plain.rstrip(" :.") or section.document.topic


def _summary(section: LaunchSection, parts: Sequence[LaunchSection]) -> str:
    """Its title, with the headings above and below it. They are its own words: slim invents no trigger."""
    above = [each for each in section.ancestors() if each.heading and each.heading.level > 1]
    title = " > ".join(map(_plain_title, [*reversed(above), section]))
    names = [_plain_title(part) for part in parts if part.parent is section and part.lines]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = ["…"]
    return f"{title}: {', '.join(names)}" if names else title
