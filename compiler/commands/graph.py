"""`graph`: views of the project's graph, and their text forms."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import networkx

from instructc.compiler.graph.found import add_found_edges
from instructc.compiler.pipeline import Compiled
from instructc.schemas.syntax.inline import unescaped

Diagram: TypeAlias = "networkx.MultiDiGraph[str]"
_SHAPES = {
    "decision": ("{{%s}}", "hexagon"),
    "spec": ("[[%s]]", "component"),
    "file": ("[/%s/]", "note"),
    "scope": ("([%s])", "ellipse"),
    "server": (">%s]", "box3d"),
    "output": ("[(%s)]", "cylinder"),
}
"""In Mermaid and in DOT."""
_BOX = ("[%s]", "box")


def diagram(compiled: Compiled, *, with_delivery: bool = False, with_names: bool = False) -> Diagram:
    """A view of the project's graph, whose nodes then have what a reader needs. Raises InputError."""
    project, network = compiled.readable_project(), compiled.graph.network
    declared = set(network)
    add_found_edges(project)
    networkx.set_node_attributes(network, True, "live")
    for document in project.source.documents:
        attributes = network.nodes[document.id]
        attributes["label"] = unescaped(document.title)
        attributes["live"] = document.id in project.live
        attributes["status"] = project.status_of(document)
    if with_delivery:
        return network
    shown = _view(network, lambda node: network.nodes[node]["type"] not in ("scope", "output"))
    return _view(shown, lambda node: with_names or node in declared)


def around(graph: Diagram, id: str, depth: int) -> Diagram:
    """The part of the graph within `depth` edges of a node, in either direction."""
    near = networkx.single_source_shortest_path_length(graph.to_undirected(as_view=True), id, depth)
    return _view(graph, lambda node: node in near)


def _view(graph: Diagram, is_shown: Callable[[str], bool]) -> Diagram:
    return cast(Diagram, networkx.subgraph_view(graph, filter_node=is_shown))


def as_json(graph: Diagram) -> dict[str, Any]:
    return {
        "nodes": [
            {"id": id, "type": data["type"], "label": data["label"], **data}
            for id, data in graph.nodes(data=True)
        ],
        "edges": [
            {"source": a, "target": b, "relation": relation} for a, b, relation in graph.edges(keys=True)
        ],
    }


def _label_lines(id: str, node: dict[str, Any]) -> list[str]:
    """A node's label. A document also shows its id and, unless it is live, its status."""
    if "status" not in node:
        return [node["label"]]
    if node["live"]:
        return [node["label"], id]
    return [node["label"], f"{id} ({node['status']})"]


def _mermaid_string(lines: list[str]) -> str:
    escaped = (re.sub(r"[^\w ./(),-]", lambda found: f"#{ord(found[0])};", line) for line in lines)
    return '"' + "<br>".join(escaped) + '"'


def as_mermaid(graph: Diagram) -> str:
    names = {id: f"n{number}" for number, id in enumerate(graph)}
    lines = ["flowchart LR", "  classDef dead stroke-dasharray:4,opacity:0.6"]
    for id, node in graph.nodes(data=True):
        shape = _SHAPES.get(node["type"], _BOX)[0] % _mermaid_string(_label_lines(id, node))
        if not node["live"]:
            shape += ":::dead"
        lines.append(f"  {names[id]}{shape}")
    for source, target, relation in graph.edges(keys=True):
        lines.append(f"  {names[source]} -->|{relation}| {names[target]}")
    return "\n".join(lines)


def _dot_string(*lines: str) -> str:
    escaped = (re.sub(r'["\\]', r"\\\g<0>", line) for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def as_dot(graph: Diagram) -> str:
    lines = ["digraph instructions {", "  rankdir=LR;"]
    for id, node in graph.nodes(data=True):
        style = f"shape={_SHAPES.get(node['type'], _BOX)[1]}"
        if not node["live"]:
            style += ", style=dashed"
        lines.append(f"  {_dot_string(id)} [label={_dot_string(*_label_lines(id, node))}, {style}];")
    for source, target, relation in graph.edges(keys=True):
        lines.append(f"  {_dot_string(source)} -> {_dot_string(target)} [label={_dot_string(relation)}];")
    return "\n".join([*lines, "}"])
