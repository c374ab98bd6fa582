"""Text on a terminal: colour, tables, and a repository's text made harmless."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager

import click

_CONTROL = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# A CI runner obeys a log line that starts with `::`, or that holds `##[`.
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##)(?=\[)")


def plain(text: str) -> str:
    """One line that can neither move the cursor nor hide anything."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def loggable(text: str) -> str:
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", text)


def echo(text: str = "", *, err: bool = False) -> None:
    click.echo(loggable(text), err=err, color=False if os.environ.get("NO_COLOR") else None)


@contextmanager
def progress(label: str) -> Iterator[Callable[[], None]]:
    """On a terminal, a line that counts the seconds of long work. It gives a function that ends it early."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    done, start = threading.Event(), time.monotonic()

    def tick() -> None:
        line = ""
        while not done.wait(0.5):
            line = f"{label}... {time.monotonic() - start:.0f} s"
            click.echo(f"\r{line}", nl=False, err=True)
        click.echo(f"\r{' ' * len(line)}\r" * bool(line), nl=False, err=True)

    def stop() -> None:
        done.set()
        ticker.join()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield stop
    finally:
        stop()


def echo_text(text: str) -> None:
    """A repository's own text: exact in a pipe, and harmless on a terminal."""
    shown = "\n".join(map(plain, text.split("\n"))) if sys.stdout.isatty() else text
    click.echo(shown.removesuffix("\n"), color=True)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """The first row is the head. `right` names the columns to align on the right."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(
            cell.rjust(widths[n]) if n in right else cell.ljust(widths[n]) for n, cell in enumerate(row)
        ).rstrip()
        for row in cells
    ]
    return "\n".join([click.style(lines[0], bold=True), *lines[1:]])
