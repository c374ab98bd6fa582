"""Turns originals into new documents, and names them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.edit.sections import Section, has_only_headings, sections_of
from instructc.compiler.render import links
from instructc.schemas.repo import paths
from instructc.schemas.syntax.editing import new_document
from instructc.schemas.syntax.markdown import Markdown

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

    def text(self, moved: Mapping[str, str]) -> str:
        """The file's content. `moved` has the new place of each file that a link may name."""

        def followed(href: str) -> str:
            new_target = moved.get(links.target_of(href, "") or "")
            return links.retarget(href, "", new_target) if new_target else href

        body = links.rebase_all(links.with_links(self.body, followed), "", paths.parent(self.path))
        return new_document(self.keys, body)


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
        drafts = [draft for original in ordered if original.text for draft in self._drafts(original)]
        return _without_twins(drafts)

    def _drafts(self, original: Original) -> Iterator[Draft]:
        sections = self._sections(original)
        ids: list[str] = []
        for place, section in enumerate(sections):
            keys: dict[str, Any] = {}
            if section.parent is None:
                keys = _activation_keys(original)
            else:
                keys["part_of"] = ids[section.parent]
            keys["order"] = self._next_order(original.activation.scope.folder)
            if place == 0:
                keys = {"summary": original.activation.summary, **keys, "metadata": original.metadata}
            ids.append(self._id(original, sections, place))
            yield Draft(ids[-1], keys, section.text, original.found.path)

    def _sections(self, original: Original) -> list[Section]:
        if original.activation.scope.folder is None:
            return [Section(original.text)]
        leads_the_root = original.is_primary and not original.found.folder
        first, *others = sections_of(original.text, leads_the_root=leads_the_root)
        if not others or not has_only_headings(first.text):
            return [first, *others]
        others = [_moved_up(section) for section in others]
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
            return self._names.free(*_home(original, ""))
        name, parent = _slug(sections[place]), sections[place].parent
        opens_the_file = place == 0 and not (original.is_primary and self.title and not original.found.folder)
        if opens_the_file:
            name = "overview"
            if name in map(_slug, sections[1:]):
                name = "introduction"
        if parent is not None and not self._names.is_free(*_home(original, name)):
            name = f"{_slug(sections[parent])}-{name}"
        return self._names.free(*_home(original, name))


def _slug(section: Section) -> str:
    headings = Markdown(section.text).headings
    if not headings:
        return "overview"
    return prose.slug(headings[0].text)


def _moved_up(section: Section) -> Section:
    """The section, once the first one of its text is gone."""
    if not section.parent:
        return Section(section.text)
    return section._replace(parent=section.parent - 1)


def _activation_keys(original: Original) -> dict[str, Any]:
    patterns = original.activation.patterns
    scope = patterns[0] if len(patterns) == 1 else list(patterns)
    keys: dict[str, Any] = {"scope": scope, "when": original.activation.when, "agents": list(original.agents)}
    return keys


def _home(original: Original, name: str) -> tuple[str, ...]:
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


def _without_twins(drafts: Sequence[Draft]) -> list[Draft]:
    """Of equal sections that different agents keep, the first, for all of those agents."""
    parents = {draft.keys.get("part_of") for draft in drafts}
    firsts: dict[str, Draft] = {}
    kept = []
    for draft in drafts:
        first = draft
        if draft.keys.get("agents") and draft.id not in parents:
            first = firsts.setdefault(repr((draft.keys["scope"], draft.keys["when"], draft.body)), draft)
        if first is draft or first.origin == draft.origin:
            kept.append(draft)
        else:
            first.keys["agents"] = list(dict.fromkeys([*first.keys["agents"], *draft.keys["agents"]]))
    return kept
