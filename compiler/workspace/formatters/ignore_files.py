"""Our block in a file like `.prettierignore`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from instructc.compiler.workspace.formatters.patterns import is_ours
from instructc.schemas.syntax.text import with_paragraph

_EMPTY_BLOCK = "# instructc start: `instructc build` updates this list.\n# instructc end\n"

_BLOCK = re.compile(
    r"(?m)(?P<gap>^\r?\n)?"
    r"^(?P<start># instructc start\b.*\n)"
    r"(?P<lines>(?:.*\n)*?)"
    r"# instructc end\b.*\n?"
)
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}")


class _Block(NamedTuple):
    text: str
    """Of the whole file."""
    match: re.Match[str]

    @property
    def newline(self) -> str:
        return "\r\n" if self.match["start"].endswith("\r\n") else "\n"

    @property
    def lines(self) -> list[str]:
        return [line.removesuffix("\r") for line in self.match["lines"].split("\n") if line.strip()]

    @property
    def owners_lines(self) -> list[str]:
        return [line for line in self.lines if not (is_ours(line) or _CONFLICT_MARKER.match(line))]

    def with_lines(self, lines: Sequence[str], start: int, end: int) -> str:
        """The file with these lines between two offsets."""
        middle = "".join(line + self.newline for line in lines)
        return self.text[:start] + middle + self.text[end:]


def with_patterns(text: str, patterns: Sequence[str]) -> str:
    """The file with these in our block. Without any, only a person's lines stay."""
    if patterns and not _BLOCK.search(text):
        text = with_paragraph(text, _EMPTY_BLOCK)
    match = _BLOCK.search(text)
    if match is None:
        return text
    block = _Block(text, match)
    if not patterns:
        return block.with_lines(block.owners_lines, *match.span())
    wanted = [*patterns, *block.owners_lines]
    if sorted(wanted) == sorted(block.lines):
        return text
    return block.with_lines(wanted, *match.span("lines"))
