"""Finds a path on which two documents that conflict would both apply."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice, product

from instructc.compiler.graph.edges import Edge
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.scope import Scope
from instructc.schemas.tree import Tree
from instructc.targets import is_output_path

_MAX_EXAMPLES = 2000


def check_conflicts(tree: Tree, pairs: Iterable[tuple[Edge, Scope, Scope]]) -> Iterator[Diagnostic]:
    @cache
    def files_below(folder: str) -> list[str]:
        found = (path for path in tree.walk(folder) if not paths.within(path, paths.SOURCE))
        return sorted((path for path in found if not is_output_path(path)), key=lambda path: path[0] == ".")

    reported = set()
    for edge, ours, theirs in pairs:
        upper, lower = sorted((ours.base, theirs.base), key=len)
        both = frozenset((edge.source.id, edge.target.id))
        if both in reported or not (ours and theirs and paths.within(lower, upper)):
            continue
        candidates = chain(files_below(lower), _examples(ours, theirs))
        shared = (p for p in candidates if ours.matches(p) and theirs.matches(p) and not tree.is_ignored(p))
        if path := next(shared, None):
            reported.add(both)
            where = path if tree.kind(path) else f"a file such as {path}"
            message = f"{edge.source.id} conflicts with {edge.target.id}, and both apply to {where}"
            fix = "Narrow one scope, retire one document, or state the exception with `overrides`."
            yield error("conflict", edge.at, message, fix, edge.target.at("scope"))


def _examples(ours: Scope, theirs: Scope) -> Iterator[str]:
    """Paths that do not exist yet: the folder of one pattern with the file name of another."""
    for first, second in islice(product(ours.include, theirs.include), _MAX_EXAMPLES):
        one, other = first.example(), second.example()
        yield from (one, other)
        yield paths.child(paths.parent(one), paths.name(other))
        yield paths.child(paths.parent(other), paths.name(one))
        yield from (paths.child(first.base, other), paths.child(second.base, one))
