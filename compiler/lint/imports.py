"""An imported file whose text arrives twice, as two scopes overlap and neither holds the other."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations

from instructc.compiler.graph.conflicts import common_path
from instructc.compiler.graph.inliners import MOST_COMPARED, inliners
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import Diagnostic, Location, warning
from instructc.schemas.patterns.file_index import FileIndex


def double_imports(project: Project, index: FileIndex) -> Iterator[Diagnostic]:
    """A warning for each imported file that arrives twice, on the first two documents that show it."""
    overlap = cache(partial(common_path, index))
    for path, importers in inliners(project).items():
        if path not in project.source.imports.files:
            continue
        for one, other in combinations(importers[:MOST_COMPARED], 2):
            if not any(other.is_for(agent.name) for agent in project.audience(one)):
                continue
            shared = overlap(one.scope, other.scope)
            if shared:
                message = f"{one.id} and {other.id} both import {path}, so it arrives twice on {shared}"
                fix = f"Move the import to a new document with the scope of {one.id}, which both require."
                at, related = _import_location(project, other, path), _import_location(project, one, path)
                yield warning("imported-twice", at, message, fix, related)
                break


def _import_location(project: Project, importer: Instruction, path: str) -> Location:
    return next(each.at for each in project.graph.imported_by(importer.document.path) if each.path == path)
