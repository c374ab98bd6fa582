"""`slim`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from instructc.compiler.cli.options import Invocation, command
from instructc.compiler.cli.terminal import table
from instructc.schemas.diagnostic import count

if TYPE_CHECKING:
    from instructc.compiler.slim.planning import Slimming
    from instructc.compiler.slim.rewriting import Move

_RESULTS = {
    "repeat": "dropped what repeats {detail}",
    "scope": "scope: {detail}",
    "skill": "now the skill {path}",
    "when": "behind a pointer, in {path}",
}
_GO_LAST = {"commands": "commands", "prohibitions": "prohibitions or security text"}
_LONGEST_TITLE = 40


@command("slim", "--dry-run")
@click.option(
    "--to",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="LINES",
    help="The most that any agent is to load at launch.",
)
def slim_command(run: Invocation, to: int) -> None:
    """Edit the source so that agents load less at launch, and build."""
    from instructc.compiler.commands.slim import slim

    outcome, slimming = slim(run.workspace, to, dry_run=run.dry_run)
    paragraphs = [] if outcome.fails() else [describe_moves(slimming.moves), _describe_launch(slimming)]
    more = {
        "moves": [move._asdict() for move in slimming.moves],
        "launch": [
            {"agent": agent, "before": slimming.before[agent], "after": after}
            for agent, after in slimming.after.items()
        ],
    }
    run.finish_write(outcome, *paragraphs, more=more)


def describe_moves(moves: Sequence["Move"]) -> str:
    """A table of the moves with their savings, and what a reviewer should look at."""
    if not moves:
        return "No text was moved."
    rows = [("Saves", "Section", "Move")]
    for move in moves:
        title = move.title
        if len(title) > _LONGEST_TITLE:
            title = f"{title[: _LONGEST_TITLE - 1]}…"
        rows.append((count(move.lines, "line"), title, _RESULTS[move.kind].format(**move._asdict())))
    notes = []
    for need, words in _GO_LAST.items():
        number = sum(move.need == need for move in moves)
        if number:
            notes.append(f"To reach the target, {count(number, 'section')} with {words} had to move too.")
    if any(move.kind in ("when", "skill") for move in moves):
        notes.append(
            "Each new `when` and `description` only repeats headings. Say there when to read the text."
        )
    if any(move.kind != "repeat" for move in moves):
        notes.append(
            "An agent may not fetch what has moved. To keep a text at launch, give it `priority: must` first."
        )
    return "\n\n".join(filter(None, [table(rows, right=[0]), "\n".join(notes)]))


def _describe_launch(slimming: "Slimming") -> str:
    rows = [(agent, f"{slimming.before[agent]:,}", f"{after:,}") for agent, after in slimming.after.items()]
    return table([("Lines at launch", "Before", "After"), *rows], right=[1, 2])
