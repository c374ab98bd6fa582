"""`diff`."""

import sys
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, format_option, in_repository
from instructc.compiler.cli.terminal import echo, echo_json, plain, progress
from instructc.schemas.outcome import Outcome

if TYPE_CHECKING:
    from instructc.compiler.delivery.comparison import Review


@click.command("diff")
@click.argument("base", default="HEAD")
@click.option("--strict", is_flag=True, help="Fail if any agent gets less.")
@format_option("markdown")
@in_repository
def diff_command(place: Place, base: str, strict: bool, style: str) -> None:
    """Show what each agent gets now, against a git revision.

    BASE is the revision, by default HEAD.
    """
    from instructc.compiler.cli import diff_pages
    from instructc.compiler.commands.diff import UnknownRevisionError, diff

    try:
        with progress("Comparing"):
            diagnostics, review, commit = diff(place.workspace, base)
    except UnknownRevisionError as failure:
        raise click.BadParameter(plain(str(failure)), param_hint="BASE") from None
    outcome = Outcome(diagnostics)
    if review is None or outcome.fails():
        printing.finish(place.root, outcome, style, summary=printing.tally(outcome))
    if style == "json":
        echo_json(printing.as_json(outcome) | _as_json(review, commit))
    else:
        if outcome.diagnostics:
            echo(printing.as_text(place.root, outcome, ""), err=True)
        page = diff_pages.as_markdown if style == "markdown" else diff_pages.as_text
        echo(page(review, commit))
    sys.exit(int(strict and bool(review.losses)))


def _as_json(review: "Review", commit: str) -> dict[str, object]:
    return {
        "base": {"commit": commit or None, "has_source": review.had_source},
        "deliveries": [each._asdict() for each in review.changes],
        "renames": [each._asdict() for each in review.renames],
        "dropped_lines": review.dropped_lines,
        "texts": [each._asdict() for each in review.texts],
        "budgets": [each._asdict() for each in review.budgets],
    }
