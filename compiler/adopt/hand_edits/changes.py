"""Which lines of an edited output belong to which of its blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from instructc.compiler.adopt.hand_edits.likeness import ALIKE, comparable, likeness, words_in
from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.output import Block
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_lines, trim


class Attributed(NamedTuple):
    """A block with its text now; or, without a block, text that is new."""

    block: Block | None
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
    lines = split_lines(text.removesuffix("\n") + "\n")
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    new = [comparable(lines[number]) for number in numbers]
    if is_at_start:
        new[0] = comparable(solid_lines(blocks[0].text)[0])
    headings = {heading.line: heading.level for heading in Markdown(text).headings}
    owners = _owners(blocks, new, [headings.get(number) for number in numbers])
    owned: dict[_Owner, list[str]] = defaultdict(list)
    for owner, (number, following) in zip(owners, pairwise([*numbers, len(lines)]), strict=True):
        owned[owner] += lines[number:following]
    yield from _new_sections("".join(owned[_BEFORE_ALL_BLOCKS]))
    for index, block in enumerate(blocks):
        yield Attributed(block, trim("".join(owned[_Owner(index, False)])))
        yield from _new_sections("".join(owned[_Owner(index, True)]))


def _owners(blocks: Sequence[Block], new: Sequence[str], levels: Sequence[int | None]) -> Iterator[_Owner]:
    """The owner of each new line. `levels` has the level of each that is a heading."""
    old = [comparable(line) for block in blocks for line in solid_lines(block.text)]
    block_of = [index for index, block in enumerate(blocks) for _ in solid_lines(block.text)]
    owner = _BEFORE_ALL_BLOCKS
    for _, old_start, old_end, start, end in SequenceMatcher(a=old, b=new).get_opcodes():
        if old_end - old_start == end - start:  # They are the same, or each was edited in its place.
            yield from (_Owner(block, False) for block in block_of[old_start:old_end])
            owner = _Owner(block_of[old_end - 1], False)
            continue
        openings = {block_of[at]: words_in(old[at]) for at in reversed(range(old_start, old_end))}
        replaced = set(old[old_start:old_end])  # In a long text, the diff passes over lines that recur.
        last_kept = max((at for at in range(start, end) if new[at] in replaced), default=-1)
        for at in range(start, end):
            words = words_in(new[at])
            later = {block: likeness(words, each) for block, each in openings.items() if block > owner.block}
            if max(later.values(), default=0) > ALIKE:
                owner = _Owner(max(sorted(later), key=later.__getitem__), False)
            elif at == start and replaced:
                owner = _Owner(block_of[old_start], False)
            elif not owner.is_new and is_heading_of_next(blocks, owner.block):
                owner = _Owner(owner.block + 1, False)
            elif not owner.is_new:
                is_inside = at <= last_kept or owner.block in block_of[old_end : old_end + 1]
                owner = _Owner(owner.block, _starts_document(blocks[owner.block], levels[at], is_inside))
            yield owner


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


def _starts_document(block: Block, level: int | None, is_inside: bool) -> bool:
    """Whether a new line after a block begins new text. `level` is its level, if it is a heading."""
    if block.role != "body":
        return True
    if level is None or is_inside:
        return False
    own_level = len(block.text) - len(block.text.lstrip("#"))
    return level <= max(2, own_level)
