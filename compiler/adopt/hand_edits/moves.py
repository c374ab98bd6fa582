"""Finds where each passage of the edited outputs stands now, in its own file or in another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from instructc.compiler.adopt.hand_edits.changes import Attributed, attribute, is_heading_of_next
from instructc.compiler.adopt.hand_edits.likeness import ALIKE, comparable, likeness, words_in
from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown


@dataclass(eq=False)
class Passage:
    """Blocks that move as one: a body with the heading that we gave it, or any other block alone."""

    path: str
    place: int
    """Where it started when it was built. Places count the lines that are not blank."""
    blocks: list[Block] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Those that are not blank, made comparable."""

    @property
    def last(self) -> Block:
        return self.blocks[-1]


class EditedOutput:
    """An output's blocks as they were built, and what a person made of them, both without front matter."""

    def __init__(self, path: str, blocks: Sequence[Block], text: str) -> None:
        self.path = path
        self.passages = _passages(path, blocks)
        self.body_ids = [each.last.id for each in self.passages if each.last.role == "body"]
        self.starts: dict[Passage, int] = {}
        """Of the passages that were recognised here, also those from other outputs."""
        self.departed: set[Passage] = set()
        self._text = Markdown(text)
        self._numbers = [number for number, line in enumerate(self._text.lines) if line.strip()]
        self._lines = [comparable(self._text.lines[number]) for number in self._numbers]
        self.locate(self.passages)

    def locate(self, passages: Sequence[Passage]) -> None:
        """Recognises each passage by its first line. One with a heading is else known by its words."""
        built = Counter(line for each in {*self.passages, *passages} for line in each.lines)
        present = Counter(self._lines)
        unique = {line: at for at, line in enumerate(self._lines) if built[line] == present[line] == 1}
        for passage in passages:
            first = passage.lines[0]
            if first in unique:
                text = self._lines[unique[first] : unique[first] + len(passage.lines)]
                if first.startswith("# ") or likeness(words_in(*passage.lines), words_in(*text)) > ALIKE:
                    self.starts[passage] = unique[first]
        sections = self._unclaimed_sections()
        pairs: list[tuple[float, int, Passage]] = []
        for passage in passages:
            if passage not in self.starts and passage.lines[0].startswith("# "):
                # An unchanged line tells where to look, which saves comparing every pair.
                likely = {unique[line] - at for at, line in enumerate(passage.lines) if line in unique}
                words = words_in(*passage.lines)
                pairs += (
                    (likeness(words, sections[at]), at, passage)
                    for at in sections.keys() & likely or sections
                )
        pairs.sort(key=lambda pair: (-pair[0], abs(pair[1] - pair[2].place)))
        for share, at, passage in pairs:
            if share > ALIKE and at in sections and passage not in self.starts:
                self.starts[passage] = at
                del sections[at]

    def _unclaimed_sections(self) -> dict[int, set[str]]:
        """By its start, the words of each section that is not known to be a passage or a part of one."""
        claimed = set(self.starts.values())
        inner = {line for each in (*self.passages, *self.starts) for line in each.lines[1:]}
        headings = {heading.line for heading in self._text.headings}
        free = {
            at for at, line in enumerate(self._lines) if self._numbers[at] in headings and line not in inner
        }
        bounds = pairwise([*sorted(free | claimed), len(self._lines)])
        return {start: words_in(*self._lines[start:end]) for start, end in bounds if start not in claimed}

    def attributed(self) -> Iterator[tuple[str, Attributed]]:
        """All of the text in its order, each block with the output that it was built into."""
        groups: dict[int, list[Passage]] = {-1: [], **{at: [each] for each, at in self.starts.items()}}
        start = -1
        for passage in self.passages:  # One that was not recognised is sought after the one before it.
            start = self.starts.get(passage, start)
            if passage not in self.starts and passage not in self.departed:
                groups[start].append(passage)
        offsets = {at: self._text.offsets[number] for at, number in enumerate(self._numbers)}
        for start, end in pairwise([*sorted(groups), len(self._lines)]):
            blocks = [block for each in groups[start] for block in each.blocks]
            origins = {block: each.path for each in groups[start] for block in each.blocks}
            text = self._text.text[offsets.get(start) : offsets.get(end)]
            for each in attribute(blocks, text, is_at_start=start >= 0):
                yield origins[each.block] if each.block else self.path, each


def follow_moves(outputs: Sequence[EditedOutput]) -> None:
    """Looks for each document that is missing from its output in the outputs that did not hold it."""
    missing: dict[str, list[Passage]] = defaultdict(list)
    for output in outputs:
        lost = [passage for passage in output.passages if passage not in output.starts]
        ids = {passage.last.id for passage in lost if passage.last.role == "body"}
        for passage in lost:
            if passage.last.id in ids:
                missing[passage.last.id].append(passage)
    by_path = {output.path: output for output in outputs}
    for output in outputs if missing else ():
        foreign = [copies for id, copies in missing.items() if id not in output.body_ids]
        wanted = [passage for copies in foreign for passage in copies if passage.path == copies[0].path]
        output.locate(wanted)
        for passage in output.starts.keys() & wanted:
            for copy in missing[passage.last.id]:
                if copy.last.role == passage.last.role:
                    by_path[copy.path].departed.add(copy)


def _passages(path: str, blocks: Sequence[Block]) -> list[Passage]:
    passages: list[Passage] = []
    place = 0
    for index, block in enumerate(blocks):
        if not is_heading_of_next(blocks, index - 1):
            passages.append(Passage(path, place))
        passages[-1].blocks.append(block)
        passages[-1].lines += map(comparable, solid_lines(block.text))
        place += len(solid_lines(block.text))
    return [each for each in passages if each.lines]
