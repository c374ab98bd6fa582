"""`build`."""

import sys
import time

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, dry_run_option, format_option, global_option, in_repository
from instructc.compiler.cli.terminal import echo, loggable, progress
from instructc.compiler.workspace.disk.snapshot import Disk, Snapshot
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.outcome import Outcome

_PAUSE = 0.2
"""In seconds."""


@click.command("build")
@dry_run_option
@click.option("--force", is_flag=True, help="Replace hand-written and edited outputs, after saving a copy.")
@click.option("--watch", is_flag=True, help="Build again after each change, until interrupted.")
@format_option()
@global_option
@in_repository
def build_command(place: Place, dry_run: bool, force: bool, watch: bool, style: str) -> None:
    """Compile the source tree, and write what has changed."""
    from instructc.compiler.commands.build import build, leave_stamp

    def render(outcome: Outcome) -> str:
        summary = printing.write_summary(outcome, dry_run=False)
        return loggable(printing.as_text(place.root, outcome, summary)) + "\n"

    while True:
        with progress("Building"):
            built = build(place.workspace, force=force, dry_run=dry_run)
            if not dry_run:
                leave_stamp(built, render)
        summary = printing.write_summary(built.outcome, dry_run=dry_run)
        printing.show(place.root, built.outcome, style, summary=summary, lists_all=dry_run)
        if not watch:
            sys.exit(int(built.outcome.fails()))
        force = False  # It covers what was there at the start, not edits made while we watch.
        try:
            _wait_for_change(place.workspace, built.snapshot())
        except KeyboardInterrupt:
            return


def _wait_for_change(workspace: Workspace, snapshot: Snapshot) -> None:
    echo("\nWatching for changes. Ctrl-C stops.\n", err=True)
    start = time.monotonic()
    while Disk(workspace).matches(snapshot):
        time.sleep(max(_PAUSE, 10 * (time.monotonic() - start)))  # A tenth of a core at most.
        start = time.monotonic()
    time.sleep(_PAUSE)  # An editor may save in several steps.
