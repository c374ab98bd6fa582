"""Shows each notice only in the first build that it applies to.

The lock is the only memory of the last build, so a cause counts as old if the lock shows its effect.
"""

from collections.abc import Sequence

from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.plan import Plan
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.output import blocks_of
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
    recorded, outputs = surveyed.lock.records, surveyed.compiled.outputs
    if surveyed.changes and not recorded:  # The first build.
        return list(diagnostics)
    plan, repeats = surveyed.compiled.plan, standing(surveyed.compiled)
    if plan and repeats and any(change.path == paths.LOCK for change in surveyed.changes):
        marks = ((path, mark) for path in recorded for record in recorded[path] for mark in record)
        old_places = {(mark.id, path, mark.role) for path, mark in marks if mark.hash}
        places = {(block.id, path, block.role) for path in outputs for block in blocks_of(outputs[path])}
        moved = {id for id, _, _ in old_places ^ places}
        before, now = set(recorded), set(outputs)
        repeats = {each for each in repeats if not _is_new(each, plan, before, now, moved)}
    return [each for each in diagnostics if each not in repeats]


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
