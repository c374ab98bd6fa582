"""`lint`."""

import sys
from typing import NoReturn

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import FOR_CI, Invocation, command
from instructc.compiler.cli.terminal import echo, plain
from instructc.schemas.diagnostic import count
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.syntax.secrets import masked


@command("lint", "--strict", formats=FOR_CI)
@click.option("--fix", is_flag=True, help="Make the fixes that are certain.")
@click.option("--diff", "preview", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Add the opt-in checks, missing paths that git has never seen, and the remarks of a build.",
)
def lint_command(run: Invocation, fix: bool, preview: bool, everything: bool) -> None:
    """Find what has gone stale in the instructions.

    It reads the source tree or, without one, the repository's instruction files.
    """
    from instructc.compiler.commands.lint import lint

    run.finish_if_in_pack(lints=True)
    outcome, diff = lint(run.workspace, fix=fix, preview=preview, everything=everything)
    summary = "No faults found."
    if outcome.fails(strict=True):
        summary = f"{printing.tally(outcome)} `instructc help CODE` explains a code."
    if preview:
        _finish_preview(run, outcome, diff)
    if any(change.path.startswith(paths.SOURCE) for change in outcome.changes):
        summary += " Run `instructc build` to update the outputs."
    run.finish(outcome, summary)


def _finish_preview(run: Invocation, outcome: Outcome, diff: str) -> NoReturn:
    """As text, the diff stands in place of the warnings. The exit status is that of a plain `lint`."""
    summary = "Nothing to fix."
    if outcome.changes:
        summary = f"{count(len(outcome.changes), 'file')} would change. Nothing was written."
    if outcome.fails(strict=True):
        summary = f"{printing.tally(outcome)} {summary}"
    shown = outcome
    if run.style == "text":
        for line in diff.split("\n") if diff else ():
            echo(plain(masked(line)))
        shown = Outcome([each for each in outcome.diagnostics if each.is_error or each.code == "git-failed"])
    run.show(shown, summary, more={"diff": masked(diff)})
    sys.exit(int(outcome.fails(strict=run.strict)))
