"""Which lines of an edited output belong to which of its blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.adopt.hand_edits.diffing import hunks, longest_rising
from instructc.compiler.adopt.hand_edits.likeness import comparable, match_lines
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_lines, trim


class Attributed(NamedTuple):
    """A block with its text now; or, without a block, text that is new."""

    block: Block | None
    text: str


class _BuiltLine(NamedTuple):
    block: int
    text: str


class _Owner(NamedTuple):
    block: int
    is_new: bool
    """Whether the line is new text after that block, and no part of it."""


_BEFORE_ALL_BLOCKS = _Owner(-1, True)


def attribute(blocks: Sequence[Block], text: str, *, is_at_start: bool) -> Iterator[Attributed]:
    """Divides `text`, which a person made of the blocks, among them in their order.

    With `is_at_start`, its first line is known to be the first block's first.
    """
    old: list[_BuiltLine] = []
    for index, block in enumerate(blocks):
        old += [_BuiltLine(index, comparable(line)) for line in split_lines(block.text) if line.strip()]
    lines = split_lines(text.removesuffix("\n") + "\n")
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    new = [comparable(lines[number]) for number in numbers]
    if is_at_start:
        new[0] = old[0].text
    levels = {heading.line: heading.level for heading in Markdown(text).headings}
    owners: list[_Owner] = []
    done = 0
    for hunk in hunks([line.text for line in old], new):
        owners += [_Owner(line.block, False) for line in old[done : hunk.old.start]]
        done = hunk.old.stop
        paired = _paired([old[at].text for at in hunk.old], [new[at] for at in hunk.new])
        owner = owners[-1] if owners else _BEFORE_ALL_BLOCKS
        for offset, at in enumerate(hunk.new):
            if offset in paired:
                owner = _Owner(old[hunk.old[paired[offset]]].block, False)
            elif not owner.is_new and is_heading_of_next(blocks, owner.block):
                owner = _Owner(owner.block + 1, False)
            elif not owner.is_new:
                is_inside = done < len(old) and old[done].block == owner.block
                is_new = _starts_document(blocks, owner.block, levels.get(numbers[at]), is_inside)
                owner = _Owner(owner.block, is_new)
            owners.append(owner)
    owners += [_Owner(line.block, False) for line in old[done:]]
    owned: dict[_Owner, list[str]] = defaultdict(list)
    for owner, (number, following) in zip(owners, pairwise([*numbers, len(lines)]), strict=True):
        owned[owner] += lines[number:following]
    yield from _new_sections("".join(owned[_BEFORE_ALL_BLOCKS]))
    for index, block in enumerate(blocks):
        yield Attributed(block, trim("".join(owned[_Owner(index, False)])))
        yield from _new_sections("".join(owned[_Owner(index, True)]))


def is_heading_of_next(blocks: Sequence[Block], index: int) -> bool:
    """Whether a block is the heading that we gave the body after it."""
    if not 0 <= index < len(blocks) - 1:
        return False
    note, body = blocks[index], blocks[index + 1]
    return note.role == "note" and body.role == "body" and note.id == body.id and note.text.startswith("#")


def _new_sections(text: str) -> Iterator[Attributed]:
    new = Markdown(text)
    top = max(2, min((heading.level for heading in new.headings), default=0))
    starts = sorted({0, *(new.offsets[heading.line] for heading in new.headings if heading.level <= top)})
    sections = (trim(text[start:end]) for start, end in pairwise([*starts, len(text)]))
    return (Attributed(None, section) for section in sections if section)


def _paired(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each new line that is an edit of an old one, that one's place."""
    if len(old) == len(new):
        return {place: place for place in range(len(old))}
    matches = match_lines(dict(enumerate(old)), dict(enumerate(new)))
    pairs = longest_rising(sorted((match.place, at) for at, match in matches.items()))
    return dict(pairs) or ({0: 0} if old and new else {})


def _starts_document(blocks: Sequence[Block], owner: int, level: int | None, is_inside: bool) -> bool:
    """Whether a new line after a block begins new text. `level` is its level, if it is a heading."""
    if blocks[owner].role != "body":
        return True
    if level is None or is_inside:
        return False
    text = blocks[owner].text
    own_level = len(text) - len(text.lstrip("#"))
    return level <= max(2, own_level)
