"""`init` and `absorb`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from instructc import __version__
from instructc.compiler.cli import printing
from instructc.compiler.cli.options import (
    Place,
    agent_names,
    dry_run_option,
    format_option,
    global_option,
    in_repository,
)
from instructc.compiler.cli.slim import describe_moves
from instructc.compiler.cli.terminal import progress, table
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


@click.command("init")
@click.argument("only", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--in-place", is_flag=True, help="Change no instruction file: each is a document where it stands."
)
@dry_run_option
@click.option("--fit", is_flag=True, help="Then run `slim`, which may give agents less.")
@click.option("--skills", is_flag=True, help="Move the repository's skills into the source tree too.")
@click.option("--all", "everything", is_flag=True, help="Adopt skills, subagents, commands and servers too.")
@click.option(
    "--agents", callback=agent_names, multiple=True, metavar="A,B", help="Build for just these agents."
)
@click.option(
    "--entry",
    type=click.Choice(["import", "symlink", "inline"], case_sensitive=False),
    help="How CLAUDE.md gets the text of AGENTS.md.",
)
@click.option("--skip", multiple=True, metavar="PATTERN", help="Leave these files alone, as in .gitignore.")
@click.option("--makefile/--no-makefile", default=True, help="Whether to add two targets to the Makefile.")
@format_option()
@global_option
@in_repository
def init_command(place: Place, style: str, entry: str | None, only: Sequence[Path], **flags: Any) -> None:
    """Make .instructions/ from today's instruction files, and build.

    Each agent keeps the text that it got: a file that cannot be moved exactly stays in place.
    With a PATH, only those files move.
    """
    from instructc.compiler.adopt.onboarding.start import Options
    from instructc.compiler.adopt.setup.everything import KINDS
    from instructc.compiler.commands.init import init

    skills, everything = flags.pop("skills"), flags.pop("everything")
    flags["kinds"] = KINDS if everything else frozenset(["skills"] if skills else ())
    options = Options(entry=entry or "", only=[_as_named(place, path) for path in only], **flags)
    if options.in_place and (only or entry or options.fit):
        raise click.UsageError(
            "--in-place changes no instruction file, so it takes no PATH, --entry or --fit."
        )
    is_home = place.workspace.is_home
    if is_home and (entry or only or options.in_place):
        raise click.UsageError(
            "--global takes no PATH, --entry or --in-place: each agent gets a whole file of its own."
        )
    with progress("Reading the repository"):
        done = init(place.workspace, options)
    paragraphs = [printing.write_summary(done.outcome, dry_run=options.dry_run)]
    if not done.outcome.changes and not done.outcome.fails():
        paragraphs = ["Nothing was changed."]
    elif not done.outcome.fails():
        if done.comparison and options.fit:
            paragraphs.append(describe_moves(done.moves))
        if done.comparison:
            paragraphs.append(_comparison_table(done.comparison))
        if done.inventories:
            paragraphs.append(_inventory_table(done.inventories))
        if done.comparison and not options.dry_run:
            has_documents = any(
                each.path.startswith(paths.SOURCE) and each.path.endswith(".md")
                for each in done.outcome.changes
            )
            steps = _NEXT_STEPS if has_documents else _NEXT_STEPS_IN_PLACE
            paragraphs.append(
                _PERSONAL_NEXT_STEPS.format(place.workspace.locate(paths.SOURCE)) if is_home else steps
            )
    printing.finish(
        place.root,
        done.outcome,
        style,
        summary="\n\n".join(paragraphs),
        shows_budgets=False,
        lists_all=options.dry_run,
        more={
            "comparison": [row._asdict() for row in done.comparison],
            "moves": [move._asdict() for move in done.moves],
            "setup": [inventory._asdict() for inventory in done.inventories],
        },
    )


def _as_named(place: Place, path: Path) -> str:
    """A link stands for itself here, and not for its target."""
    if path.name in ("", ".."):
        return place.inside(path, "PATH")
    return paths.child(place.inside(path.parent, "PATH"), path.name)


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
    head = (
        "Agent",
        "Launch lines before",
        "After",
        "Lost",
        "Doubled",
        "Gained",
        "Later: lost",
        "Doubled",
        "Gained",
    )
    note = (
        "\nAgents in brackets are not in config.yaml. `--format json` has a row for each." if others else ""
    )
    return table([head, *rows], right=range(1, len(head))) + note


def _cells(row: "AgentRow") -> list[str]:
    return [f"{number:,}" for number in row[1:-1]]


def _inventory_table(inventories: Sequence["Inventory"]) -> str:
    head = ("Before -> after", *dict.fromkeys(f"{inventory.kind.capitalize()}s" for inventory in inventories))
    rows: dict[str, list[str]] = {}
    for inventory in inventories:
        rows.setdefault(inventory.agent, [inventory.agent]).append(
            f"{len(inventory.before)} -> {len(inventory.after)}"
        )
    return table([head, *rows.values()], right=range(1, len(head)))


@click.command("absorb")
@dry_run_option
@format_option()
@global_option
@in_repository
def absorb_command(place: Place, dry_run: bool, style: str) -> None:
    """Carry hand edits of outputs into the source tree.

    It also takes in new hand-written rules, and then builds.
    """
    from instructc.compiler.commands.absorb import absorb

    with progress("Absorbing"):
        outcome = absorb(place.workspace, dry_run=dry_run)
    summary = printing.write_summary(outcome, dry_run=dry_run)
    printing.finish(place.root, outcome, style, summary=summary, shows_budgets=False, lists_all=dry_run)
