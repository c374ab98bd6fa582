"""`build` and `check`."""

import sys
import time

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import FOR_CI, Invocation, command
from instructc.compiler.cli.terminal import echo, loggable
from instructc.compiler.workspace.disk.snapshot import Disk, Snapshot
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.outcome import Outcome

_PAUSE = 0.2
"""In seconds."""


@command("build", "--dry-run", "--global")
@click.option("--force", is_flag=True, help="Replace hand-written and edited outputs, after saving a copy.")
@click.option("--watch", is_flag=True, help="Build again after each change, until interrupted.")
def build_command(run: Invocation, force: bool, watch: bool) -> None:
    """Compile the source tree, and write what has changed."""
    from instructc.compiler.commands.build import build, leave_stamp

    def render(outcome: Outcome) -> str:
        summary = printing.write_summary(outcome, dry_run=False)
        return (
            loggable(printing.as_text(DiskTree(run.workspace), outcome, summary, shows_budgets=True)) + "\n"
        )

    while True:
        built = build(run.workspace, force=force, dry_run=run.dry_run)
        if not run.dry_run:
            leave_stamp(built, render)
        summary = printing.write_summary(built.outcome, dry_run=run.dry_run)
        run.show(built.outcome, summary, shows_budgets=True)
        if not watch:
            sys.exit(int(built.outcome.fails()))
        force = False  # It covers what was there at the start, not edits made while we watch.
        try:
            _wait_for_change(run.workspace, built.snapshot())
        except KeyboardInterrupt:
            return


def _wait_for_change(workspace: Workspace, snapshot: Snapshot) -> None:
    echo("\nWatching for changes. Ctrl-C stops.\n", err=True)
    start = time.monotonic()
    while Disk(workspace).matches(snapshot):
        time.sleep(max(_PAUSE, 10 * (time.monotonic() - start)))  # A tenth of a core at most.
        start = time.monotonic()
    time.sleep(_PAUSE)  # An editor may save in several steps.


@command("check", "--strict", "--global", formats=FOR_CI)
@click.option("--tracked", is_flag=True, help="Also fail if git does not track a file that a clone needs.")
def check_command(run: Invocation, tracked: bool) -> None:
    """Fail if a build would change anything."""
    from instructc.compiler.workspace.checking import check

    run.finish_if_in_pack(lints=False)
    outcome = check(run.workspace, tracked=tracked)
    run.finish(
        outcome, printing.tally(outcome) if outcome.fails(strict=run.strict) else "All outputs are current."
    )
