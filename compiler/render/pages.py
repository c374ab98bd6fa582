"""Puts blocks of text through a template, and finds them again in the result."""

import re
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

from instructc.compiler.render.lines import Entry, joined
from instructc.compiler.sandbox import Template
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.output import BANNER, Block, Output
from instructc.schemas.tree import Tree, decode

NAMES = ("AGENTS.md.j2", "CLAUDE.md.j2", "rule.md.j2", "index.md.j2")
_FIRST_LINE = re.compile(r".*\n(?:(?:=+|-+)[ \t]*\n)?")
_DEFAULTS = resources.files("instructc.targets.templates")


class Passage(NamedTuple):
    """One document's blocks, which a blank line parts."""

    id: str
    blocks: Sequence[Block]


class _Document(NamedTuple):
    id: str
    text: str


class _Section(NamedTuple):
    title: str
    text: str


class Page(NamedTuple):
    """All that goes into one output."""

    path: str
    template: str
    title: str = ""
    passages: Sequence[Passage] = ()
    entries: Sequence[Entry] = ()
    entry: Sequence[Block] = ()
    note: str = ""
    header: str = ""
    title_first: bool = False


class Templates:
    """Raises InputError if an override is at fault."""

    def __init__(self, tree: Tree, variables: Mapping[str, object], faults: list[Diagnostic]) -> None:
        self._variables = variables
        self._templates: dict[str, Template] = {}
        self._overrides: dict[str, Template] = {}
        for name in sorted(tree.entries(paths.TEMPLATES)):
            at = Location(paths.child(paths.TEMPLATES, name))
            if name in NAMES:
                try:
                    self._overrides[name] = Template(tree.read_source(at.path), at)
                except InputError as fault:
                    faults.append(fault.diagnostic)
            elif not name.startswith("."):
                fix = suggest(name, NAMES)
                faults.append(warning("skipped-file", at, "no output uses a template of this name", fix))

    def _template(self, name: str) -> Template:
        if name not in self._templates:
            default = _DEFAULTS.joinpath(name)
            template = self._overrides.get(name) or Template(
                default.read_text("utf-8"), Location(name), trusted=True
            )
            self._templates[name] = template
        return self._templates[name]

    def render(self, page: Page) -> Output:
        sections: dict[str, list[Entry]] = {}
        for entry in page.entries:
            sections.setdefault(entry.section, []).append(entry)
        values = {
            "path": page.path,
            "title": page.title,
            "entry": "".join(block.text for block in page.entry).rstrip("\n"),
            "note": page.note,
            "documents": [
                _Document(id, "\n".join([b.text for b in blocks])[:-1]) for id, blocks in page.passages
            ],
            "sections": [_Section(title, joined(entries)[:-1]) for title, entries in sections.items()],
            "vars": self._variables,
        }
        text = self._template(page.template).render(values)
        if page.template in self._overrides:
            text = decode(text.encode(errors="replace"))
        text = text.strip("\n") + "\n"
        wanted = [block for block in page.entry if block.text.strip()]
        wanted += (block for passage in page.passages for block in passage.blocks)
        wanted += (entry.block for entries in sections.values() for entry in entries)
        wanted += [Block("frame", "", f"{page.note}\n")] if page.note else []
        blocks = _tile(text, wanted, page)
        heading = _FIRST_LINE.match(text) if page.title_first else None
        split = heading.end() if heading else 0
        header = [Block("frame", "", page.header)] if page.header else []
        return Output(page.path, page.header + text[:split] + BANNER + text[split:], (*header, *blocks))


def _tile(text: str, wanted: Sequence[Block], page: Page) -> list[Block]:
    """The text as the wanted blocks, with frames between them."""
    padded, places, cursor = f"\n{text}", {}, 0
    for block in wanted:
        is_next = padded.startswith(f"\n{block.text}", near := cursor + padded.startswith("\n\n", cursor))
        start = near if is_next else padded.find(f"\n{block.text}", cursor)
        if start < 0:  # A template may put them in another order.
            start = padded.find(f"\n{block.text}")
            while start in places:
                start = padded.find(f"\n{block.text}", start + 1)
        if start < 0:
            raise _dropped(block, page)
        places[start], cursor = block, start + len(block.text)
    blocks: list[Block] = []
    done = 0
    for start, block in sorted(places.items()):
        if start < done:
            raise _dropped(block, page)
        if start > done:
            blocks.append(Block("frame", "", text[done:start]))
        blocks.append(block)
        done = start + len(block.text)
    return [*blocks, Block("frame", "", text[done:])] if done < len(text) else blocks


def _dropped(block: Block, page: Page) -> InputError:
    what = f"the text of {block.id}" if block.id else f"the line `{block.text.splitlines()[0][:80]}`"
    fix = "Print `entry`, `note` and the `text` of all `documents` and `sections` on lines of their own."
    at = Location(paths.child(paths.TEMPLATES, page.template))
    return InputError(error("template-error", at, f"this template leaves {what} out of {page.path}", fix))
