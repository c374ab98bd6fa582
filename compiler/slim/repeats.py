"""Text that stands twice at launch, where the second copy adds nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.edit.sections import text_key
from instructc.compiler.slim.sections import LaunchSection, can_be_cut
from instructc.compiler.source.lines import words_of
from instructc.schemas.repo import paths

_NEGATIVE_HEADING = re.compile(r"(?i)\b(don'?ts?|not|never|avoid|bad|wrong|anti-?patterns?|mistakes)\b")
_BULLET = re.compile(r"^[-*+] ")
_FEWEST_WORDS = 8
"""A shorter statement takes its meaning from its headings."""


class Repeat(NamedTuple):
    """Lines of a section that another section has too."""

    section: LaunchSection
    original: LaunchSection
    lines: Sequence[int]


def find_repeats(sections: Sequence[LaunchSection]) -> Iterator[Repeat]:
    """The repeats, at most one a section. The copy that stays is pinned, has more readers, or comes first."""
    first: dict[str, LaunchSection] = {}
    for section in sorted(sections, key=lambda each: (not each.pinned_by, -len(each.readers))):
        if section.has_imports or not can_be_cut(section.document) or not section.body.text.strip():
            continue
        original = first.setdefault(_key(section, section.body.text, with_headings=True), section)
        if _may_stand_for(original, section) and _may_vanish(section):
            yield Repeat(section, original, list(section.lines))
            continue
        repeated: dict[LaunchSection, list[int]] = defaultdict(list)
        for lines in _statements(section):
            text = _BULLET.sub("", "".join(section.lines[number] for number in lines))
            is_short = len(words_of(text).split()) < _FEWEST_WORDS
            original = first.setdefault(_key(section, text, with_headings=is_short), section)
            if _may_stand_for(original, section):
                repeated[original] += lines
        if repeated:
            original = max(repeated, key=lambda each: len(repeated[each]))
            if len(repeated[original]) < sum(bool(line.strip()) for line in section.body.lines):
                yield Repeat(section, original, _with_spare_blanks(section, set(repeated[original])))


def _key(section: LaunchSection, text: str, *, with_headings: bool) -> str:
    """What two copies have in common. A link means the same only from the same folder."""
    folder = paths.parent(section.document.path) if "](" in text else ""
    above = (each for each in section.ancestors() if each.heading and each.heading.level > 1)
    titles = [each.title.casefold() for each in (section, *above) if each.heading and with_headings]
    return "\n".join([folder, *titles, text_key(text)])


def _may_stand_for(original: LaunchSection, section: LaunchSection) -> bool:
    if original is section or section.pinned_by or not section.readers <= original.readers:
        return False
    return bool(_NEGATIVE_HEADING.search(original.title)) == bool(_NEGATIVE_HEADING.search(section.title))


def _may_vanish(section: LaunchSection) -> bool:
    """Whether nothing needs it, and its document keeps some text, or may go, without it."""
    if section.children or section.is_referred_to:
        return False
    return bool(section.top.lines) or section.can_leave


def _statements(section: LaunchSection) -> Iterator[list[int]]:
    """The lines of each paragraph and bullet that is whole without its neighbours."""
    body = section.body
    first = section.heading.end_line if section.heading else min(section.lines, default=0)
    is_introduced = False
    for block in body.blocks:
        text = "".join(body.lines[block.line : block.end_line])
        is_label = bool(re.fullmatch(r"\*\*.*\*\*\s*", text))
        introduces = is_label or text.rstrip("*_ \n").endswith((":", "\uff1a"))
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
