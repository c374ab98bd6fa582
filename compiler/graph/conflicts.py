"""Finds a path on which two documents that conflict would both apply."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain, islice, product

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.relations import Edge
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import is_output_path

_MAX_EXAMPLES = 2000


def check_conflicts(
    tree: Tree, edges: Sequence[Edge], live: Mapping[str, Instruction]
) -> Iterator[Diagnostic]:
    """An error for each pair of conflicting documents that some agent gets for the same path."""
    index, reported = cache(partial(project_files, tree)), set()
    for edge in edges:
        one, other = live.get(edge.source.id), live.get(edge.target.id)
        if not (one and other) or (one.agents and other.agents and one.agents.isdisjoint(other.agents)):
            continue
        if (other, one) not in reported and (path := common_path(index(), one.scope, other.scope)):
            reported.add((one, other))
            where = path if tree.kind(path) else f"a file such as {path}"
            message = f"{one.id} conflicts with {other.id}, and both apply to {where}"
            fix = "Narrow one scope, retire one document, or state the exception with `overrides`."
            yield error("conflict", edge.at, message, fix, edge.target.at("scope"))


def is_ours(path: str) -> bool:
    """Whether a file is in the source tree, or is one that a build may write."""
    return paths.within(path, paths.SOURCE) or is_output_path(path)


def project_files(tree: Tree) -> FileIndex:
    """The repository's files, without the source tree and the outputs."""
    return FileIndex(path for path in tree.walk() if not is_ours(path))


def common_path(index: FileIndex, one: Scope, other: Scope) -> str | None:
    """A path in both scopes: a file of the repository if there is one, else one that could be made."""
    upper, lower = sorted((one, other), key=lambda scope: (len(scope.base), not scope.is_everywhere))
    if not (one and other and paths.within(lower.base, upper.base)):
        return None
    existing = (path for path in index.matching(lower) if not path.startswith("."))
    for path in chain(existing, _examples(one, other)):
        if one.matches(path) and other.matches(path):
            return path
    return None


def _examples(ours: Scope, theirs: Scope) -> Iterator[str]:
    """Paths that do not exist yet: the folder of one pattern with the file name of another."""
    for first, second in islice(product(ours.include, theirs.include), _MAX_EXAMPLES):
        one, other = first.example(), second.example()
        yield from (one, other)
        yield paths.child(paths.parent(one), paths.name(other))
        yield paths.child(paths.parent(other), paths.name(one))
        yield from (paths.child(first.base, other), paths.child(second.base, one))
