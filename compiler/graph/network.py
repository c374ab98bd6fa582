"""The project's one networkx graph, and the queries on it.

A document's node is its id. The other nodes are named `file:PATH`, `scope:PATTERNS`, `server:NAME`,
`output:PATH` and `symbol::NAME`. An id has one colon at most, after the name of its pack, which cannot be one
of the first four words. An edge's key is its kind: a relation, `imports`, `applies-to`, `text-in`,
`pointer-in`, `mentions` or `names`.

networkx takes longer to import than a small tree takes to build. So the graph is made on first use, and the
queries do not use it while there is neither a relation nor an import.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import TYPE_CHECKING, Any

from instructc.compiler.graph.relations import SERVER, Edge, declared_edges, required_servers
from instructc.compiler.source.imports import Import
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, InputError, error
from instructc.schemas.document import Document
from instructc.schemas.kinds import Relation
from instructc.schemas.output import Output, SettingsPatch, blocks_of
from instructc.schemas.patterns.scope import Scope

if TYPE_CHECKING:
    from networkx import MultiDiGraph

MAX_IMPORT_CHAIN = 100
MENTIONS, NAMES = "mentions", "names"
"""These are found in the texts, and change no output."""
IMPORTS, APPLIES_TO, TEXT_IN, POINTER_IN = "imports", "applies-to", "text-in", "pointer-in"
_ACYCLIC: tuple[Relation, ...] = ("requires", "supersedes", "overrides", "part_of")
_LONGEST_SHOWN_PATH = 20


def _networkx() -> Any:
    import networkx

    return networkx


class Graph:
    """Raises InputError if the imports go too deep. A relation that has a cycle is reported and left out."""

    def __init__(self, source: Source, faults: list[Diagnostic]) -> None:
        self._source = source
        self._faults = faults
        self._numbers = count()
        self._starts: dict[str, set[str]] = defaultdict(set)  # For each relation, the ids that have it.
        declared = list(declared_edges(source, faults))
        self._has_edges = bool(declared or source.imports.of)
        self._add_relations(declared)
        self._add_imports()
        if self._check_imports():
            self._add_relations(self._implied_by_imports())
        for relation in _ACYCLIC:
            self._remove_if_cyclic(relation)

    @cached_property
    def network(self) -> "MultiDiGraph[str]":
        network: MultiDiGraph[str] = _networkx().MultiDiGraph()
        for document in self._source.documents:
            network.add_node(document.id, type=document.type)
        for name in self._source.config.servers:
            network.add_node(SERVER + name, type="server", label=name)
        for document in self._source.documents if self._source.config.servers else ():
            for name in required_servers(self._source, document):
                network.add_edge(document.id, SERVER + name, "requires")
        return network

    def relations(self, *kinds: Relation) -> list[Edge]:
        """The edges of these relations, or of all, in the order in which they were written."""
        starts = {id for kind in kinds or self._starts for id in self._starts[kind]}
        return self._relations_among(lambda: self.network.edges(starts, keys=True, data=True), kinds)

    def relations_from(self, document: Document, *kinds: Relation) -> list[Edge]:
        return self._relations_among(lambda: self.network.out_edges(document.id, keys=True, data=True), kinds)

    def relations_to(self, document: Document, *kinds: Relation) -> list[Edge]:
        return self._relations_among(lambda: self.network.in_edges(document.id, keys=True, data=True), kinds)

    def _relations_among(self, edges: Callable[[], Iterable[Any]], kinds: Collection[str]) -> list[Edge]:
        """Only a relation between two documents has an `edge`."""
        if not self._has_edges:
            return []
        found = [data for _, _, kind, data in edges() if "edge" in data and (not kinds or kind in kinds)]
        return [data["edge"] for data in sorted(found, key=lambda data: data["number"])]

    def downstream(self, relation: Relation) -> list[Document]:
        """The documents that have this relation, each before those that it names."""
        edges = self.relations(relation)
        if not edges:
            return []
        ids = _networkx().topological_sort(self._view_of(edges))
        return [self._source.ids.exact[id] for id in ids]

    def reading_order(self, ids: Sequence[str]) -> list[str]:
        """The ids in their order, but each after those that it requires or is an exception to."""
        if len(ids) < 2 or not self._ordering_edges:
            return list(ids)
        places = {id: place for place, id in enumerate(ids)}
        networkx = _networkx()
        among = networkx.subgraph_view(
            self.network,
            filter_node=networkx.filters.show_nodes(ids),
            filter_edge=lambda *edge: edge in self._ordering_edges,
        )
        return list(networkx.lexicographical_topological_sort(networkx.reverse_view(among), places.get))

    def imported_by(self, path: str) -> list[Import]:
        """One import for each file that `path` reaches without passing through a document."""
        if path not in self._source.imports.of:
            return []
        start = self._node_at(path)

        def is_followed(importer: str, imported: str, kind: str) -> bool:
            return kind == IMPORTS and (importer == start or importer not in self._source.ids.exact)

        networkx = _networkx()
        steps = networkx.bfs_edges(networkx.subgraph_view(self.network, filter_edge=is_followed), start)
        return [self.network.edges[importer, imported, IMPORTS]["first"] for importer, imported in steps]

    def add_delivery(self, scopes: Mapping[str, Scope], outputs: Mapping[str, Output]) -> None:
        """Adds where each document applies, and the outputs that carry it."""
        for id, scope in scopes.items():
            self.network.add_edge(id, self.add_node("scope", scope.describe().replace("`", "")), APPLIES_TO)
        for path, output in outputs.items():
            if isinstance(output, SettingsPatch):
                for name in filter(None, (entry.name for entry in output.entries)):
                    self.network.add_edge(SERVER + name, self.add_node("output", path), TEXT_IN)
            for block in blocks_of(output):
                if block.role in ("body", "pointer", "record"):
                    kind = TEXT_IN if block.role == "body" else POINTER_IN
                    self.network.add_edge(block.id, self.add_node("output", path), kind)

    def outputs_of(self, document: Document) -> dict[str, str]:
        """After `add_delivery`: each output that carries it, with TEXT_IN or else POINTER_IN."""
        found = {}
        for node, kinds in self.network[document.id].items():
            if self.network.nodes[node]["type"] == "output":
                found[self.network.nodes[node]["label"]] = TEXT_IN if TEXT_IN in kinds else POINTER_IN
        return found

    def touched_by(self, document: Document) -> list[str]:
        """After `add_delivery`: the outputs that a change of this document can alter.

        They carry it, a document with a relation to it, or one that it requires, supersedes or is part of.
        """
        networkx = _networkx()
        steering = networkx.subgraph_view(
            self.network, filter_edge=lambda _, __, kind: kind in ("requires", "supersedes", "part_of")
        )
        ids = {document.id, *networkx.descendants(steering, document.id)} & self._source.ids.exact.keys()
        ids.update(edge.source.id for edge in self.relations_to(document))
        return sorted({path for id in ids for path in self.outputs_of(self._source.ids.exact[id])})

    def add_node(self, kind: str, label: str) -> str:
        node = f"symbol::{label}" if kind == "symbol" else f"{kind}:{label}"
        self.network.add_node(node, type=kind, label=label)
        return node

    def _node_at(self, path: str) -> str:
        if path in self._source.ids.by_path:
            return self._source.ids.by_path[path].id
        return self.add_node("file", path)

    def _path_at(self, node: str) -> str:
        if node in self._source.ids.exact:
            return self._source.ids.exact[node].path
        return node.removeprefix("file:")

    def _add_relations(self, edges: Iterable[Edge]) -> None:
        """A relation that is stated twice keeps its first location, and takes its last place in the order."""
        for edge in edges:
            self._starts[edge.relation].add(edge.source.id)
            self.network.add_edge(*_key_of(edge), number=next(self._numbers))
            self.network.edges[_key_of(edge)].setdefault("edge", edge)

    def _add_imports(self) -> None:
        for path, imports in sorted(self._source.imports.of.items()):
            for each in imports:
                key = self._node_at(path), self._node_at(each.path), IMPORTS
                if not self.network.has_edge(*key):
                    self.network.add_edge(*key, first=each)

    def _implied_by_imports(self) -> list[Edge]:
        """To import a document is to require it, so that its text still arrives once."""
        by_path = self._source.ids.by_path
        return [
            Edge(document, "requires", by_path[each.path], each.at)
            for document in self._source.documents
            for each in self.imported_by(document.path)
            if each.path in by_path
        ]

    def _check_imports(self) -> bool:
        """Returns whether they are free of cycles."""
        if not self._source.imports.of:
            return True
        keys = [(a, b, kind) for a, b, kind in self.network.edges(keys=True) if kind == IMPORTS]
        view = _networkx().edge_subgraph(self.network, keys)
        cycles = _cycles(view)
        for cycle in cycles:
            at = view.edges[cycle[0], cycle[1], IMPORTS]["first"].at
            message = f"the imports form a cycle: {_shown(list(map(self._path_at, cycle)))}"
            self._faults.append(error("cycle", at, message, "Remove one of these imports."))
        if cycles:
            return False
        chain = _networkx().dag_longest_path(view)
        if len(chain) > MAX_IMPORT_CHAIN:
            at = view.edges[chain[0], chain[1], IMPORTS]["first"].at
            shown = _shown(list(map(self._path_at, chain)))
            message = f"the imports go more than {MAX_IMPORT_CHAIN} deep: {shown}"
            raise InputError(error("import-too-deep", at, message, "Import the files directly."))
        return True

    def _remove_if_cyclic(self, relation: Relation) -> None:
        edges = self.relations(relation)
        cycles = _cycles(self._view_of(edges)) if edges else []
        for cycle in cycles:
            first, *others = (self.network.edges[a, b, relation]["edge"].at for a, b in pairwise(cycle[:5]))
            message = f"`{relation}` forms a cycle: {_shown(cycle)}"
            self._faults.append(error("cycle", first, message, "Remove one of these relations.", *others))
        for edge in edges if cycles else ():
            self.network.remove_edge(*_key_of(edge))

    def _view_of(self, edges: Iterable[Edge]) -> Any:
        return _networkx().edge_subgraph(self.network, map(_key_of, edges))

    @cached_property
    def _ordering_edges(self) -> set[tuple[str, str, str]]:
        """`requires`, and each `overrides` that can hold with it: a required exception still comes first."""
        kept = set(map(_key_of, self.relations("requires")))
        for exception, rule, kind in sorted(map(_key_of, self.relations("overrides"))):
            so_far = _networkx().subgraph_view(self.network, filter_edge=lambda *edge: edge in kept)
            if not _networkx().has_path(so_far, rule, exception):
                kept.add((exception, rule, kind))
        return kept


def _key_of(edge: Edge) -> tuple[str, str, str]:
    return edge.source.id, edge.target.id, edge.relation


def _cycles(view: Any) -> list[list[str]]:
    """One for each knot of the graph, from its first node back to that node."""
    networkx = _networkx()
    found = []
    for knot in networkx.strongly_connected_components(view):
        first = min(knot)
        if len(knot) > 1 or view.has_edge(first, first):
            second = min(knot.intersection(view.successors(first)))
            found.append([first, *networkx.shortest_path(view, second, first)])
    return sorted(found)


def _shown(nodes: Sequence[str]) -> str:
    if len(nodes) > _LONGEST_SHOWN_PATH:
        nodes = [*nodes[:10], "...", *nodes[-9:]]
    return " -> ".join(nodes)
