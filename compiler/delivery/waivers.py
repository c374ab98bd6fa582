"""The lines of a repository that a comment excuses from a rule's checks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from instructc.compiler.graph.project import Project
from instructc.compiler.hook.changes import ChangedFile, Changes
from instructc.compiler.hook.waivers import MARK, waivers_in
from instructc.compiler.render.enforcement import enforced
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.targets.registry import is_output_path


class Waived(NamedTuple):
    rule: str
    path: str
    line: int
    reason: str


def waivers(project: Project, files: Iterable[str] | None = None, new: Changes | None = None) -> list[Waived]:
    """Those in the `files`, by default in all; with `new`, only those that it adds. Raises OSError."""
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
        for waived in _in_file(path, tree.read_leniently(path), new, sorted(ids))
    ]


def _in_file(path: str, text: str, new: Changes | None, ids: list[str]) -> Iterator[Waived]:
    if MARK not in text:
        return
    file = ChangedFile(path, text, lambda: new.texts_at_base(path, text) if new else [])
    for index in file.added(lambda lines: {at for at, line in enumerate(lines) if MARK in line}):
        for waiver in waivers_in(file.lines[index]):
            yield from (Waived(id, path, index + 1, waiver.reason) for id in ids if waiver.is_for(id))
