"""The lines of a repository that a comment excuses from a rule's checks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from instructc.compiler.graph.project import Project
from instructc.compiler.hook.changes import ChangedFile
from instructc.compiler.hook.waivers import MARK, waivers_in
from instructc.compiler.render.enforcement import enforced
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import is_output_path


class Waived(NamedTuple):
    rule: str
    path: str
    line: int
    reason: str


def waivers(project: Project, files: Iterable[str] | None = None, before: Tree | None = None) -> list[Waived]:
    """Those in the `files`, by default in all; with `before`, only those that it lacks."""
    rules = [rule for rule in enforced(project, []) if rule.checked]
    if not rules:
        return []
    tree = project.source.tree
    index = FileIndex(tree.walk() if files is None else files)
    checked_by: dict[str, set[str]] = {}
    for rule in rules:
        for path in index.matching(rule.checked):
            checked_by.setdefault(path, set()).add(rule.instruction.id)
    return [
        waived
        for path, ids in sorted(checked_by.items())
        if not (paths.within(path, paths.SOURCE) or is_output_path(path))
        for waived in _in_file(tree, before, path, sorted(ids))
    ]


def _in_file(tree: Tree, before: Tree | None, path: str, ids: list[str]) -> Iterator[Waived]:
    text = tree.read_leniently(path)
    if MARK not in text:
        return
    file = ChangedFile(path, text, lambda: [before.read_leniently(path)] if before else [])
    for index in file.added(lambda lines: {at for at, line in enumerate(lines) if MARK in line}):
        for waiver in waivers_in(file.lines[index]):
            yield from (Waived(id, path, index + 1, waiver.reason) for id in ids if waiver.is_for(id))
