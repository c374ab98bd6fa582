"""Shows each notice only in the first build that it applies to.

The lock is the only memory of the last build, so a cause counts as old if the lock shows its effect.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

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
    if plan and any(change.path == paths.LOCK for change in surveyed.changes):
        news = _News(plan, surveyed)
        repeats = {remark for remark in repeats if not news.includes(remark)}
    return [each for each in diagnostics if each not in repeats]


class _Places:
    """The outputs that hold something of each document, by its id."""

    def __init__(self, records: Mapping[str, Iterable[Record]]) -> None:
        self.any: dict[str, set[str]] = defaultdict(set)
        self.body: dict[str, set[str]] = defaultdict(set)
        self.pointer: dict[str, set[str]] = defaultdict(set)
        for path, versions in records.items():
            for mark in (mark for record in versions for mark in record):
                self.any[mark.id].add(path)
                if mark.role == "body":
                    self.body[mark.id].add(path)
                elif mark.role == "pointer":
                    self.pointer[mark.id].add(path)


class _News:
    """What this build brings about, and the last one had not."""

    def __init__(self, plan: Plan, surveyed: Survey) -> None:
        self._plan = plan
        self._outputs = surveyed.compiled.outputs
        self._recorded = surveyed.lock.records
        self._recorded_paths = set(self._recorded)

    def includes(self, remark: Diagnostic) -> bool:
        if not self._recorded_paths:
            return True
        if remark.code == "agent-overlap":
            return self._has_new_agent()
        if remark.code == "folded-pointers":
            return self._has_new_index(remark.path)
        document = self._plan.project.source.ids.by_path.get(remark.path)
        if document is None:
            # It is about a server or an agent. The lock does not show the cause, only that files come or go.
            return self._recorded_paths != set(self._outputs)
        id = document.id
        if remark.code == "stepped-down":
            return not self._before.pointer[id] or bool(self._before.body[id] - self._now.body[id])
        if remark.code == "widened-agents":
            return bool(self._now.any[id] - self._before.any[id])
        return bool(self._before.any[id])  # It has just lost its last reader.

    def _has_new_agent(self) -> bool:
        """Whether an agent gets files of its own for the first time."""
        owners, known = set(), set()
        for path, file in self._plan.files.items():
            if file.outline.agent:
                owners.add(file.outline.agent.name)
                if path in self._recorded_paths:
                    known.add(file.outline.agent.name)
        return owners != known

    def _has_new_index(self, path: str) -> bool:
        file = self._plan.files[path]
        return any(self._recorded_paths.isdisjoint(file.index_pages(group)) for group in file.folded)

    @cached_property
    def _before(self) -> _Places:
        return _Places(self._recorded)

    @cached_property
    def _now(self) -> _Places:
        return _Places({path: [record_of(output)] for path, output in self._outputs.items()})
