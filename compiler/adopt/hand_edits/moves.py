"""Finds where each passage of the edited outputs stands now, in its own file or in another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from instructc.compiler.adopt.hand_edits.changes import Attributed, attribute, is_heading_of_next
from instructc.compiler.adopt.hand_edits.diffing import longest_rising
from instructc.compiler.adopt.hand_edits.likeness import Match, comparable, match_lines
from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown

_MIN_SHARE = 0.5
"""Without its heading, a passage is known by this share of its text."""


@dataclass(eq=False)
class BuiltPassage:
    """Blocks that move as one: a body with the heading that we gave it, or any other block alone."""

    path: str
    blocks: list[Block]
    lines: list[str] = field(default_factory=list)
    """Those that are not blank, made comparable."""

    @property
    def last(self) -> Block:
        return self.blocks[-1]


class PassagePlace(NamedTuple):
    line: int
    is_start: bool
    """Whether the passage starts on this line. Else it is one of its later lines."""


class EditedOutput:
    """An output's blocks as they were built, and what a person made of them, both without front matter."""

    def __init__(self, path: str, blocks: Sequence[Block], text: str) -> None:
        self.path = path
        self.passages = _passages(path, blocks)
        self.places: dict[BuiltPassage, PassagePlace] = {}
        """Of the passages that were recognised here, also those from other outputs."""
        self.departed: set[BuiltPassage] = set()
        markdown = Markdown(text)
        self._lines = markdown.lines
        self._headings = {heading.line for heading in markdown.headings}
        self._unclaimed = {at: comparable(line) for at, line in enumerate(self._lines) if line.strip()}
        self._stock_lines = {line for line, count in Counter(self._unclaimed.values()).items() if count > 1}
        """Those that stand in several places, and so tell no passage from another."""
        self.locate(self.passages)
        for passage in self.passages:
            self._claim_repeated(passage)

    def locate(self, passages: Sequence[BuiltPassage]) -> None:
        """Looks for the passages among the lines that no other has claimed."""
        old = []
        for passage in passages:
            old += [(passage, offset) for offset in range(len(passage.lines))]
        lines = {at: passage.lines[offset] for at, (passage, offset) in enumerate(old)}
        matches = sorted(match_lines(lines, self._unclaimed).items(), key=lambda item: item[1].place)
        runs: dict[BuiltPassage, list[dict[int, Match]]] = defaultdict(list)
        for passage, run in groupby(matches, key=lambda item: old[item[0]][0]):
            runs[passage].append({old[at][1]: match for at, match in run})
        for _, match in matches:
            del self._unclaimed[match.place]
        for passage, its_runs in runs.items():
            place = self._place_of(passage, its_runs)
            if place:
                self.places[passage] = place

    def _claim_repeated(self, passage: BuiltPassage) -> None:
        """Claims a passage's stock lines: they match nowhere, but are no text from another output."""
        if passage not in self.places:
            return
        own, at = set(passage.lines), self.places[passage].line
        for line in range(at, at + passage.last.text.count("\n")):
            if self._unclaimed.get(line) in own:
                del self._unclaimed[line]

    def _place_of(self, passage: BuiltPassage, runs: Sequence[dict[int, Match]]) -> PassagePlace | None:
        """Where a passage stands now, if it can be recognised.

        A run is the matches that stand together, by the offsets of their lines in the passage.
        """
        has_heading = passage.lines[0].startswith("# ")
        for run in runs:
            if has_heading and 0 in run and run[0].likeness == 1 and run[0].place in self._headings:
                return PassagePlace(run[0].place, is_start=True)
        run = max(runs, key=lambda run: sum(len(passage.lines[offset]) for offset in run))
        if self._share(passage, run) < _MIN_SHARE:
            return None
        offset, match = next(iter(run.items()))
        if offset == 0:
            return PassagePlace(match.place, is_start=True)
        if has_heading:
            count = sum(line.startswith("# ") for line in passage.lines[:offset])
            heading = self._heading_above(match.place, count)
            if heading is not None:
                return PassagePlace(heading, is_start=True)
        return PassagePlace(match.place, is_start=False)

    def _share(self, passage: BuiltPassage, run: dict[int, Match]) -> float:
        """How much of the passage a run accounts for. A changed heading and stock lines do not count."""
        found = whole = 0.0
        for offset, line in enumerate(passage.lines):
            is_title = offset == 0 and line.startswith("# ")
            if offset in run:
                found += len(line) * run[offset].likeness
            elif is_title or line in self._stock_lines:
                continue
            whole += len(line)
        return found / whole

    def _heading_above(self, line: int, count: int) -> int | None:
        """The farthest of so many headings above a line, short of any other passage's text."""
        found = None
        for at in reversed(range(line)):
            if count == 0 or (self._lines[at].strip() and at not in self._unclaimed):
                break
            if at in self._headings:
                found, count = at, count - 1
        return found

    def attributed(self) -> Iterator[tuple[str, Attributed]]:
        """All of the text in its order, each block with the output that it was built into."""
        start = 0
        passages: list[BuiltPassage] = []
        for passage in self._in_new_order():
            place = self.places.get(passage)
            if place and place.is_start:
                yield from self._attribute(passages, start, place.line)
                start, passages = place.line, []
            passages.append(passage)
        yield from self._attribute(passages, start, len(self._lines))

    def _attribute(
        self, passages: list[BuiltPassage], start: int, end: int
    ) -> Iterator[tuple[str, Attributed]]:
        blocks: list[Block] = []
        origins: dict[Block | None, str] = {None: self.path}
        for passage in passages:
            blocks += passage.blocks
            origins |= dict.fromkeys(passage.blocks, passage.path)
        is_at_start = bool(passages) and self.places.get(passages[0]) == PassagePlace(start, is_start=True)
        for each in attribute(blocks, "".join(self._lines[start:end]), is_at_start=is_at_start):
            yield origins[each.block], each

    def _in_new_order(self) -> list[BuiltPassage]:
        """The passages as they stand now.

        One that was not recognised follows the last that stayed in place, and a note follows its body.
        """
        lines = {passage: place.line for passage, place in self.places.items()}
        found = [(index, lines[passage]) for index, passage in enumerate(self.passages) if passage in lines]
        stayed = dict(longest_rising(found))
        last_stayed, previous = -1, None
        for index, passage in enumerate(self.passages):
            last_stayed = stayed.get(index, last_stayed)
            if passage not in lines and passage not in self.departed:
                lines[passage] = last_stayed
                if passage.last.role == "note" and previous and previous in lines:
                    lines[passage] = lines[previous]
            previous = passage
        return sorted(lines, key=lines.__getitem__)


