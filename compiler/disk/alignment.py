"""Finds the lock's blocks in a file that may have been edited."""

from typing import NamedTuple

from instructc.compiler.disk.lock import Mark, Record, digest
from instructc.schemas.text import split_lines


class Stretch(NamedTuple):
    marks: Record
    """One, if the text is as generated. Else those that this text stands in place of, if any."""
    text: str
    is_edited: bool = False


def align(record: Record, text: str) -> list[Stretch]:
    """`text` has neither banner nor markers. Together the stretches are all of it, but for blank lines."""
    lines = split_lines(text)
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    solid = [lines[number].rstrip() for number in numbers]

    def between(start: int, end: int) -> str:
        return "".join(lines[numbers[start] : numbers[end - 1] + 1]) if end > start else ""

    def place_of(mark: Mark, start: int) -> int | None:
        places = range(start, len(solid) - mark.lines + 1)
        return next((at for at in places if digest(solid[at : at + mark.lines]) == mark.hash), None)

    stretches: list[Stretch] = []
    missing: list[Mark] = []
    done = 0
    for mark in record:
        at = place_of(mark, done)
        if at is None:
            missing.append(mark)
            continue
        if missing or at > done:
            stretches.append(Stretch(tuple(missing), between(done, at), is_edited=True))
        stretches.append(Stretch((mark,), between(at, at + mark.lines)))
        missing, done = [], at + mark.lines
    if missing or done < len(solid):
        stretches.append(Stretch(tuple(missing), between(done, len(solid)), is_edited=True))
    return stretches
