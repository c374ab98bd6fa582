"""`pack add`, `update`, `remove` and `list`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import (
    Place,
    active_home,
    directory_option,
    dry_run_option,
    format_option,
    global_option,
    in_repository,
)
from instructc.compiler.cli.terminal import echo, echo_json, plain, table
from instructc.schemas.diagnostic import listing

if TYPE_CHECKING:
    from instructc.compiler.commands.pack.command import Changed
    from instructc.compiler.source.packs.pins import Pin


_ABOUT_VERSIONS = ("moved-tag", "pack-downgrade")
"""These stand at the top too, where a long log cannot hide them."""
_COLUMNS = ("name", "source", "ref", "version", "commit", "latest", "newest")


@click.group("pack")
@directory_option
@click.pass_context
def pack_command(context: click.Context, directory: Path | None) -> None:
    """Share instructions between repositories."""
    context.obj = directory or context.obj


@pack_command.command("add")
@click.argument("name")
@click.argument("source")
@click.option(
    "--ref", metavar="R", help="A tag, branch or commit, or a pattern for the highest matching tag."
)
@click.option("--folder", metavar="F", help="Where the pack is in its source.")
@dry_run_option
@format_option()
@global_option
@in_repository
def add_command(
    place: Place, name: str, source: str, ref: str | None, folder: str | None, dry_run: bool, style: str
) -> None:
    """Copy a pack from a git URL or a folder, pin it, and build."""
    from instructc.compiler.commands.pack import command as pack
    from instructc.schemas.config import PackEntry

    entry = PackEntry(_from_root(place, source.strip()), ref or None, folder or None)
    _finish(place, pack.add(place.workspace, name, entry, dry_run=dry_run), style, dry_run=dry_run)


@pack_command.command("update")
@click.argument("name", required=False)
@click.option("--accept-moved-tag", is_flag=True, help="Take a pinned tag that now names another commit.")
@dry_run_option
@format_option()
@global_option
@in_repository
def update_command(place: Place, name: str | None, accept_moved_tag: bool, dry_run: bool, style: str) -> None:
    """Fetch one pack or all, build, and show what changes."""
    from instructc.compiler.commands.pack import command as pack

    changed = pack.update(place.workspace, name, dry_run=dry_run, accepts_moved_tag=accept_moved_tag)
    _finish(place, changed, style, dry_run=dry_run, shows_texts=True)


@pack_command.command("remove")
@click.argument("name")
@dry_run_option
@format_option()
@global_option
@in_repository
def remove_command(place: Place, name: str, dry_run: bool, style: str) -> None:
    """Remove a pack and its copy, and build."""
    from instructc.compiler.commands.pack import command as pack

    _finish(place, pack.remove(place.workspace, name, dry_run=dry_run), style, dry_run=dry_run)


@pack_command.command("list")
@click.option(
    "--outdated", is_flag=True, help="Ask each source for its versions, and compare the copy with it."
)
@format_option()
@global_option
@in_repository
def list_command(place: Place, outdated: bool, style: str) -> None:
    """List the packs and their versions."""
    from instructc.compiler.commands.pack.listing import listed

    rows = listed(place.workspace, outdated=outdated)
    if style == "json":
        echo_json({"packs": rows})
    elif rows:
        columns = [key for key in _COLUMNS if key in rows[0]]
        echo(table([tuple(map(str.capitalize, columns)), *(_cells(row, columns) for row in rows)]))
        for row in rows:
            for remark in _remarks(row):
                echo(plain(f"{row['name']}: {remark}"))
    else:
        echo("There are no packs. `instructc pack add NAME SOURCE` adds one.")


def finish_in_pack(folder: Path, style: str, *, strict: bool, lints: bool) -> NoReturn:
    """`check` or `lint`, for a pack's author."""
    from instructc.compiler.commands.pack.authoring import examine

    outcome = examine(folder, lints=lints)
    summary = "No faults found in this pack."
    if outcome.fails(strict=True):
        summary = printing.tally(outcome)
    printing.finish(folder, outcome, style, strict=strict, summary=summary)


