"""`init`, `absorb` and `eject`: the commands that take text into the source tree, or out of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from instructc import __version__
from instructc.compiler.cli import printing
from instructc.compiler.cli.options import TYPED_PATH, Invocation, agent_names, choice, command
from instructc.compiler.cli.slim import describe_moves
from instructc.compiler.cli.terminal import table
from instructc.schemas.diagnostic import listing
from instructc.schemas.repo import paths

if TYPE_CHECKING:
    from instructc.compiler.adopt.onboarding.exactness import AgentRow
    from instructc.compiler.delivery.comparison import Inventory

_NEXT_STEPS = f"""\
Next:
  1. Review the change, and commit it with .instructions/.
  2. Edit the documents there, and run `instructc build`. `instructc absorb` takes back edits of AGENTS.md.
  3. In CI, install this version of instructc ({__version__}) and run `instructc check`."""
_NEXT_STEPS_IN_PLACE = f"""\
Next:
  1. Commit the change, and go on editing your files as before.
  2. In CI, install this version of instructc ({__version__}) and run `instructc check`.
  3. `instructc lint` finds stale text. `instructc help curating` says how to go further."""
_PERSONAL_NEXT_STEPS = """\
Next:
  1. Edit the documents in {}, and run `instructc build --global`.
  2. `instructc absorb --global` takes back edits of the agents' files."""


@command("init", "--dry-run", "--global")
@click.argument("only", metavar="[PATH]...", nargs=-1, type=TYPED_PATH)
@click.option(
    "--in-place", is_flag=True, help="Change no instruction file: each is a document where it stands."
)
@click.option("--fit", is_flag=True, help="Then run `slim`, which may give agents less.")
@click.option("--skills", is_flag=True, help="Move the repository's skills into the source tree too.")
@click.option("--all", "everything", is_flag=True, help="Adopt skills, subagents, commands and servers too.")
@click.option(
    "--agents", callback=agent_names, multiple=True, metavar="A,B", help="Build for just these agents."
)
@click.option(
    "--entry", type=choice(["import", "symlink", "inline"]), help="How CLAUDE.md gets the text of AGENTS.md."
)
@click.option("--skip", multiple=True, metavar="PATTERN", help="Leave these files alone, as in .gitignore.")
@click.option("--makefile/--no-makefile", default=True, help="Whether to add two targets to the Makefile.")
def init_command(run: Invocation, entry: str | None, only: Sequence[Path], **flags: Any) -> None:
    """Make .instructions/ from today's instruction files, and build.

    Each agent keeps the text that it got: a file that cannot be moved exactly stays in place.
    With a PATH, only those files move.
    """
    from instructc.compiler.adopt.onboarding.start import Options
    from instructc.compiler.adopt.setup.everything import KINDS
    from instructc.compiler.commands.init import init

    skills, everything = flags.pop("skills"), flags.pop("everything")
    flags["kinds"] = KINDS if everything else frozenset(["skills"] if skills else ())
    options = Options(
        entry=entry or "", only=[_as_named(run, path) for path in only], dry_run=run.dry_run, **flags
    )
    if options.in_place and (only or entry or options.fit):
        raise click.UsageError(
            "--in-place changes no instruction file, so it takes no PATH, --entry or --fit."
        )
    if run.home and (entry or only or options.in_place):
        raise click.UsageError(
            "--global takes no PATH, --entry or --in-place: each agent gets a whole file of its own."
        )
    done = init(run.workspace, options)
    more = {
        "comparison": [row._asdict() for row in done.comparison],
        "moves": [move._asdict() for move in done.moves],
        "setup": [inventory._asdict() for inventory in done.inventories],
    }
    if done.outcome.fails():
        run.finish_write(done.outcome, more=more)
    if not done.outcome.changes:
        run.finish(done.outcome, "Nothing was changed.", more=more)
    paragraphs = []
    if done.comparison and options.fit:
        paragraphs.append(describe_moves(done.moves))
    if done.comparison:
        paragraphs.append(_comparison_table(done.comparison))
    if done.inventories:
        paragraphs.append(_inventory_table(done.inventories))
    if done.comparison and not run.dry_run:
        paragraphs.append(_next_steps(run, [each.path for each in done.outcome.changes]))
    run.finish_write(done.outcome, *paragraphs, more=more)


def _next_steps(run: Invocation, changed: Sequence[str]) -> str:
    if run.home:
        return _PERSONAL_NEXT_STEPS.format(run.home.locate(paths.SOURCE))
    has_documents = any(path.startswith(paths.SOURCE) and path.endswith(".md") for path in changed)
    return _NEXT_STEPS if has_documents else _NEXT_STEPS_IN_PLACE


def _as_named(run: Invocation, path: Path) -> str:
    """A link stands for itself here, and not for its target."""
    if path.name in ("", ".."):
        return run.inside(path, "PATH")
    return paths.child(run.inside(path.parent, "PATH"), path.name)


def _comparison_table(comparison: Sequence["AgentRow"]) -> str:
    """The agents that are not configured share a row where they fare alike."""
    rows = [(row.agent, *_cells(row)) for row in comparison if row.is_configured]
    others: dict[tuple[int, ...], list[AgentRow]] = {}
    for row in comparison:
        if not row.is_configured:
            others.setdefault(row[3:-1], []).append(row)
    for group in others.values():
        sizes_differ = len({row[1:3] for row in group}) > 1
        cells = ["", "", *_cells(group[0])[2:]] if sizes_differ else _cells(group[0])
        rows.append((f"({listing((row.agent for row in group), 2)})", *cells))
    differences = ("Lost", "Doubled", "Gained", "Later: lost", "Doubled", "Gained")
    text = table([("Agent", "Launch lines before", "After", *differences), *rows], right=range(1, 9))
    if others:
        text += "\nAgents in brackets are not in config.yaml. `--format json` has a row for each."
    return text


def _cells(row: "AgentRow") -> list[str]:
    return [f"{number:,}" for number in row[1:-1]]


def _inventory_table(inventories: Sequence["Inventory"]) -> str:
    head = ("Before -> after", *dict.fromkeys(f"{inventory.kind.capitalize()}s" for inventory in inventories))
    rows: dict[str, list[str]] = {}
    for inventory in inventories:
        cell = f"{len(inventory.before)} -> {len(inventory.after)}"
        rows.setdefault(inventory.agent, [inventory.agent]).append(cell)
    return table([head, *rows.values()], right=range(1, len(head)))


@command("absorb", "--dry-run", "--global")
def absorb_command(run: Invocation) -> None:
    """Carry hand edits of outputs into the source tree.

    It also takes in new hand-written rules, and then builds.
    """
    from instructc.compiler.commands.absorb import absorb

    run.finish_write(absorb(run.workspace, dry_run=run.dry_run))


@command("eject", "--dry-run")
def eject_command(run: Invocation) -> None:
    """Take instructc out of the repository.

    It leaves plain files that give each agent the same text. `init` is the way back.
    """
    from instructc.compiler.commands.eject.command import eject

    outcome, folder = eject(run.workspace, dry_run=run.dry_run)
    summary = printing.write_summary(outcome, dry_run=run.dry_run)
    if not outcome.changes and not outcome.fails():
        summary = "The source tree is empty, so there is nothing to move."
    elif folder and not run.dry_run:
        summary += (
            "\n\nEach agent's files hold the same text as before. From now on, edit them by hand.\n"
            f"The source tree is now {folder}/. Agents read a file there only if a line points to it."
        )
    run.finish(outcome, summary, more={"folder": folder})
