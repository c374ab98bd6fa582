"""Finds where each passage of the edited outputs stands now, and which of their lines belong to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_lines, trim

_MIN_SHARE_KEPT = 0.4
_ALIKE = 0.5
"""Above this `_likeness`, one text is taken for an edit of the other."""


class _Owner(NamedTuple):
    block: int
    is_new: bool
    """Whether the line is new text after that block, and no part of it."""


_BEFORE_ALL_BLOCKS = _Owner(-1, True)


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
        self._lines = [_comparable(self._text.lines[number]) for number in self._numbers]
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
                if first.startswith("# ") or _likeness(_words_in(*passage.lines), _words_in(*text)) > _ALIKE:
                    self.starts[passage] = unique[first]
        sections = self._unclaimed_sections()
        pairs: list[tuple[float, int, Passage]] = []
        for passage in passages:
            if passage not in self.starts and passage.lines[0].startswith("# "):
                # An unchanged line tells where to look, which saves comparing every pair.
                likely = {unique[line] - at for at, line in enumerate(passage.lines) if line in unique}
                words = _words_in(*passage.lines)
                for at in sections.keys() & likely or sections:
                    pairs.append((_likeness(words, sections[at]), at, passage))
        pairs.sort(key=lambda pair: (-pair[0], abs(pair[1] - pair[2].place)))
        for share, at, passage in pairs:
            if share > _ALIKE and at in sections and passage not in self.starts:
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
        return {start: _words_in(*self._lines[start:end]) for start, end in bounds if start not in claimed}

    def attributed(self) -> Iterator[tuple[str, Block | None, str]]:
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
            for block, share in _attribute(blocks, text, is_at_start=start >= 0):
                yield origins[block] if block else self.path, block, share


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
        if not _is_heading_of_next(blocks, index - 1):
            passages.append(Passage(path, place))
        passages[-1].blocks.append(block)
        passages[-1].lines += map(_comparable, solid_lines(block.text))
        place += len(solid_lines(block.text))
    return [each for each in passages if each.lines]


def _attribute(
    blocks: Sequence[Block], text: str, *, is_at_start: bool
) -> Iterator[tuple[Block | None, str]]:
    """Divides `text`, which a person made of the blocks, among them in their order. New text has no block.

    With `is_at_start`, its first line is known to be the first block's first.
    """
    lines = split_lines(text.removesuffix("\n") + "\n")
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    new = [_comparable(lines[number]) for number in numbers]
    if is_at_start:
        new[0] = _comparable(solid_lines(blocks[0].text)[0])
    headings = {heading.line: heading.level for heading in Markdown(text).headings}
    owners = _owners(blocks, new, [headings.get(number) for number in numbers])
    owned: dict[_Owner, list[str]] = defaultdict(list)
    for owner, (number, following) in zip(owners, pairwise([*numbers, len(lines)]), strict=True):
        owned[owner] += lines[number:following]
    yield from _new_sections("".join(owned[_BEFORE_ALL_BLOCKS]))
    for index, block in enumerate(blocks):
        yield block, trim("".join(owned[_Owner(index, False)]))
        yield from _new_sections("".join(owned[_Owner(index, True)]))


def _owners(blocks: Sequence[Block], new: Sequence[str], levels: Sequence[int | None]) -> Iterator[_Owner]:
    """The owner of each new line. `levels` has the level of each that is a heading."""
    old = [_comparable(line) for block in blocks for line in solid_lines(block.text)]
    block_of = [index for index, block in enumerate(blocks) for _ in solid_lines(block.text)]
    owner = _BEFORE_ALL_BLOCKS
    for _, old_start, old_end, start, end in SequenceMatcher(a=old, b=new).get_opcodes():
        if old_end - old_start == end - start:  # They are the same, or each was edited in its place.
            yield from (_Owner(block, False) for block in block_of[old_start:old_end])
            owner = _Owner(block_of[old_end - 1], False)
            continue
        openings = {block_of[at]: _words_in(old[at]) for at in reversed(range(old_start, old_end))}
        replaced = set(old[old_start:old_end])  # In a long text, the diff passes over lines that recur.
        last_kept = max((at for at in range(start, end) if new[at] in replaced), default=-1)
        for at in range(start, end):
            words = _words_in(new[at])
            later = {block: _likeness(words, each) for block, each in openings.items() if block > owner.block}
            if max(later.values(), default=0) > _ALIKE:
                owner = _Owner(max(sorted(later), key=later.__getitem__), False)
            elif at == start and replaced:
                owner = _Owner(block_of[old_start], False)
            elif not owner.is_new and _is_heading_of_next(blocks, owner.block):
                owner = _Owner(owner.block + 1, False)
            elif not owner.is_new:
                is_inside = at <= last_kept or owner.block in block_of[old_end : old_end + 1]
                owner = _Owner(owner.block, _starts_document(blocks[owner.block], levels[at], is_inside))
            yield owner


def _is_heading_of_next(blocks: Sequence[Block], index: int) -> bool:
    """Whether a block is the heading that we gave the body after it."""
    if not 0 <= index < len(blocks) - 1:
        return False
    note, body = blocks[index], blocks[index + 1]
    return note.role == "note" and body.role == "body" and note.id == body.id and note.text.startswith("#")


def _new_sections(text: str) -> Iterator[tuple[None, str]]:
    new = Markdown(text)
    top = max(2, min((heading.level for heading in new.headings), default=0))
    starts = sorted({0, *(new.offsets[heading.line] for heading in new.headings if heading.level <= top)})
    sections = (trim(text[start:end]) for start, end in pairwise([*starts, len(text)]))
    return ((None, section) for section in sections if section)


def _starts_document(block: Block, level: int | None, is_inside: bool) -> bool:
    """Whether a new line after a block begins new text. `level` is its level, if it is a heading."""
    if block.role != "body":
        return True
    if level is None or is_inside:
        return False
    own_level = len(block.text) - len(block.text.lstrip("#"))
    return level <= max(2, own_level)


def _comparable(line: str) -> str:
    """A line without what depends on where it stands: a heading's level and the targets of links."""
    return re.sub(r"\]\([^()]*\)", "]", re.sub(r"^#+ ", "# ", line.rstrip()))


def _words_in(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", _comparable(" ".join(texts)).lower()))


def _likeness(one: set[str], other: set[str]) -> float:
    """The share of their words that two texts have in common, from 0 to 1."""
    return 2 * len(one & other) / max(1, len(one) + len(other))


def resembles(old: str, new: str) -> bool:
    """Whether the new text has enough of the old one's words that it may be a rewrite of it."""
    words = _words_in(old)
    return len(words & _words_in(new)) >= _MIN_SHARE_KEPT * max(1, len(words))
