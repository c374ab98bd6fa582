"""The headings that keep each document of a file from reading as a part of the one before."""

from instructc.compiler.graph.instruction import Instruction

_DEEPEST = 6


class Headings:
    """Follows the documents of one file, in their order."""

    def __init__(self, title: str, first_level: int) -> None:
        self._title = title
        self._level = first_level
        self._levels: dict[Instruction, int] = {}
        """Of the heading under which each section stands."""
        self._is_after_heading = False
        self._previous: Instruction | None = None

    def above(self, instruction: Instruction) -> tuple[str, int]:
        """The headings to add above a body, and the highest level that those in the body may have."""
        added = []
        level, self._level = self._level, 2
        sections_above = instruction.parent.lineage if instruction.parent else ()
        # A part without its section in this file still stands under that one's heading.
        for section in sections_above:
            if section not in self._levels:
                added.append(_heading(level, section.document.title))
                self._levels[section] = level
            level = max(2, self._levels[section] + 1)
        body = instruction.document.body
        self._levels[instruction] = level - 1
        if body.starts_with_heading:
            self._levels[instruction] = max(level, body.headings[0].level)
        elif self._needs_heading(instruction):
            added.append(_heading(level, instruction.document.topic))
            self._levels[instruction] = level
            level += 1
        self._is_after_heading = self._is_after_heading or bool(added or body.headings)
        self._previous = instruction
        return "\n".join(added), min(level, _DEEPEST)

    def _needs_heading(self, instruction: Instruction) -> bool:
        document = instruction.document
        # The title of a document in place is only its file's name.
        if document.meta.title and not document.is_in_place and document.topic != self._title:
            return True
        continues_its_section = instruction.parent is not None and instruction.parent is self._previous
        return self._is_after_heading and not continues_its_section


def _heading(level: int, text: str) -> str:
    return f"{'#' * min(level, _DEEPEST)} {text}\n"
