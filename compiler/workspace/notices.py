"""Shows each notice only in the first build that it applies to.

The lock is the only memory of the last build, so a cause counts as old if the lock shows its effect.
"""

from collections.abc import Iterable, Mapping, Sequence

from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.plan import Plan
from instructc.compiler.workspace.ownership.lock import Record, record_of
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.repo import paths

_SAID_ONCE = ("agent-overlap", "folded-pointers", "widened-agents", "no-reader", "left-gap")


def standing(compiled: Compiled) -> set[Diagnostic]:
    """The remarks that a build does not repeat."""
    project = compiled.project
    if project is None:
        return set()
    return {each for each in compiled.diagnostics if _is_standing(project, each)}


def _is_standing(project: Project, remark: Diagnostic) -> bool:
    if remark.code == "stepped-down":
        return project.live[project.source.ids.by_path[remark.path].id].priority == "low"
    return remark.code in _SAID_ONCE


def without_repeats(surveyed: Survey, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    plan, repeats = surveyed.compiled.plan, standing(surveyed.compiled)
    recorded, outputs = surveyed.lock.records, surveyed.compiled.outputs
    if plan and repeats and any(change.path == paths.LOCK for change in surveyed.changes):
        built = {path: [record_of(output)] for path, output in outputs.items()}
        moved = {id for id, _, _ in _places(recorded) ^ _places(built)}
        before, now = set(recorded), set(outputs)
        repeats = {each for each in repeats if before and not _is_new(each, plan, before, now, moved)}
    return [each for each in diagnostics if each not in repeats]


def _places(records: Mapping[str, Iterable[Record]]) -> set[tuple[str, str, str]]:
    """Each document's id, with an output that holds something of it, and what that is."""
    return {(mark.id, path, mark.role) for path in records for record in records[path] for mark in record}


def _is_new(remark: Diagnostic, plan: Plan, before: set[str], now: set[str], moved: set[str]) -> bool:
    """`before` and `now` are the outputs. `moved` are the documents that change their place in those."""
    if remark.code == "agent-overlap":  # Whether an agent gets files of its own for the first time.
        owners = {path: file.outline.agent.name for path, file in plan.files.items() if file.outline.agent}
        return set(owners.values()) != {owner for path, owner in owners.items() if path in before}
    if remark.code == "folded-pointers":
        file = plan.files[remark.path]
        return any(before.isdisjoint(file.index_pages(group)) for group in file.folded)
    document = plan.project.source.ids.by_path.get(remark.path)
    # For a server or an agent, the lock shows only that files come or go.
    return document.id in moved if document else before != now
