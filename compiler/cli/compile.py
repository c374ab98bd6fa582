"""`build` and `check`."""

import click

from instructc.compiler.cli import report
from instructc.compiler.cli.options import Place, dry_run_option, format_option, in_repository, strict_option


@click.command("build")
@dry_run_option
@click.option("--force", is_flag=True, help="Replace hand-written and edited outputs, after saving a copy.")
@format_option()
@in_repository
def build_command(place: Place, dry_run: bool, force: bool, style: str) -> None:
    """Compile the source tree, and write what has changed."""
    from instructc.compiler.disk.commands import build

    outcome = build(place.root, force=force, dry_run=dry_run)
    report.finish(
        place.root, outcome, style, summary=report.write_summary(outcome, dry_run=dry_run), lists_all=dry_run
    )


@click.command("check")
@strict_option
@format_option()
@in_repository
def check_command(place: Place, strict: bool, style: str) -> None:
    """Fail if a build would change anything."""
    from instructc.compiler.disk.commands import check

    outcome = check(place.root)
    summary = report.tally(outcome) if outcome.fails(strict=strict) else "All outputs are current."
    report.finish(place.root, outcome, style, strict=strict, summary=summary, shows_budgets=False)
