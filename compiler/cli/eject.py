"""`eject`."""

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, dry_run_option, format_option, in_repository
from instructc.compiler.cli.terminal import progress


@click.command("eject")
@dry_run_option
@format_option()
@in_repository
def eject_command(place: Place, dry_run: bool, style: str) -> None:
    """Take instructc out of the repository.

    It leaves plain files that give each agent the same text. `init` is the way back.
    """
    from instructc.compiler.commands.eject.command import eject

    with progress("Ejecting"):
        outcome, folder = eject(place.workspace, dry_run=dry_run)
    summary = printing.write_summary(outcome, dry_run=dry_run)
    if not outcome.changes and not outcome.fails():
        summary = "The source tree is empty, so there is nothing to move."
    elif folder and not dry_run:
        summary += (
            "\n\nEach agent's files hold the same text as before. From now on, edit them by hand.\n"
            f"The source tree is now {folder}/. Agents read a file there only if a line points to it."
        )
    printing.finish(place.root, outcome, style, summary=summary, lists_all=dry_run, more={"folder": folder})
