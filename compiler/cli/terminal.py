"""Text on a terminal: colour, tables, and a repository's text made harmless."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

import click

_CONTROL = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# A CI runner obeys a log line that starts with `::`, or that holds `##[`.
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##)(?=\[)")


def plain(text: str) -> str:
    """The text as one line that can neither move the cursor nor hide anything."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def loggable(text: str) -> str:
    """The text with nothing in it that a CI runner would obey."""
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", text)


def echo(text: str = "", *, err: bool = False) -> None:
    color = None  # Click then colours a terminal only.
    if os.environ.get("NO_COLOR"):
        color = False
    click.echo(loggable(text), err=err, color=color)


@contextmanager
def progress(label: str) -> Iterator[None]:
    """On a terminal, a line that counts the seconds of long work."""
    if not sys.stderr.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        line = ""
        while not done.wait(0.5):
            line = f"{label}... {time.monotonic() - start:.0f} s"
            click.echo(f"\r{line}", nl=False, err=True)
        if line:
            click.echo(f"\r{' ' * len(line)}\r", nl=False, err=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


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
