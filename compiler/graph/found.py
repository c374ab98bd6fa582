"""Adds the edges that nobody declared, and answers what rests on a document."""

from bisect import bisect_right
from collections.abc import Collection, Iterator

import networkx

from instructc.compiler.graph import references
from instructc.compiler.graph.network import IMPORTS, MENTIONS, NAMES
from instructc.compiler.graph.project import Project
from instructc.schemas.document import Document
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths

_RESTS_ON = ("implements", "requires", "overrides", "part_of", IMPORTS)


def add_found_edges(project: Project, gone: Collection[str] = ()) -> None:
    """Each edge gets the `sections` of its text that it stands in. Paths that are `gone` count as files."""
    graph, source = project.graph, project.source
    index = FileIndex({*source.tree.walk(), *gone})
    for document in source.documents:
        body = document.body
        found = [
            *(
                (MENTIONS, each.target.id, each.start)
                for each in references.mentions(source.ids, body, document.path)
            ),
            *(
                (NAMES, graph.add_node("symbol", name), span.start)
                for span, name in references.named_symbols(body)
            ),
        ]
        for span, written in references.named_paths(body):
            path = _path_meant(index, written, document)
            if path and path not in source.ids.by_member:
                found.append((NAMES, graph.add_node("file", path), span.start))
        for kind, node, offset in found:
            graph.network.add_edge(document.id, node, kind)
            edge, line = graph.network.edges[document.id, node, kind], body.line_of(offset)
            edge.setdefault("line", document.body_line + line)
            section = bisect_right(body.headings, line, key=lambda heading: heading.line)
            edge.setdefault("sections", set()).add(section)


def _path_meant(index: FileIndex, written: str, document: Document) -> str:
    """A path may start at any folder above the text or its scope, or anywhere if only one path ends so."""
    candidates = index.ending_in(written)
    bases = [*reversed(paths.chain(document.scope.base)), *reversed(paths.chain(paths.parent(document.path)))]
    for path in (paths.child(base, written) for base in bases):
        if path in candidates:
            return path
    return candidates[0] if len(candidates) == 1 else ""


def resting_on(project: Project, document: Document) -> Iterator[tuple[Document, str, str]]:
    """Each live document that depends on this one at any remove, or cites it; the edge's kind and its end."""
    network, documents = project.graph.network, project.source.ids.exact

    def is_followed(source: str, target: str, kind: object) -> bool:
        cites = kind == MENTIONS and target == document.id and not documents[source].is_record
        return source in project.live and (cites or kind in _RESTS_ON)

    view = networkx.subgraph_view(network, filter_edge=is_followed)
    for target, source in networkx.bfs_edges(view, document.id, reverse=True):
        yield documents[source], next(iter(view[source][target])), target


def reasons_for(
    project: Project, id: str, sections: set[int] | None = None
) -> Iterator[tuple[Document, str]]:
    """The live decisions and specs that a document implements or cites, each with the kind of the edge.

    With `sections`, only the citations in those count. What one record cites is no reason for it.
    """
    documents = project.source.ids.exact
    for _, target, kind, data in project.graph.network.out_edges(id, keys=True, data=True):
        if target not in project.live or not documents[target].is_reason:
            continue
        is_cited = kind == MENTIONS and not documents[id].is_reason
        if kind in ("implements", "requires") or (
            is_cited and (sections is None or sections & data["sections"])
        ):
            yield documents[target], kind
