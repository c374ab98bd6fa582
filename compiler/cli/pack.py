"""`pack add`, `update`, `remove` and `list`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from instructc.compiler.cli.options import Invocation, command, directory_option
from instructc.compiler.cli.terminal import echo, echo_json, plain, table
from instructc.schemas.diagnostic import listing

if TYPE_CHECKING:
    from instructc.compiler.commands.pack.command import Changed
    from instructc.compiler.source.packs.pins import Pin


_ABOUT_VERSIONS = ("moved-tag", "pack-downgrade")
"""These stand at the top too, where a long log cannot hide them."""
_LABELS = {
    "allow": "allowed",
    "excluded": "excluded",
    "held_back": "held back",
    "differs": "unlike its source",
}
_COLUMNS = ("name", "source", "ref", "version", "commit", "latest", "newest")


@click.group("pack")
@directory_option
@click.pass_context
def pack_command(context: click.Context, directory: Path | None) -> None:
    """Share instructions between repositories."""
    context.obj = directory or context.obj


@command("add", "--dry-run", "--global", group=pack_command)
@click.argument("name")
@click.argument("source")
@click.option(
    "--ref", metavar="R", help="A tag, branch or commit, or a pattern for the highest matching tag."
)
@click.option("--folder", metavar="F", help="Where the pack is in its source.")
def add_command(run: Invocation, name: str, source: str, ref: str | None, folder: str | None) -> None:
    """Copy a pack from a git URL or a folder, pin it, and build."""
    from instructc.compiler.commands.pack import command as pack
    from instructc.schemas.config import PackEntry

    entry = PackEntry(_from_root(run, source.strip()), ref or None, folder or None)
    _finish(run, pack.add(run.workspace, name, entry, dry_run=run.dry_run))


@command("update", "--dry-run", "--global", group=pack_command)
@click.argument("name", required=False)
@click.option("--accept-moved-tag", is_flag=True, help="Take a pinned tag that now names another commit.")
def update_command(run: Invocation, name: str | None, accept_moved_tag: bool) -> None:
    """Fetch one pack or all, build, and show what changes."""
    from instructc.compiler.commands.pack import command as pack

    changed = pack.update(run.workspace, name, dry_run=run.dry_run, accepts_moved_tag=accept_moved_tag)
    _finish(run, changed, shows_texts=True)


@command("remove", "--dry-run", "--global", group=pack_command)
@click.argument("name")
def remove_command(run: Invocation, name: str) -> None:
    """Remove a pack and its copy, and build."""
    from instructc.compiler.commands.pack import command as pack

    _finish(run, pack.remove(run.workspace, name, dry_run=run.dry_run))


@command("list", "--global", group=pack_command)
@click.option(
    "--outdated", is_flag=True, help="Ask each source for its versions, and compare the copy with it."
)
def list_command(run: Invocation, outdated: bool) -> None:
    """List the packs and their versions."""
    from instructc.compiler.commands.pack.listing import listed

    rows = listed(run.workspace, outdated=outdated)
    if run.style == "json":
        echo_json({"packs": rows})
    elif rows:
        columns = [key for key in _COLUMNS if key in rows[0]]
        echo(table([tuple(map(str.capitalize, columns)), *(_cells(row, columns) for row in rows)]))
        for row in rows:
            for remark in _remarks(row):
                echo(plain(f"{row['name']}: {remark}"))
    else:
        echo("There are no packs. `instructc pack add NAME SOURCE` adds one.")


def _cells(row: Mapping[str, Any], columns: Sequence[str]) -> tuple[str, ...]:
    cells = {key: row[key] or "-" for key in columns}
    cells["commit"] = cells["commit"][:10]
    if "latest" in row and not row["version"]:
        cells["latest"] = cells["latest"][:10]
    return tuple(cells.values())


def _remarks(row: Mapping[str, Any]) -> Iterator[str]:
    for key, label in _LABELS.items():
        if row.get(key):
            yield f"{label}: {listing(row[key])}"
    for each in row["overridden"] or ():
        yield f"{each['by']} {each['relation']} {each['id']}"
    if row.get("moved_tag"):
        yield f"the tag {row['version']} has moved or is gone"
    if row["commit"] and row.get("differs", ()) is None:
        yield "its source does not have the pinned commit, so the copy could not be compared"


def _from_root(run: Invocation, source: str) -> str:
    """A relative path is typed from the working folder, and stored from the root."""
    from instructc.compiler.source.packs.addresses import is_local

    is_relative = is_local(source) and not os.path.isabs(source)
    if not source or not is_relative or source.lower().startswith(("file:", "-", "~/")):
        return source
    return Path(os.path.relpath(run.start / source, run.root)).as_posix()


def _finish(run: Invocation, changed: "Changed", *, shows_texts: bool = False) -> NoReturn:
    from instructc.compiler.cli import diff_pages

    review = changed.review
    if review and run.home:
        texts = [each._replace(path=run.home.shown(each.path)) for each in review.texts]
        review = replace(review, texts=texts)
    if run.style == "text":
        paragraphs = ["\n".join(_program_lines(changed)), "\n".join(_move_lines(changed))]
        if review and changed.moves:
            paragraphs += diff_pages.details(review if shows_texts else replace(review, texts=()))
        for paragraph in filter(None, paragraphs):
            echo(f"{paragraph}\n")
    more = {
        "programs": [each._asdict() for each in changed.programs],
        "deliveries": [each._asdict() for each in review.changes] if review else [],
    }
    run.finish_write(changed.outcome, more=more, quoted=changed.refused)


def _program_lines(changed: "Changed") -> Iterator[str]:
    for each in changed.programs:
        note = "which runs on your machine"
        if not each.is_allowed:
            note = "which `allow` leaves out"
        elif each.kind == "permission":
            note = "which widens what an agent may do"
        headline = f"The pack {each.pack} {each.action} the {each.kind} `{each.name}`, {note}:"
        yield click.style(plain(headline), bold=True)
        if each.before and each.before != each.after:
            yield plain(f"  - {each.before}")
        if each.after:
            yield plain(f"  + {each.after}")


def _move_lines(changed: "Changed") -> Iterator[str]:
    for name, before, after in changed.moves:
        old, new = _version(before), _version(after)
        yield plain(f"{name}: {old} -> {new}" if old != new else f"{name}: changed")
    for each in changed.outcome.diagnostics:
        if each.code in _ABOUT_VERSIONS and not each.is_error:
            yield plain(each.message)
    if changed.moves and changed.refused:
        yield "That is not done, as the build would then fail:"
    elif changed.moves and changed.review is None:
        yield "What each agent gets is not compared, as the source did not compile before."


def _version(pin: "Pin | None") -> str:
    if pin is None:
        return "none"
    return pin.version or (pin.commit or "")[:10] or pin.source
