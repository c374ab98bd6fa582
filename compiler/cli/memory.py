"""`memory list` and `memory promote`."""

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, format_option, in_repository
from instructc.compiler.cli.terminal import table
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.schemas.outcome import Outcome
from instructc.schemas.syntax.secrets import masked


@click.group("memory")
def memory_command() -> None:
    """Look at Claude Code's notes, and share one with the team."""


@memory_command.command("list")
@format_option()
@in_repository
def list_notes(place: Place, style: str) -> None:
    """List this repository's auto memory and subagent memory."""
    from instructc.compiler.commands.memory import Memory
    from instructc.compiler.workspace.home.session import personal_session

    memory = Memory(DiskTree(place.workspace), personal_session(place.workspace))
    notes = [
        {
            "name": note.name,
            "owner": note.owner,
            "type": note.type,
            "description": masked(note.description),
            "path": note.path,
        }
        for note in memory.notes
    ]
    text = f"{memory.book.keeper} has no notes on this repository."
    if notes:
        rows = [(note["name"], note["owner"], note["type"], note["description"]) for note in notes]
        text = table([("Name", "Of", "Type", "Description"), *rows])
    printing.finish(place.root, Outcome(list(memory.faults())), style, summary=text, more={"notes": notes})


@memory_command.command("promote")
@click.argument("name")
@click.option("--personal", is_flag=True, help="Allow a note of type `user`.")
@format_option()
@in_repository
def promote_note(place: Place, name: str, personal: bool, style: str) -> None:
    """Copy a note into the source tree, as a draft."""
    from instructc.compiler.cli.edit import edit_source
    from instructc.compiler.commands.memory import Memory
    from instructc.compiler.workspace.home.session import personal_session

    memory = Memory(DiskTree(place.workspace), personal_session(place.workspace))
    advice = "Review it in a pull request. No agent gets it until you remove its `status` line."
    edit_source(place, style, lambda project: memory.promote(project, name, allows_personal=personal), advice)
