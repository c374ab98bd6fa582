"""Which lines of an edited output belong to which of its blocks."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from instructc.schemas.markdown import Markdown
from instructc.schemas.output import Block
from instructc.schemas.text import split_lines, trim


class Attributed(NamedTuple):
    """A block with its text now; or, without a block, text that is new."""

    block: Block | None
    text: str


def attribute(blocks: Sequence[Block], text: str) -> Iterator[Attributed]:
    """`text` is what a person made of the blocks."""
    old = [
        (index, line)
        for index, block in enumerate(blocks)
        for line in split_lines(block.text)
        if line.strip()
    ]
    lines = split_lines(text if text.endswith("\n") else f"{text}\n")
    numbers = [number for number, line in enumerate(lines) if line.strip()]
    matcher = SequenceMatcher(
        None, [line.rstrip() for _, line in old], [lines[n].rstrip() for n in numbers], False
    )
    levels = {heading.line: heading.level for heading in Markdown(text).headings}
    owners: list[tuple[int, bool]] = []
    for action, start, end, first, last in matcher.get_opcodes():
        if action == "equal":
            owners += [(index, False) for index, _ in old[start:end]]
            continue
        replaced = [lines[n] for n in numbers[first:last]]
        paired = _paired([line for _, line in old[start:end]], replaced)
        owner, is_new = owners[-1] if owners else (-1, True)
        for offset, number in enumerate(numbers[first:last]):
            if offset in paired:
                owner, is_new = old[start + paired[offset]][0], False
            elif not is_new:
                is_inside = end < len(old) and old[end][0] == owner
                is_new = _starts_document(blocks, owner, levels.get(number), is_inside)
            owners.append((owner, is_new))
    texts: dict[tuple[int, bool], str] = {}
    for key, number, following in zip(owners, numbers, [*numbers[1:], len(lines)], strict=False):
        texts[key] = texts.get(key, "") + "".join(lines[number:following])
    yield from _new_sections(texts.get((-1, True), ""))
    for index, block in enumerate(blocks):
        yield Attributed(block, trim(texts.get((index, False), "")))
        yield from _new_sections(texts.get((index, True), ""))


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
    pairs, done = {}, 0
    for place, line in enumerate(new):
        near = range(done, min(len(old), done + 20))
        match = next(
            (at for at in near if SequenceMatcher(None, old[at][:300], line[:300]).ratio() > 0.6), None
        )
        if match is not None:
            pairs[place], done = match, match + 1
    return pairs or ({0: 0} if old and new else {})


def _starts_document(blocks: Sequence[Block], owner: int, level: int | None, is_inside: bool) -> bool:
    if blocks[owner].role != "body":
        return not (is_inside and blocks[owner].text.startswith("---\n"))
    own = re.match(r"#*", blocks[owner].text)
    return level is not None and not is_inside and level <= max(2, len(own[0]) if own else 0)
