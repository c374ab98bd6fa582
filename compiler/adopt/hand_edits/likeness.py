"""How far an edited text still resembles the text that it was."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from instructc.compiler.adopt.hand_edits.diffing import places_by_line

_MIN_LIKENESS = 0.5
_MIN_SHARE_KEPT = 0.4
_MAX_LINES_WITH_WORD = 20
"""A word in more lines than this does not help to find one."""


class Match(NamedTuple):
    place: int
    likeness: float


def comparable(line: str) -> str:
    """A line without what depends on where it stands: a heading's level and the targets of links."""
    return re.sub(r"\]\([^()]*\)", "]", re.sub(r"^#+ ", "# ", line.rstrip()))


def _words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", comparable(text).lower()))


def resembles(old: str, new: str) -> bool:
    """Whether the new text has enough of the old one's words that it may be an edit of it."""
    words = _words_of(old)
    return len(words & _words_of(new)) >= _MIN_SHARE_KEPT * max(1, len(words))


def match_lines(old: Mapping[int, str], new: Mapping[int, str]) -> dict[int, Match]:
    """For each old line, the new one that can only be it, in any order. Both are given by their places."""
    old_places, new_places = places_by_line(old, old), places_by_line(new, new)
    matches = {}
    for line, places in old_places.items():
        if len(places) == 1 and len(new_places.get(line, ())) == 1:
            matches[places[0]] = Match(new_places[line][0], 1.0)
    gone = {place: _words_of(line) for place, line in old.items() if line not in new_places}
    added = {place: _words_of(line) for place, line in new.items() if line not in old_places}
    origins = _nearest(added, gone)
    for place, match in _nearest(gone, added).items():
        if match.place in origins and origins[match.place].place == place:
            matches[place] = match
    return matches


def _nearest(lines: Mapping[int, frozenset[str]], others: Mapping[int, frozenset[str]]) -> dict[int, Match]:
    """For each line, the other that shares most of its words, unless there is a tie."""
    holders = defaultdict(list)
    for place, words in others.items():
        for word in words:
            holders[word].append(place)
    nearest = {}
    for place, words in lines.items():
        candidates: set[int] = set()
        for word in words:
            if len(holders[word]) <= _MAX_LINES_WITH_WORD:
                candidates.update(holders[word])
        matches = [Match(other, _likeness(words, others[other])) for other in candidates]
        most = max((match.likeness for match in matches), default=0)
        best = [match for match in matches if match.likeness == most]
        if most > _MIN_LIKENESS and len(best) == 1:
            nearest[place] = best[0]
    return nearest


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
