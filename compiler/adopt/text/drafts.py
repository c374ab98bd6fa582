"""Turns originals into new documents, and names them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.edit.sections import Section, has_only_headings, sections_of
from instructc.compiler.render import links
from instructc.schemas.repo import paths
from instructc.schemas.syntax.editing import new_document
from instructc.schemas.syntax.markdown import Markdown

NARROWING_KEYS = ("scope", "when", "part_of")
_ORDER_STEP = 10


@dataclass(eq=False)
class Draft:
    """A new document. Its links start at the repository root."""

    id: str
    keys: dict[str, Any]
    body: str
    origin: str = ""
    """The file that its text comes from."""

    @property
    def path(self) -> str:
        return f"{paths.SOURCE}/{self.id}.md"

    @cached_property
    def text(self) -> str:
        """The file's content. Ask for it only when the keys are final."""
        return new_document(self.keys, links.rebase_all(self.body, "", paths.parent(self.path)))

    def following(self, moved: Mapping[str, str]) -> "Draft":
        """With links that lead to the new place of each file that moves. Itself, if none changes."""

        def followed(href: str) -> str:
            new_target = moved.get(links.target_of(href, "") or "")
            return links.retarget(href, "", new_target) if new_target else href

        body = links.with_links(self.body, followed)
        return self if body == self.body else replace(self, body=body)


class Drafter:
    """`last_orders` has the highest `order` so far in each folder's AGENTS.md."""

    def __init__(self, names: Names, last_orders: dict[str, int], *, may_set_title: bool) -> None:
        self._names = names
        self._last_orders = last_orders
        self._may_set_title = may_set_title
        self.title = ""
        """For config.yaml: the root file's first heading, if it has no text of its own."""

    def drafts_of(self, originals: Sequence[Original]) -> list[Draft]:
        ordered = sorted(originals, key=lambda each: (not each.is_primary, bool(each.agents)))
        return [draft for original in ordered if original.text for draft in self._drafts(original)]

    def _drafts(self, original: Original) -> Iterator[Draft]:
        sections, activation = self._sections(original), original.activation
        scope = activation.patterns[0] if len(activation.patterns) == 1 else list(activation.patterns)
        ids: list[str] = []
        for place, section in enumerate(sections):
            keys: dict[str, Any] = {"scope": scope, "when": activation.when, "agents": list(original.agents)}
            if section.parent is not None:
                keys = {"part_of": ids[section.parent]}
            keys["order"] = self._next_order(activation.scope.folder)
            if place == 0:
                keys = {"summary": activation.summary, **keys, "metadata": original.metadata}
            ids.append(self._id(original, sections, place))
            yield Draft(ids[-1], keys, section.text, original.found.path)

    def _sections(self, original: Original) -> list[Section]:
        if original.activation.scope.folder is None:
            return [Section(original.text)]
        leads_the_root = original.is_primary and not original.found.folder
        first, *others = sections_of(original.text, leads_the_root=leads_the_root)
        if not others or not has_only_headings(first.text):
            return [first, *others]
        # The first section goes, so each parent moves up by one place.
        others = [Section(text, parent - 1 if parent else None) for text, parent in others]
        title = re.fullmatch(r"# ([^\n\[\]<>`*_#\\&@]*\S)\n", first.text)
        if title and leads_the_root and self._may_set_title:
            self.title = title[1]
            return others
        return [Section(f"{first.text}\n{others[0].text}"), *others[1:]]

    def _next_order(self, folder: str | None) -> int:
        if folder is None:
            return 0
        self._last_orders[folder] = self._last_orders.get(folder, -_ORDER_STEP) + _ORDER_STEP
        return self._last_orders[folder]

    def _id(self, original: Original, sections: Sequence[Section], place: int) -> str:
        if len(sections) == 1:
            return self._names.free(*_id_parts(original, ""))
        name, parent = _slug(sections[place]), sections[place].parent
        if place == 0 and not (original.is_primary and self.title and not original.found.folder):
            name = "introduction" if "overview" in map(_slug, sections[1:]) else "overview"
        if parent is not None and not self._names.is_free(*_id_parts(original, name)):
            name = f"{_slug(sections[parent])}-{name}"
        return self._names.free(*_id_parts(original, name))


def _slug(section: Section) -> str:
    headings = Markdown(section.text).headings
    return prose.slug(headings[0].text) if headings else "overview"


def _id_parts(original: Original, name: str) -> tuple[str, ...]:
    """The parts of the id of one of an original's documents. `name` is empty if there is only one."""
    found = original.found
    if original.is_primary and not found.folder:
        return "guides", name or "overview"
    if original.is_primary:
        return "guides", found.folder, name
    if found.kind not in ("entry", "launch"):
        return "rules", found.folder, found.name, name
    if not found.agent:
        return "guides", found.folder, "more", name
    return "guides", found.folder, f"{found.agent}-only", name
