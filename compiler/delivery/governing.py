"""What governs a change of a checkout, and the comments that excuse lines from a rule's checks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from instructc.compiler.graph.impact import affected
from instructc.compiler.graph.project import Project
from instructc.compiler.hook.changes import ChangedFile
from instructc.compiler.hook.waivers import MARK, waiver_in
from instructc.compiler.pipeline import load_project
from instructc.compiler.render.enforcement import enforced
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.schemas.syntax.inline import unescaped
from instructc.targets.registry import is_output_path


def governing(
    tree: Checkout, base: str, given: Sequence[str], faults: list[Diagnostic]
) -> dict[str, list[dict[str, Any]]]:
    """For the `given` paths, or else for what changed since the branch left `base`. Raises InputError."""
    project = load_project(as_if_set_up(tree), faults)
    changed: list[str] = []
    for path in given:
        changed += tree.walk(path) if tree.kind(path) == "folder" else [path]
    before: Tree = Overlay()
    with ExitStack() as processes:
        if not given:
            fork = tree.git.base_of_change(base)
            changed = tree.git.changed_since(fork)
            before = RevisionTree(tree.git, fork, processes) if fork and changed else before
        found = affected(project, changed, before)
        waived = [each._asdict() for each in waivers(project, changed, before)]
    documents = [
        {
            "id": each.document.id,
            "type": each.document.type,
            "title": unescaped(each.document.title),
            "path": each.document.path,
            "because": each.because,
            "files": sorted(each.files),
        }
        for each in found
    ]
    return {"documents": documents, "waivers": waived}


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
    found: list[Waived] = []
    for path, ids in sorted(checked_by.items()):
        if not (paths.within(path, paths.SOURCE) or is_output_path(path)):
            found += _in_file(tree, before, path, sorted(ids))
    return found


def _in_file(tree: Tree, before: Tree | None, path: str, ids: list[str]) -> Iterator[Waived]:
    text = tree.read_leniently(path)
    if MARK not in text:
        return
    file = ChangedFile(path, text, lambda: [before.read_leniently(path)] if before else [])
    for index in file.added(lambda lines: {at for at, line in enumerate(lines) if MARK in line}):
        waiver = waiver_in(file.lines[index])
        if waiver:
            yield from (Waived(id, path, index + 1, waiver.reason) for id in ids if waiver.is_for(id))
