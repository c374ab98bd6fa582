"""`diff`."""

import sys
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Invocation, command
from instructc.compiler.cli.terminal import echo
from instructc.schemas.outcome import Outcome

if TYPE_CHECKING:
    from instructc.compiler.delivery.comparison import Review


@command("diff", formats=("text", "json", "markdown"))
@click.argument("base", default="HEAD")
@click.option("--strict", is_flag=True, help="Fail if any agent gets less.")
def diff_command(run: Invocation, base: str) -> None:
    """Show what each agent gets now, against a git revision.

    BASE is the revision, by default HEAD.
    """
    from instructc.compiler.cli import diff_pages
    from instructc.compiler.commands.diff import diff

    diagnostics, review, commit = diff(run.workspace, base)
    outcome = Outcome(diagnostics)
    if review is None or outcome.fails():
        run.finish(outcome, printing.tally(outcome))
    if run.style == "json":
        run.show(outcome, more=_as_json(review, commit))
    else:
        run.show_aside(outcome)
        page = diff_pages.as_markdown if run.style == "markdown" else diff_pages.as_text
        echo(page(review, commit))
    sys.exit(int(run.strict and bool(review.losses)))


def _as_json(review: "Review", commit: str) -> dict[str, object]:
    return {
        "base": {"commit": commit or None, "has_source": review.had_source},
        "deliveries": [each._asdict() for each in review.changes],
        "renames": [each._asdict() for each in review.renames],
        "dropped_lines": review.dropped_lines,
        "texts": [each._asdict() for each in review.texts],
        "budgets": [each._asdict() for each in review.budgets],
    }
