"""`new`, `supersede`, `confirm`, `mv` and `memory`: the commands that edit the source tree."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli.options import Invocation, choice, command, complete_id
from instructc.compiler.cli.terminal import table
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.schemas.kinds import TYPES, DocumentType
from instructc.schemas.outcome import Outcome
from instructc.schemas.syntax.secrets import masked

if TYPE_CHECKING:
    from instructc.compiler.commands.memory import Memory
    from instructc.compiler.commands.source_edits import Planner, Reviewer

_BUILD = "Run `instructc build` to update the outputs."


def _edit_source(run: Invocation, plan: "Planner", advice: str, review: "Reviewer" = lambda _: ()) -> None:
    """Makes the edits that `plan` works out, prints the outcome and exits. `advice` follows a change."""
    from instructc.compiler.commands.source_edits import apply

    context = click.get_current_context()
    arguments = {name: value for name, value in context.params.items() if name not in ("directory", "style")}
    outcome = apply(run.workspace, f"{context.info_name} {sorted(arguments.items())}", plan, review)
    if outcome.fails() and not outcome.changes:
        run.finish_write(outcome)
    run.finish(outcome, advice if outcome.changes else "Nothing to do.")


@command("new")
@click.argument("kind", metavar="TYPE", type=choice(TYPES))
@click.argument("title", nargs=-1, required=True)
@click.option("--scope", multiple=True, metavar="PATTERN", help="The files that it applies to.")
def new_command(run: Invocation, kind: DocumentType, title: Sequence[str], scope: Sequence[str]) -> None:
    """Start a document, as a draft.

    TYPE is rule, guide, decision, spec, memory, skill, subagent or command.
    """
    from instructc.compiler.edit.documents import draft

    if not "".join(title).strip():
        raise click.BadParameter("it is empty", param_hint="TITLE")
    advice = "Write its text. No agent gets it until you remove its `status` line."
    _edit_source(run, lambda project: draft(project, kind, " ".join(title), scope=scope), advice)


@command("supersede")
@click.argument("old", shell_complete=complete_id)
@click.argument("new", shell_complete=complete_id)
def supersede_command(run: Invocation, old: str, new: str) -> None:
    """Record that the document NEW replaces OLD."""
    from instructc.compiler.commands.supersede import supersede, to_rewrite

    advice = f"While {new} is live, agents get it in place of {old}. {_BUILD}"
    _edit_source(run, lambda project: supersede(project, old, new), advice, partial(to_rewrite, old_name=old))


@command("mv")
@click.argument("old", shell_complete=complete_id)
@click.argument("new")
def mv_command(run: Invocation, old: str, new: str) -> None:
    """Move a document or a folder, and rewrite what refers to it."""
    from instructc.compiler.commands.mv import move

    _edit_source(run, lambda project: move(project, old, new), _BUILD)


@command("confirm")
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
def confirm_command(run: Invocation, ids: Sequence[str]) -> None:
    """Record that documents still agree with what they implement."""
    from instructc.compiler.commands.confirm import confirm

    _edit_source(run, lambda project: confirm(project, ids), "Commit this, so that it holds in every clone.")


@click.group("memory")
def memory_command() -> None:
    """Look at Claude Code's notes, and share one with the team."""


@command("list", group=memory_command)
def list_notes(run: Invocation) -> None:
    """List this repository's auto memory and subagent memory."""
    memory = _memory(run)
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
    run.finish(Outcome(list(memory.faults())), text, more={"notes": notes})


@command("promote", group=memory_command)
@click.argument("name")
@click.option("--personal", is_flag=True, help="Allow a note of type `user`.")
def promote_note(run: Invocation, name: str, personal: bool) -> None:
    """Copy a note into the source tree, as a draft."""
    memory = _memory(run)
    advice = "Review it in a pull request. No agent gets it until you remove its `status` line."
    _edit_source(run, lambda project: memory.promote(project, name, allows_personal=personal), advice)


def _memory(run: Invocation) -> "Memory":
    from instructc.compiler.commands.memory import Memory
    from instructc.compiler.workspace.home.session import personal_session

    return Memory(DiskTree(run.workspace), personal_session(run.workspace))
