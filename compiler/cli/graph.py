"""`graph`."""

import sys

import click

from instructc.compiler.cli import printing
from instructc.compiler.cli.options import Place, complete_id, in_repository
from instructc.compiler.cli.terminal import echo, echo_text
from instructc.schemas.diagnostic import Location
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths


@click.command("graph")
@click.argument("id", required=False, shell_complete=complete_id)
@click.option(
    "--depth",
    type=click.IntRange(min=0),
    default=1,
    metavar="N",
    help="How many relations away from ID. Default: 1.",
)
@click.option(
    "--all",
    "with_delivery",
    is_flag=True,
    help="Add scopes, outputs, and the paths and symbols that texts name.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["mermaid", "dot", "json"], case_sensitive=False),
    default="mermaid",
    help="The form of the output. Default: mermaid.",
)
@in_repository
def graph_command(place: Place, id: str | None, depth: int, with_delivery: bool, style: str) -> None:
    """Print the graph of relations, whole or around one document."""
    from instructc.compiler.commands import graph as diagrams

    compiled, project = place.read()
    graph = diagrams.diagram(compiled, with_delivery=with_delivery, with_names=bool(id) or style == "json")
    if id:
        centre = id if id in graph else project.source.ids.require(id, Location(paths.SOURCE)).id
        graph = diagrams.around(graph, centre, depth)
    if style == "json":
        printing.finish(place.root, Outcome(compiled.errors), style, more=diagrams.as_json(graph))
    elif style == "dot":
        echo_text(diagrams.as_dot(graph))
    else:
        echo_text(diagrams.as_mermaid(graph))
    for paragraph in printing.diagnostics_text(project.source.tree, compiled.errors):
        echo(f"\n{paragraph}", err=True)
    sys.exit(int(bool(compiled.errors)))
