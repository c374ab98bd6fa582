"""Text that stands twice at launch, where the second copy adds nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.edit.sections import text_key
from instructc.compiler.slim.sections import LaunchSection, can_be_cut
from instructc.compiler.source.lines import words_of
from instructc.schemas.repo import paths

_NEGATIVE_HEADING = re.compile(r"(?i)\b(don'?ts?|not|never|avoid|bad|wrong|anti-?patterns?|mistakes)\b")
_BULLET = re.compile(r"[-*+] ")
_FEWEST_WORDS = 4
_FEWEST_WORDS_ANYWHERE = 8
"""A shorter statement takes its meaning from its heading."""


class Repeat(NamedTuple):
    """Lines of a section that another section has too."""

    section: LaunchSection
    original: LaunchSection
    lines: Sequence[int]


def find_repeats(sections: Sequence[LaunchSection]) -> Iterator[Repeat]:
    """The repeats, at most one a section. The copy that stays is pinned, has more readers, or comes first."""
    bodies: dict[str, LaunchSection] = {}
    statements: dict[str, LaunchSection] = {}
    openings = {section: _openings(section) for section in sections}
    times = Counter(opening for own in openings.values() for opening in own)
    suspects = (section for section in sections if any(times[opening] > 1 for opening in openings[section]))
    for section in sorted(suspects, key=lambda each: (not each.pinned_by, -len(each.readers))):
        if section.has_imports or not can_be_cut(section.document):
            continue
        original = bodies.setdefault(_wording(section, section.body.text), section)
        repeat = None
        if _may_stand_for(original, section):
            repeat = _whole(section, original)
        repeat = repeat or _in_part(section, statements)
        if repeat:
            yield repeat


def _openings(section: LaunchSection) -> set[str]:
    """How its lines start. A section that shares none with another need not be parsed."""
    return {" ".join(line.lstrip("-*+ ").split()[:_FEWEST_WORDS]) for line in section.lines.values()} - {""}


def _may_stand_for(original: LaunchSection, section: LaunchSection) -> bool:
    if original is section or section.pinned_by or not section.readers <= original.readers:
        return False
    return bool(_NEGATIVE_HEADING.search(original.title)) == bool(_NEGATIVE_HEADING.search(section.title))


def _whole(section: LaunchSection, original: LaunchSection) -> Repeat | None:
    if len(section.body.text.split()) < _FEWEST_WORDS or section.children:
        return None
    may_vanish = not section.is_referred_to and (section.is_document or _has_company(section))
    if may_vanish and (section.heading is None or _have_same_headings(section, original)):
        return Repeat(section, original, list(section.lines))
    return None


def _has_company(section: LaunchSection) -> bool:
    """Whether its document keeps some text, or may go, without it."""
    top = next(each for each in section.ancestors() if each.is_document)
    return bool(top.lines) or section.can_leave


def _have_same_headings(one: LaunchSection, other: LaunchSection) -> bool:
    """Whether their titles agree, and neither stands under a subject of its own."""
    if one.title.casefold() != other.title.casefold():
        return False
    above = [
        [each.title for each in section.ancestors() if each.heading and each.heading.level > 1]
        for section in (one, other)
    ]
    return above[0] == above[1] or not above[1]


def _in_part(section: LaunchSection, statements: dict[str, LaunchSection]) -> Repeat | None:
    """The statements that one earlier section has too. Adds the others to `statements`."""
    own = list(_statements(section))
    repeated: dict[LaunchSection, list[int]] = {}
    for lines in own:
        text = "".join(section.lines[number] for number in lines)
        original = statements.setdefault(_wording(section, _BULLET.sub("", text, count=1)), section)
        words = len(words_of(text).split())
        is_telling = words >= _FEWEST_WORDS_ANYWHERE or (
            words >= _FEWEST_WORDS and _have_same_headings(section, original)
        )
        if is_telling and _may_stand_for(original, section):
            repeated.setdefault(original, []).extend(lines)
    if not repeated:
        return None
    original = max(repeated, key=lambda each: len(repeated[each]))
    dropped = set(repeated[original])
    start = section.heading.end_line if section.heading else 0
    if not any(
        line.strip() for number, line in section.lines.items() if number >= start and number not in dropped
    ):
        return _whole(section, original)
    return Repeat(section, original, _with_spare_blanks(section, dropped))


def _statements(section: LaunchSection) -> Iterator[list[int]]:
    """The lines of each paragraph and bullet that is whole without its neighbours."""
    body = section.body
    first = section.heading.end_line if section.heading else min(section.lines, default=0)
    is_introduced = False
    for block in body.blocks:
        text = "".join(body.lines[block.line : block.end_line])
        introduces = text.rstrip("*_ \n").endswith((":", "\uff1a")) or bool(
            re.fullmatch(r"\*\*.*\*\*\s*", text)
        )
        if block.kind in ("paragraph", "bullet_list") and not is_introduced and not introduces:
            starts = [line for line in body.breaks if block.line <= line < block.end_line]
            for start, end in pairwise([*starts, block.end_line]):
                yield [first + line for line in range(start, end) if body.lines[line].strip()]
        is_introduced = introduces


def _with_spare_blanks(section: LaunchSection, dropped: set[int]) -> list[int]:
    """The lines, and the blank ones that would then follow another."""
    lines = []
    follows_blank, follows_dropped = True, False
    for number, line in section.lines.items():
        if number in dropped or (follows_dropped and follows_blank and not line.strip()):
            lines.append(number)
            follows_dropped = True
        else:
            follows_blank, follows_dropped = not line.strip(), False
    return lines


def _wording(section: LaunchSection, text: str) -> str:
    """What two copies have in common. A link means the same only from the same folder."""
    folder = paths.parent(section.document.path) if "](" in text else ""
    return f"{folder}\n{text_key(text)}"
