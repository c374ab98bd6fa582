"""Our block in a file like `.prettierignore`."""

import re
from collections.abc import Sequence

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


def with_patterns(text: str, patterns: Sequence[str]) -> str:
    """The file with these in our block. Without any, only a person's lines stay."""
    if patterns and not _BLOCK.search(text):
        text = with_paragraph(text, _EMPTY_BLOCK)
    block = _BLOCK.search(text)
    if block is None:
        return text
    lines = [line.removesuffix("\r") for line in block["lines"].split("\n") if line.strip()]
    wanted = [*patterns, *(line for line in lines if not (is_ours(line) or _CONFLICT_MARKER.match(line)))]
    if patterns and sorted(wanted) == sorted(lines):
        return text
    start, end = block.span("lines") if patterns else block.span()
    line_end = "\r\n" if block["start"].endswith("\r\n") else "\n"
    return text[:start] + "".join(line + line_end for line in wanted) + text[end:]
