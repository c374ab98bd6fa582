"""`list`, `show`, `graph`, `report` and `mcp`: the commands that only look at the source."""

import sys
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from instructc.compiler.cli.options import TYPED_PATH, Invocation, choice, command, complete_id
from instructc.compiler.cli.terminal import echo, echo_text, plain, table
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Location, count, listing
from instructc.schemas.kinds import ALL_STATUSES, TYPES
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths

if TYPE_CHECKING:
    from instructc.compiler.graph.project import Project


@command("list")
@click.option("--type", "kinds", type=choice(TYPES), multiple=True, help="Only those of this type.")
@click.option(
    "--status", "statuses", type=choice(ALL_STATUSES), multiple=True, help="Only those with this status."
)
@click.option("--tag", "tags", multiple=True, help="Only those with this tag.")
@click.option("--path", "files", type=TYPED_PATH, multiple=True, help="Only those that apply to a file.")
@click.option(
    "--coverage", is_flag=True, help="Show what is not tied to a rule, a reason, a check or a file."
)
def list_command(
    run: Invocation,
    kinds: Sequence[str],
    statuses: Sequence[str],
    tags: Sequence[str],
    files: Sequence[Path],
    coverage: bool,
) -> None:
    """List the documents."""
    from instructc.compiler.delivery.describing import in_brief

    compiled, project = run.read()
    documents = list(project.source.documents)
    if kinds:
        documents = [each for each in documents if each.type in kinds]
    if statuses:
        documents = [each for each in documents if project.status_of(each) in statuses]
    if tags:
        wanted = set(map(str.lower, tags))
        documents = [each for each in documents if wanted.issubset(map(str.lower, each.meta.tags))]
    if files:
        inner = list(map(run.file, files))
        documents = [
            each for each in documents if any(map(project.live.get(each.id, each).scope.matches, inner))
        ]
    briefs = [in_brief(project, document) for document in documents]
    summary, more = _document_table(briefs), dict[str, object](documents=briefs)
    if coverage:
        summary, more["coverage"] = _coverage(project, {each.id for each in documents})
    run.finish(Outcome(compiled.errors), summary, more=more)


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


def _document_table(briefs: Sequence[Mapping[str, Any]]) -> str:
    if not briefs:
        return "No document matches."
    rows = [(each["id"], each["type"], each["status"], _applies_to(each), each["title"]) for each in briefs]
    return table([("Id", "Type", "Status", "Applies", "Title"), *rows])


def _applies_to(brief: Mapping[str, Any]) -> str:
    return ", ".join(brief["scope"]) or (f"when: {brief['when']}" if brief["when"] else "everywhere")


@command("show")
@click.argument("id", shell_complete=complete_id)
def show_command(run: Invocation, id: str) -> None:
    """Show a document's relations, scope and outputs."""
    from instructc.compiler.delivery.describing import in_full

    compiled, project = run.read()
    document = project.source.ids.require(id, Location(paths.SOURCE))
    details = in_full(compiled, document, most_files=1000)
    lines = [click.style(plain(details["title"]), bold=True)]
    lines += (f"{label:12}{plain(value)}" for label, value in _labelled_fields(details))
    run.finish(Outcome(compiled.errors), "\n".join(lines), more={"document": details})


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


@command("graph", formats=("mermaid", "dot", "json"))
@click.argument("id", required=False, shell_complete=complete_id)
@click.option(
    "--depth", type=click.IntRange(min=0), default=1, metavar="N", help="Relations away from ID. Default: 1."
)
@click.option(
    "--all",
    "with_delivery",
    is_flag=True,
    help="Add scopes, outputs, and the paths and symbols that texts name.",
)
def graph_command(run: Invocation, id: str | None, depth: int, with_delivery: bool) -> None:
    """Print the graph of relations, whole or around one document."""
    from instructc.compiler.commands import graph as diagrams

    compiled, project = run.read()
    with_names = bool(id) or run.style == "json"
    graph = diagrams.diagram(compiled, with_delivery=with_delivery, with_names=with_names)
    if id:
        centre = id if id in graph else project.source.ids.require(id, Location(paths.SOURCE)).id
        graph = diagrams.around(graph, centre, depth)
    if run.style == "json":
        run.finish(Outcome(compiled.errors), more=diagrams.as_json(graph))
    echo_text(diagrams.as_dot(graph) if run.style == "dot" else diagrams.as_mermaid(graph))
    run.show_aside(Outcome(compiled.errors))
    sys.exit(int(bool(compiled.errors)))


@command("report", formats=())
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: instructc-report.html."
)
def report_command(run: Invocation, output: Path | None) -> None:
    """Write one HTML page that shows what each agent is told."""
    from instructc.compiler.commands.report.content import gather
    from instructc.compiler.commands.report.page import GENERATOR, page
    from instructc.compiler.workspace.disk.files import write_elsewhere
    from instructc.compiler.workspace.disk.tree import DiskTree

    target = run.start / (output or paths.REPORT)
    old = DiskTree(Workspace(target.parent)).read_leniently(target.name)
    if old and GENERATOR not in old[:200]:
        raise click.BadParameter(f"{target} exists, and is no report", param_hint="--output")
    write_elsewhere(target, page(gather(run.workspace)))
    echo(f"Wrote {plain(str(target))}")


@command("mcp", formats=())
def mcp_command(run: Invocation) -> None:
    """Serve the source tree to an agent, as a local MCP server."""
    try:
        from instructc.compiler.commands.mcp import serve
    except ImportError:
        raise click.ClickException("this needs the extra `mcp`: install `instructc[mcp]`") from None
    serve(run.workspace)
