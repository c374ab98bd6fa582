"""`affected`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, format_option, in_repository
from instructc.compiler.cli.terminal import echo, echo_json, plain
from instructc.schemas.diagnostic import Diagnostic, listing
from instructc.schemas.outcome import Outcome
from instructc.schemas.syntax.inline import code_span

_MOST_IN_A_COMMENT = 25
_LONGEST_CODE = 200
Found = Mapping[str, Sequence[Mapping[str, Any]]]


@click.command("affected")
@click.argument("base", required=False)
@click.option(
    "--path",
    "given",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A file or folder, in place of git's changes.",
)
@format_option("markdown")
@in_repository
def affected_command(place: Place, base: str | None, given: Sequence[Path], style: str) -> None:
    """List the rules, specs and decisions that govern a change.

    The change is what differs from HEAD or, with BASE, from where the branch left that revision.
    """
    from instructc.compiler.delivery.governing import governing
    from instructc.compiler.workspace.checkout import Checkout

    if base and given:
        raise click.UsageError("give BASE or --path, not both")
    faults: list[Diagnostic] = []
    files = [place.inside(path, "--path") for path in given]
    found = governing(Checkout(place.workspace), base or "HEAD", files, faults)
    outcome = Outcome([each for each in faults if each.is_error])
    if style == "json":
        echo_json(printing.as_json(outcome) | found)
    else:
        if outcome.fails():
            echo(printing.as_text(place.root, outcome, ""), err=True)
        for line in _markdown(found) if style == "markdown" else _text(found):
            echo(line)
    sys.exit(int(outcome.fails()))


def _text(found: Found) -> Iterator[str]:
    for each in found["documents"]:
        yield f"{click.style(plain(each['id']), bold=True)} ({each['type']}): {plain(each['title'])}"
        yield f"  because: {plain(each['because'])}"
        yield f"  files:   {plain(listing(each['files'], 3))}"
    for each in found["waivers"]:
        yield plain(f"Waiver of {each['rule']} at {each['path']}:{each['line']}: {each['reason']}")
    if not found["documents"] and not found["waivers"]:
        yield "Nothing governs this change but the text that applies everywhere."


def _markdown(found: Found) -> Iterator[str]:
    """A repository's text stands only in code spans, where it can neither link nor notify anyone."""
    documents = found["documents"]
    if documents:
        yield "### What governs this change\n"
    for each in documents[:_MOST_IN_A_COMMENT]:
        yield f"- **{each['type'].capitalize()}** {_code(each['title'])} in {_code(each['path'])}"
        yield f"  - Because: {_code(each['because'])}"
        yield f"  - For: {listing(map(_code, each['files']), 3)}"
    if len(documents) > _MOST_IN_A_COMMENT:
        yield f"\nAnd {len(documents) - _MOST_IN_A_COMMENT:,} more, which `instructc affected` lists."
    waivers = found["waivers"]
    if waivers:
        yield f"\n### New waivers: {len(waivers):,}\n"
    for each in waivers[:_MOST_IN_A_COMMENT]:
        place = f"{_code(each['path'])}, line {each['line']}"
        yield f"- {_code(each['rule'])} at {place}: {_code(each['reason'])}"


def _code(text: str) -> str:
    line = plain(text)
    return code_span(line if len(line) <= _LONGEST_CODE else f"{line[:_LONGEST_CODE]}...")
