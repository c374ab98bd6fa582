"""`affected`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from instructc.compiler.cli.options import TYPED_PATH, Invocation, command
from instructc.compiler.cli.terminal import as_code, echo, plain
from instructc.schemas.diagnostic import Diagnostic, listing
from instructc.schemas.outcome import Outcome

_MOST_IN_A_COMMENT = 25
_code = partial(as_code, longest=200)
Found = Mapping[str, Sequence[Mapping[str, Any]]]


@command("affected", formats=("text", "json", "markdown"))
@click.argument("base", required=False)
@click.option(
    "--path", "given", type=TYPED_PATH, multiple=True, help="A file or folder, in place of git's changes."
)
def affected_command(run: Invocation, base: str | None, given: Sequence[Path]) -> None:
    """List the rules, specs and decisions that govern a change.

    The change is what differs from HEAD or, with BASE, from where the branch left that revision.
    """
    from instructc.compiler.delivery.governing import governing
    from instructc.compiler.workspace.checkout import Checkout

    if base and given:
        raise click.UsageError("give BASE or --path, not both")
    faults: list[Diagnostic] = []
    files = [run.inside(path, "--path") for path in given]
    tree = Checkout(run.workspace)
    found = governing(tree, base or "HEAD", files, faults)
    outcome = Outcome([each for each in faults if each.is_error])
    if run.style == "json":
        run.finish(outcome, more=found)
    run.show_aside(outcome)
    lines = _markdown(found) if run.style == "markdown" else _text(found)
    may_be_clean = run.style == "text" and not (base or given or any(found.values()))
    if may_be_clean and not tree.git.changed_since(tree.git.base_of_change("HEAD")):
        lines = iter(["No file differs from HEAD. For a branch, name its base: `instructc affected main`."])
    for line in lines:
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
