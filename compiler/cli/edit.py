"""`new`, `supersede`, `confirm` and `mv`: the commands that edit the source tree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, complete_id, format_option, in_repository
from instructc.schemas.kinds import TYPES, DocumentType

if TYPE_CHECKING:
    from instructc.compiler.commands.source_edits import Planner, Reviewer

_BUILD = "Run `instructc build` to update the outputs."


def edit_source(
    place: Place, style: str, plan: "Planner", advice: str, review: "Reviewer" = lambda _: ()
) -> None:
    """Makes the edits that `plan` works out, prints the outcome and exits. `advice` follows a change."""
    from instructc.compiler.commands.source_edits import apply

    context = click.get_current_context()
    arguments = {name: value for name, value in context.params.items() if name not in ("directory", "style")}
    outcome = apply(place.workspace, f"{context.info_name} {sorted(arguments.items())}", plan, review)
    if outcome.changes:
        summary = advice
    elif outcome.fails():
        summary = printing.write_summary(outcome, dry_run=False)
    else:
        summary = "Nothing to do."
    printing.finish(place.root, outcome, style, summary=summary)


@click.command("new")
@click.argument("kind", metavar="TYPE", type=click.Choice(TYPES, case_sensitive=False))
@click.argument("title", nargs=-1, required=True)
@click.option("--scope", multiple=True, metavar="PATTERN", help="The files that it applies to.")
@format_option()
@in_repository
def new_command(
    place: Place, kind: DocumentType, title: Sequence[str], scope: Sequence[str], style: str
) -> None:
    """Start a document, as a draft.

    TYPE is rule, guide, decision, spec, memory, skill, subagent or command.
    """
    from instructc.compiler.edit.documents import draft

    if not "".join(title).strip():
        raise click.BadParameter("it is empty", param_hint="TITLE")
    advice = "Write its text. No agent gets it until you remove its `status` line."
    edit_source(place, style, lambda project: draft(project, kind, " ".join(title), scope=scope), advice)


@click.command("supersede")
@click.argument("old", shell_complete=complete_id)
@click.argument("new", shell_complete=complete_id)
@format_option()
@in_repository
def supersede_command(place: Place, old: str, new: str, style: str) -> None:
    """Record that the document NEW replaces OLD."""
    from instructc.compiler.commands.supersede import supersede, to_rewrite

    advice = f"While {new} is live, agents get it in place of {old}. {_BUILD}"
    edit_source(
        place,
        style,
        lambda project: supersede(project, old, new),
        advice,
        lambda after: to_rewrite(after, old),
    )


@click.command("mv")
@click.argument("old", shell_complete=complete_id)
@click.argument("new")
@format_option()
@in_repository
def mv_command(place: Place, old: str, new: str, style: str) -> None:
    """Move a document or a folder, and rewrite what refers to it."""
    from instructc.compiler.commands.mv import move

    edit_source(place, style, lambda project: move(project, old, new), _BUILD)


@click.command("confirm")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
@format_option()
@in_repository
def confirm_command(place: Place, ids: Sequence[str], style: str) -> None:
    """Record that documents still agree with what they implement."""
    from instructc.compiler.commands.confirm import confirm

    edit_source(
        place, style, lambda project: confirm(project, ids), "Commit this, so that it holds in every clone."
    )
