"""Finds the lock's blocks in a file that may have been edited."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from instructc.compiler.workspace.ownership.lock import Mark, Record
from instructc.schemas.syntax.text import split_lines


class Stretch(NamedTuple):
    """A run of a file's text: one block as it was built, or what a person wrote between such blocks."""

    marks: Record
    """One, if the text is as generated. Else those that this text stands in place of, if any."""
    text: str


class BlockFinder:
    """Finds blocks in a text by their marks. Places count the lines that are not blank."""

    def __init__(self, text: str) -> None:
        self._lines = split_lines(text)
        self._numbers = [number for number, line in enumerate(self._lines) if line.strip()]
        self._solid = [self._lines[number].rstrip() for number in self._numbers]
        self._places_by_size: dict[tuple[int, int], dict[str, list[int]]] = {}
        self.end = len(self._solid)

    def between(self, start: int, end: int) -> str:
        if end <= start:
            return ""
        return "".join(self._lines[self._numbers[start] : self._numbers[end - 1] + 1])

    def place_of(self, mark: Mark, start: int = 0) -> int | None:
        if mark.hash_of(self._solid[start : start + mark.lines]) == mark.hash:
            return start
        places = self._places(mark).get(mark.hash, [])
        index = bisect_left(places, start)
        return places[index] if index < len(places) else None

    def _places(self, mark: Mark) -> dict[str, list[int]]:
        """Where each run of as many lines starts, by its hash."""
        size = mark.lines, len(mark.hash)
        if size not in self._places_by_size:
            places = self._places_by_size[size] = defaultdict(list)
            for at in range(self.end - mark.lines + 1):
                places[mark.hash_of(self._solid[at : at + mark.lines])].append(at)
        return self._places_by_size[size]


def align(record: Record, text: str) -> list[Stretch]:
    """Divides a text, which has neither banner nor markers, into stretches. Only blank lines are lost."""
    finder = BlockFinder(text)
    stretches: list[Stretch] = []
    missing: list[Mark] = []
    done = 0
    for mark in record:
        at = finder.place_of(mark, done)
        if at is None:
            missing.append(mark)
            continue
        if missing or at > done:
            stretches.append(Stretch(tuple(missing), finder.between(done, at)))
        stretches.append(Stretch((mark,), finder.between(at, at + mark.lines)))
        missing, done = [], at + mark.lines
    if missing or done < finder.end:
        stretches.append(Stretch(tuple(missing), finder.between(done, finder.end)))
    return stretches
