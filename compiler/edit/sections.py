"""Cuts a Markdown text into its sections, and tells when two texts are the same."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import trim


class _Size(NamedTuple):
    lines: int
    bytes: int

    def is_exceeded_by(self, text: str) -> bool:
        return text.count("\n") > self.lines or len(text.encode()) > self.bytes


_LONG_AT_THE_ROOT = _Size(40, 4000)
_LONG = _Size(100, 6000)
_LONG_SECTION = _Size(80, 6000)
_PAST_THE_LIMITS = _Size(185, 16_000)
_DEEPEST_CUT = 3
_HEADING_MARKS = re.compile(r"(?m)^#+ ")


class Section(NamedTuple):
    """A stretch of a text that becomes one document."""

    text: str
    parent: int | None = None
    """The place, among the text's sections, of the one under whose heading it stands."""


def sections_of(text: str, *, leads_the_root: bool) -> list[Section]:
    """The sections in their order. A short text is one."""
    body = Markdown(text)
    definitions = {found[1].lower(): found[0] for found in re.finditer(r"(?m)^\[([^\]]+)\]: .*\n", text)}
    has_second_title = any(heading.level == 1 and heading.line for heading in body.headings)
    # Split, such a file would come out with a heading a level deeper or a definition twice.
    if definitions or has_second_title:
        longest = _PAST_THE_LIMITS
    else:
        longest = _LONG_AT_THE_ROOT if leads_the_root else _LONG
    if not longest.is_exceeded_by(text):
        return [Section(text)]
    starts = [0, *_cuts(body, 0, len(body.lines))]
    parents = _parents(body, starts)
    texts = (trim("".join(body.lines[start:end])) for start, end in pairwise([*starts, len(body.lines)]))
    return [
        Section(_with_definitions(each, definitions), parents.get(place)) for place, each in enumerate(texts)
    ]


def has_only_headings(text: str) -> bool:
    return all(block.kind == "heading" for block in Markdown(text).blocks)


def _cuts(body: Markdown, start: int, end: int) -> Iterator[int]:
    """The highest headings after the first line, and those inside each section that is still long."""
    inner = [heading for heading in body.headings if start < heading.line < end]
    if not inner:
        return
    level = min(heading.level for heading in inner)
    lines = [heading.line for heading in inner if heading.level == level]
    for first, last in pairwise([start, *lines, end]):
        text = "".join(body.lines[first:last])
        follows_bare_heading = start and has_only_headings("".join(body.lines[start:first]))
        # A heading with nothing under it stays with its neighbour.
        if first != start and not follows_bare_heading and not has_only_headings(text):
            yield first
        if level < _DEEPEST_CUT and _LONG_SECTION.is_exceeded_by(text):
            yield from _cuts(body, first, last)


def _parents(body: Markdown, starts: list[int]) -> dict[int, int]:
    """For each section that starts below another one's heading, that section. The text's title has none."""
    places = {line: place for place, line in enumerate(starts)}
    open_sections: list[tuple[int, int]] = []
    parents = {}
    for heading in body.headings:
        while open_sections and open_sections[-1][0] >= heading.level:
            open_sections.pop()
        place = places.get(heading.line)
        if place is None:
            continue
        if open_sections:
            parents[place] = open_sections[-1][1]
        is_title = place == 0 and all(other.level > heading.level for other in body.headings[1:])
        if not is_title:
            open_sections.append((heading.level, place))
    return parents


def _with_definitions(text: str, definitions: dict[str, str]) -> str:
    """The text with the definitions of the reference links that it uses."""
    labels = dict.fromkeys(label.lower() for label in re.findall(r"\[([^\[\]]+)\](?![(:])", text))
    missing = "".join(definitions[label] for label in labels if definitions.get(label, "") not in text)
    return trim(f"{text}\n{missing}")


def text_key(text: str) -> str:
    """Equal for texts that differ only in the levels of their headings, and in spacing outside code."""
    if "```" in text or "    " in text:
        return "\n".join(filter(None, map(str.rstrip, _HEADING_MARKS.sub("# ", text).strip().split("\n"))))
    return " ".join(_HEADING_MARKS.sub("# ", text).split())
