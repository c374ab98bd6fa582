"""`report`."""

from pathlib import Path

import click

from instructc.compiler.cli.options import Place, in_repository
from instructc.compiler.cli.terminal import echo, plain, progress
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths


@click.command("report")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: instructc-report.html."
)
@in_repository
def report_command(place: Place, output: Path | None) -> None:
    """Write one HTML page that shows what each agent is told."""
    from instructc.compiler.commands.report.content import gather
    from instructc.compiler.commands.report.page import GENERATOR, page
    from instructc.compiler.workspace.disk.exports import write_elsewhere
    from instructc.compiler.workspace.disk.tree import DiskTree

    target = place.start / (output or paths.REPORT)
    old = DiskTree(Workspace(target.parent)).read_leniently(target.name)
    if old and GENERATOR not in old[:200]:
        raise click.BadParameter(f"{target} exists, and is no report", param_hint="--output")
    with progress("Making the report"):
        write_elsewhere(target, page(gather(place.workspace)))
    echo(f"Wrote {plain(str(target))}")