def follow_moves(outputs: Sequence[EditedOutput]) -> None:
    """Looks for each document that is missing from its output in the outputs that did not hold it."""
    missing: dict[str, list[BuiltPassage]] = defaultdict(list)
    for output in outputs:
        lost = [passage for passage in output.passages if passage not in output.places]
        ids = {passage.last.id for passage in lost if passage.last.role == "body"}
        for passage in lost:
            if passage.last.id in ids:
                missing[passage.last.id].append(passage)
    by_path = {output.path: output for output in outputs}
    for output in outputs:
        held = {passage.last.id for passage in output.passages if passage.last.role == "body"}
        wanted = []
        for id, copies in missing.items():
            if id not in held:
                wanted += [passage for passage in copies if passage.path == copies[0].path]
        output.locate(wanted)
        for passage in wanted:
            if passage in output.places:
                for copy in missing[passage.last.id]:
                    if copy.last.role == passage.last.role:
                        by_path[copy.path].departed.add(copy)


def _passages(path: str, blocks: Sequence[Block]) -> list[BuiltPassage]:
    passages: list[BuiltPassage] = []
    for index, block in enumerate(blocks):
        if not is_heading_of_next(blocks, index - 1):
            passages.append(BuiltPassage(path, []))
        passages[-1].blocks.append(block)
        passages[-1].lines += map(comparable, solid_lines(block.text))
    return passages
