"""The headings that keep each document of a file from reading as a part of the one before."""

from collections.abc import Iterator, Sequence

from instructc.compiler.graph.instruction import Instruction

_DEEPEST = 6


def headed(texts: Sequence[Instruction], title: str, level: int) -> Iterator[tuple[Instruction, str, int]]:
    """Each document of a file, the headings to add above it, and the highest level that it may use.

    A body is asked for its own headings last, as that parses it.
    """
    sections = {section for each in texts if each.parent for section in each.parent.lineage}
    levels: dict[Instruction, int] = {}  # Of the heading under which each section stands.
    is_after_heading, previous = False, None
    for instruction in texts:
        added, document = [], instruction.document
        # A part without its section in this file still stands under that one's heading.
        for section in instruction.parent.lineage if instruction.parent else ():
            if section not in levels:
                added.append(_heading(level, section.document.title))
                levels[section] = level
            level = max(2, levels[section] + 1)
        is_after_heading = is_after_heading or bool(previous and previous.document.body.headings)
        # The title of a document in place is only its file's name.
        has_title = document.meta.title and not document.is_in_place and document.topic != title
        needs_heading = has_title or (is_after_heading and instruction.parent is not previous)
        if needs_heading and not document.body.starts_with_heading:
            added.append(_heading(level, document.topic))
            level += 1
        levels[instruction] = level - 1
        if instruction in sections and document.body.starts_with_heading:
            levels[instruction] = max(level, document.body.headings[0].level)
        yield instruction, "\n".join(added), min(level, _DEEPEST)
        is_after_heading, previous, level = is_after_heading or bool(added), instruction, 2


def _heading(level: int, text: str) -> str:
    return f"{'#' * min(level, _DEEPEST)} {text}\n"
