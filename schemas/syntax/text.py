"""Cutting and splicing a text with `\\n` line ends: lines, front matter, edits."""

import re
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

_FRONT_MATTER = re.compile(
    r"\s*^---[ \t]*\n"  # Blank lines may come first.
    r"(?P<header>(?:.*\n)*?)"
    r"---[ \t]*$\n?",
    re.MULTILINE,
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"
_LEADING_BLANK_LINES = re.compile(r"\s*\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, only `\\n` ends one."""
    return _LINE.findall(text)


def count_lines(text: str) -> int:
    """The number of lines, counting a last one that has no end."""
    is_unended = bool(text) and not text.endswith("\n")
    return text.count("\n") + is_unended


def end_of_match(pattern: re.Pattern[str], text: str, offset: int) -> int:
    """Where a match that starts at this offset ends. The offset itself, if there is none."""
    found = pattern.match(text, offset)
    return found.end() if found else offset


def trim(text: str) -> str:
    """The text without blank lines at either end. Unless it is empty, it has a final line end."""
    text = text[end_of_match(_LEADING_BLANK_LINES, text, 0) :].rstrip()
    return f"{text}\n" if text else ""


class Parts(NamedTuple):
    """A document's front matter and body, and the line on which each starts, from 1."""

    header: str | None
    header_line: int
    body: str
    body_line: int


def split_front_matter(text: str) -> Parts:
    """Separates front matter from body. The header is None if there is none, or if it is never closed."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return Parts(None, 1, text, 1)
    header_line = text.count("\n", 0, match.start("header")) + 1
    body_start = match.end()
    body_line = text.count("\n", 0, body_start) + 1
    return Parts(match["header"], header_line, text[body_start:], body_line)


class Edit(NamedTuple):
    """A new text for what stands between two offsets."""

    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits made. An edit that overlaps an earlier one is dropped."""
    pieces = []
    position = 0
    for edit in sorted(edits, key=attrgetter("start", "end")):
        if edit.start >= position:
            pieces.append(text[position : edit.start])
            pieces.append(edit.text)
            position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def conflict_sides(text: str) -> list[str]:
    """The text as each of two merged branches has it; the text alone if it has no conflict markers."""
    if "<<<<<<<" not in text:
        return [text]
    return [re.sub(_CONFLICT, side, text) for side in (r"\1", r"\2")]


def with_paragraph(text: str, paragraph: str) -> str:
    """A text with any line ends, and a paragraph after it that has the same."""
    if text:
        paragraph = ("\n" if text.endswith("\n") else "\n\n") + paragraph
    if "\r\n" in text:
        paragraph = paragraph.replace("\n", "\r\n")
    return text + paragraph
