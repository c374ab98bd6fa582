"""Text on a terminal: colour, tables, and a repository's text made harmless."""

import json
import os
import re
import sys
from collections.abc import Container, Sequence

import click

from instructc.schemas.syntax.inline import code_span

_CONTROL = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# A CI runner obeys a log line that starts with `::`, or that holds `##[`.
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##)(?=\[)")


def plain(text: str) -> str:
    """The text as one line that can neither move the cursor nor hide anything."""
    return text if text.isprintable() else re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def as_code(text: str, longest: int = 300) -> str:
    """The text as a code span of Markdown, where it can neither link nor notify anyone."""
    line = plain(text)
    return code_span(line if len(line) <= longest else f"{line[:longest]}...")


def loggable(text: str) -> str:
    """The text with nothing in it that a CI runner would obey."""
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", text)


def echo(text: str = "", *, err: bool = False) -> None:
    color = False if os.environ.get("NO_COLOR") else None  # With None, click colours a terminal only.
    click.echo(loggable(text), err=err, color=color)


def echo_text(text: str) -> None:
    """Prints a repository's own text: exact in a pipe, and harmless on a terminal."""
    if sys.stdout.isatty():
        text = "\n".join(map(plain, text.split("\n")))
    click.echo(text.removesuffix("\n"), color=True)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """Rows in aligned columns, the first as the head. `right` names the columns to align on the right."""
    columns = []
    for number, column in enumerate(zip(*rows, strict=True)):
        cells = list(map(plain, column))
        pad, width = str.rjust if number in right else str.ljust, max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    head, *lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([click.style(head, bold=True), *lines])
