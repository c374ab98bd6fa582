"""Other tools' marker blocks inside our outputs, which stay where they are."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from instructc.compiler.workspace.ownership.lock import Mark, Record, record_of, solid_lines
from instructc.schemas.output import ANY_BANNER, MarkdownOutput
from instructc.schemas.syntax.markdown import Markdown

_COMMENT = r"\s*<!--(.{1,200}?)-->\s*$"
_OPENS = r"(?i)(?<![a-z])(begin|start)(?![a-z])"
_CLOSES = r"(?i)(?<![a-z])end(?![a-z])|^\s*/"
_TAG = r"\s*<(?P<slash>/?)(?P<name>[\w-]+)(?: [^<>]*)?>\s*$"
_TAGS_OF_TOOLS = ("laravel-boost-guidelines", "claude-mem-context", "skills_system")
"""Those of Laravel Boost, claude-mem and OpenSkills. Only the name tells one from a person's tag."""


class Marker(NamedTuple):
    """Another tool's block, from its opening comment or tag to its closing one."""

    text: str
    after: int
    """How many solid lines of ours stand before it."""


class SplitOutput(NamedTuple):
    """The text of an output on disk, split into ours and other tools'."""

    own: str
    """Without the banner and the markers."""
    markers: list[Marker]
    has_banner: bool


def without_banner(text: str) -> SplitOutput:
    text, banners = ANY_BANNER.subn("", text, 1)
    return SplitOutput(text, [], bool(banners))


def part(text: str, ours: Container[str] = ()) -> SplitOutput:
    """Takes the banner and the marker blocks out of a text.

    A block whose first line is among `ours` came from the source, and is no other tool's.
    """
    whole = without_banner(text)
    if not any(sign in whole.own for sign in ("<!--", *_TAGS_OF_TOOLS)):
        return whole
    markdown = Markdown(whole.own)
    own, markers, done = "", [], 0
    for start, end in _ranges(markdown):
        if markdown.lines[start].rstrip() not in ours:
            own += "".join(markdown.lines[done:start])
            if not own.endswith("\n\n"):
                own += "\n"
            markers.append(Marker("".join(markdown.lines[start:end]).rstrip() + "\n", len(solid_lines(own))))
            done = end
    return SplitOutput(own + "".join(markdown.lines[done:]), markers, whole.has_banner)


def _ranges(markdown: Markdown) -> list[tuple[int, int]]:
    """The first line of each outermost marker block, and the line after its last. Ours is none."""
    ranges: list[tuple[int, int]] = []
    opened: dict[str, int] = {}
    for number, line in enumerate(markdown.lines):
        name, opens, closes = _delimiter(line)
        if name in ("", "instructc") or number in markdown.code_lines:
            continue
        if closes and name in opened:
            start = opened.pop(name)
            ranges = [*(each for each in ranges if each[1] <= start), (start, number + 1)]
            opened = {other: line for other, line in opened.items() if line < start}
        elif opens:
            opened.setdefault(name, number)
    return ranges


def _delimiter(line: str) -> tuple[str, bool, bool]:
    """The name of the block that a line may delimit, if any, and whether it can open and can close it."""
    comment = re.match(_COMMENT, line)
    if comment:  # The name is its first word that is not `begin`, `start` or `end`.
        words = comment[1]
        names = re.findall(r"[a-z0-9]+", re.sub(_CLOSES, " ", re.sub(_OPENS, " ", words)).lower())
        return names[0] if names else "", bool(re.search(_OPENS, words)), bool(re.search(_CLOSES, words))
    tag = re.match(_TAG, line)
    if tag and tag["name"] in _TAGS_OF_TOOLS:
        return tag["name"], not tag["slash"], bool(tag["slash"])
    return "", False, False


def restore(output: MarkdownOutput, markers: Sequence[Marker], old: Record) -> str:
    """The output with each marker after the block that it followed; else at the end."""
    if not markers:
        return output.text
    new = record_of(output)
    header_lines = len(solid_lines(output.blocks[0].text)) if output.text.startswith("---\n") else 0
    moved = [Marker(marker.text, max(_new_place(marker, old, new), header_lines)) for marker in markers]
    return insert(output.text, moved)


def _new_place(marker: Marker, old: Record, new: Record) -> int:
    """How many solid lines of the new text stand before a marker of the old."""
    if not marker.after:
        return 0
    total = sum(mark.lines for mark in new)
    if marker.after >= sum(mark.lines for mark in old):
        return total
    followed = next(mark for mark, end in _with_ends(old) if end >= marker.after)
    if not followed.id:
        return marker.after
    new_ends = {(mark.role, mark.id): end for mark, end in _with_ends(new)}
    return new_ends.get((followed.role, followed.id), total)


def _with_ends(record: Record) -> Iterator[tuple[Mark, int]]:
    """Each mark, and the count of solid lines up to its end."""
    return zip(record, accumulate(mark.lines for mark in record), strict=True)


def insert(text: str, markers: Sequence[Marker]) -> str:
    """Puts each marker between two Markdown blocks, after the banner and its count of solid lines."""
    markdown = Markdown(text)
    found = ANY_BANNER.search(text)
    banner = markdown.line_of(found.start()) if found else -1
    is_solid = [bool(line.strip()) and number != banner for number, line in enumerate(markdown.lines)]
    solid_before = [0, *accumulate(is_solid)]
    starts = [block.line for block in markdown.blocks if block.line > banner]
    lines = list(markdown.lines)
    for marker in sorted(markers, key=lambda marker: marker.after)[::-1]:
        at = next((line for line in starts if solid_before[line] >= marker.after), None)
        if at is None:
            lines.insert(len(markdown.lines), f"\n{marker.text}")
        else:
            lines[at] = f"{marker.text}\n{lines[at]}"
    return "".join(lines)
