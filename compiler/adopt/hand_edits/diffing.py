"""A diff of lines that stays near linear where lines repeat, as `difflib` does not."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

Pair = tuple[int, int]
"""The place of an old line, and of the new line that equals it."""


class Hunk(NamedTuple):
    """Old lines, and the new ones that stand in their place. One of the two may be empty."""

    old: range
    new: range


def matching_lines(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """The lines that stayed, in order, by patience diff: the rarest lines split the rest."""
    pairs: list[Pair] = []
    waiting = [Hunk(range(len(old)), range(len(new)))]
    while waiting:
        hunk = waiting.pop()
        found = _anchors(old, new, hunk)
        if found:
            pairs += found
            waiting += _between(found, hunk)
    return sorted(pairs)


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """The stretches that differ."""
    return _between(matching_lines(old, new), Hunk(range(len(old)), range(len(new))))


def longest_rising(pairs: Sequence[Pair]) -> list[Pair]:
    """The most pairs that can be kept so that their second numbers rise."""
    ends: list[int] = []
    lengths = []
    for _, number in pairs:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        lengths.append(length)
    kept: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(kept) - 1:
            kept.append(pair)
    return kept[::-1]


def _between(pairs: Iterable[Pair], whole: Hunk) -> Iterator[Hunk]:
    old_start, new_start = whole.old.start, whole.new.start
    for old_stop, new_stop in [*pairs, (whole.old.stop, whole.new.stop)]:
        if old_start < old_stop or new_start < new_stop:
            yield Hunk(range(old_start, old_stop), range(new_start, new_stop))
        old_start, new_start = old_stop + 1, new_stop + 1


def _anchors(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> list[Pair]:
    """Some lines of the hunk that stayed; none only if its sides share no line."""
    old_places, new_places = places_by_line(old, hunk.old), places_by_line(new, hunk.new)
    shared = [line for line in old_places if line in new_places]
    if not shared:
        return []
    as_frequent = [line for line in shared if len(old_places[line]) == len(new_places[line])]
    unique = [line for line in as_frequent if len(old_places[line]) == 1]
    if not unique and (ends := _common_ends(old, new, hunk)):
        return ends
    pairs: list[Pair] = []
    for line in unique or as_frequent or shared:
        pairs += zip(old_places[line], new_places[line], strict=False)
    return longest_rising(sorted(pairs))


def places_by_line(lines: Sequence[str] | Mapping[int, str], among: Iterable[int]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place in among:
        places[lines[place]].append(place)
    return places


def _common_ends(old: Sequence[str], new: Sequence[str], hunk: Hunk) -> list[Pair]:
    def equal_start(old_places: range, new_places: range) -> list[Pair]:
        pairs = zip(old_places, new_places, strict=False)
        return list(takewhile(lambda pair: old[pair[0]] == new[pair[1]], pairs))

    head = equal_start(hunk.old, hunk.new)
    tail = equal_start(hunk.old[len(head) :][::-1], hunk.new[len(head) :][::-1])
    return head + tail[::-1]
