"""`list` and `show`."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, complete_id, format_option, in_repository
from instructc.compiler.cli.terminal import plain, table
from instructc.schemas.diagnostic import Location, count, listing
from instructc.schemas.kinds import ALL_STATUSES, TYPES
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths

if TYPE_CHECKING:
    from instructc.compiler.graph.project import Project


@click.command("list")
@click.option(
    "--type",
    "kinds",
    type=click.Choice(TYPES, case_sensitive=False),
    multiple=True,
    help="Only those of this type.",
)
@click.option(
    "--status",
    "statuses",
    type=click.Choice(ALL_STATUSES, case_sensitive=False),
    multiple=True,
    help="Only those with this status.",
)
@click.option("--tag", "tags", multiple=True, help="Only those with this tag.")
@click.option(
    "--path",
    "files",
    type=click.Path(path_type=Path),
    multiple=True,
    help="Only those whose scope has this file, or one of these.",
)
@click.option(
    "--coverage",
    "shows_coverage",
    is_flag=True,
    help="Show what is not tied to a rule, a reason, a check or a file.",
)
@format_option()
@in_repository
def list_command(
    place: Place,
    kinds: Sequence[str],
    statuses: Sequence[str],
    tags: Sequence[str],
    files: Sequence[Path],
    shows_coverage: bool,
    style: str,
) -> None:
    """List the documents."""
    from instructc.compiler.delivery.describing import in_brief

    compiled, project = place.read()
    documents = list(project.source.documents)
    if kinds:
        documents = [each for each in documents if each.type in kinds]
    if statuses:
        documents = [each for each in documents if project.status_of(each) in statuses]
    if tags:
        documents = [each for each in documents if _lower_case(tags) <= _lower_case(each.meta.tags)]
    if files:
        inner = list(map(place.file, files))
        documents = [
            each for each in documents if any(map(project.live.get(each.id, each).scope.matches, inner))
        ]
    briefs = [in_brief(project, document) for document in documents]
    summary, more = _document_table(briefs), dict[str, object](documents=briefs)
    if shows_coverage:
        summary, more["coverage"] = _coverage(project, {each.id for each in documents})
    printing.finish(place.root, Outcome(compiled.errors), style, summary=summary, more=more)


def _coverage(project: "Project", shown: Container[str]) -> tuple[str, dict[str, list[str]]]:
    """As text and as data."""
    from instructc.compiler.graph.coverage import HEADINGS, coverage
    from instructc.compiler.graph.found import add_found_edges

    add_found_edges(project)
    gaps = {name: [id for id in ids if id in shown] for name, ids in coverage(project)._asdict().items()}
    paragraphs = [
        "\n  ".join([click.style(f"{heading} ({len(ids):,})", bold=True), *map(plain, ids)])
        for heading, ids in zip(HEADINGS, gaps.values(), strict=True)
    ]
    return "\n\n".join(paragraphs), gaps


def _lower_case(tags: Iterable[str]) -> set[str]:
    return {tag.lower() for tag in tags}


def _document_table(briefs: Sequence[Mapping[str, Any]]) -> str:
    if not briefs:
        return "No document matches."
    rows = [(each["id"], each["type"], each["status"], _applies_to(each), each["title"]) for each in briefs]
    return table([("Id", "Type", "Status", "Applies", "Title"), *rows])


def _applies_to(brief: Mapping[str, Any]) -> str:
    return ", ".join(brief["scope"]) or (f"when: {brief['when']}" if brief["when"] else "everywhere")


@click.command("show")
@click.argument("id", shell_complete=complete_id)
@format_option()
@in_repository
def show_command(place: Place, id: str, style: str) -> None:
    """Show a document's relations, scope and outputs."""
    from instructc.compiler.delivery.describing import in_full

    compiled, project = place.read()
    document = project.source.ids.require(id, Location(paths.SOURCE))
    details = in_full(compiled, document, most_files=1000)
    lines = [click.style(plain(details["title"]), bold=True)]
    lines += (f"{label:12}{plain(value)}" for label, value in _labelled_fields(details))
    printing.finish(
        place.root, Outcome(compiled.errors), style, summary="\n".join(lines), more={"document": details}
    )


def _labelled_fields(details: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key in ("id", "path", "type", "status", "priority", "summary"):
        yield key, details[key]
    yield "applies", _applies_to(details)
    for key in ("agents", "tags"):
        if details[key]:
            yield key, ", ".join(details[key])
    for edge in details["relations"]:
        yield edge["relation"], edge["id"]
    for edge in details["related_from"]:
        yield "named by", f"{edge['id']} ({edge['relation']})"
    governed = count(details["file_count"], "file")
    if details["files"]:
        governed += f": {listing(details['files'][:10], 10)}"
    yield "governs", governed
    for output in details["outputs"]:
        yield f"{output['as']} in", output["path"]