def _cells(row: Mapping[str, Any], columns: Sequence[str]) -> tuple[str, ...]:
    cells = {key: row[key] or "-" for key in columns}
    cells["commit"] = cells["commit"][:10]
    if "latest" in row and not row["version"]:
        cells["latest"] = cells["latest"][:10]
    return tuple(cells.values())


def _remarks(row: Mapping[str, Any]) -> Iterator[str]:
    labels = {
        "allow": "allowed",
        "excluded": "excluded",
        "held_back": "held back",
        "differs": "unlike its source",
    }
    for key, label in labels.items():
        if row.get(key):
            yield f"{label}: {listing(row[key])}"
    for each in row["overridden"] or ():
        yield f"{each['by']} {each['relation']} {each['id']}"
    if row.get("moved_tag"):
        yield f"the tag {row['version']} has moved or is gone"
    if row["commit"] and row.get("differs", ()) is None:
        yield "its source does not have the pinned commit, so the copy could not be compared"


def _from_root(place: Place, source: str) -> str:
    """A relative path is typed from the working folder, and stored from the root."""
    from instructc.compiler.source.packs.addresses import is_local

    if (
        not source
        or not is_local(source)
        or os.path.isabs(source)
        or source.lower().startswith(("file:", "-", "~/"))
    ):
        return source
    return Path(os.path.relpath(place.start / source, place.root)).as_posix()


def _finish(
    place: Place, changed: "Changed", style: str, *, dry_run: bool, shows_texts: bool = False
) -> NoReturn:
    from dataclasses import replace

    from instructc.compiler.cli import diff_pages

    review, home = changed.review, active_home()
    if review and home:
        texts = [each._replace(path=home.shown(each.path)) for each in review.texts]
        review = replace(review, texts=texts)
    if style == "text":
        paragraphs = ["\n".join(_program_lines(changed)), "\n".join(_move_lines(changed))]
        if review and changed.moves:
            paragraphs += diff_pages.details(review if shows_texts else replace(review, texts=()))
        for paragraph in filter(None, paragraphs):
            echo(f"{paragraph}\n")
    more = {
        "programs": [each._asdict() for each in changed.programs],
        "deliveries": [each._asdict() for each in review.changes] if review else [],
    }
    summary = printing.write_summary(changed.outcome, dry_run=dry_run)
    printing.finish(
        place.root,
        changed.outcome,
        style,
        summary=summary,
        shows_budgets=False,
        more=more,
        tree=changed.refused,
    )


def _program_lines(changed: "Changed") -> Iterator[str]:
    for each in changed.programs:
        note = "which runs on your machine"
        if not each.is_allowed:
            note = "which `allow` leaves out"
        elif each.kind == "permission":
            note = "which widens what an agent may do"
        yield click.style(
            plain(f"The pack {each.pack} {each.action} the {each.kind} `{each.name}`, {note}:"), bold=True
        )
        if each.before and each.before != each.after:
            yield plain(f"  - {each.before}")
        if each.after:
            yield plain(f"  + {each.after}")


def _move_lines(changed: "Changed") -> Iterator[str]:
    for name, before, after in changed.moves:
        old, new = _version(before), _version(after)
        yield plain(f"{name}: {old} -> {new}" if old != new else f"{name}: changed")
    yield from (
        plain(each.message)
        for each in changed.outcome.diagnostics
        if each.code in _ABOUT_VERSIONS and not each.is_error
    )
    if changed.moves and changed.refused:
        yield "That is not done, as the build would then fail:"
    elif changed.moves and changed.review is None:
        yield "What each agent gets is not compared, as the source did not compile before."


def _version(pin: "Pin | None") -> str:
    if pin is None:
        return "none"
    return pin.version or (pin.commit or "")[:10] or pin.source
