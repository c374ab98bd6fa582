"""Where decisions, rules and code are not tied together."""

from typing import NamedTuple

from instructc.compiler.graph.conflicts import project_files
from instructc.compiler.graph.found import reasons_for, resting_on
from instructc.compiler.graph.project import Project


class Coverage(NamedTuple):
    """Ids of live documents."""

    decisions_without_rule: list[str]
    rules_without_reason: list[str]
    rules_without_check: list[str]
    scopes_without_files: list[str]


HEADINGS = (
    "Decisions that no rule carries",
    "Rules with no reason: they implement and cite no live decision or spec",
    "Rules with no check: they have no `enforce`",
    "Scopes that match no file",
)


def coverage(project: Project) -> Coverage:
    """The graph must have its found edges."""
    live, index = project.live.values(), project_files(project.source.tree)
    rules = [each for each in live if each.document.type == "rule"]
    empty = {scope for scope in {each.scope for each in live} if scope and not any(index.matching(scope))}
    return Coverage(
        [
            each.id
            for each in live
            if each.document.type == "decision"
            if all(dependent.is_record for dependent, _, _ in resting_on(project, each.document))
        ],
        [rule.id for rule in rules if not any(any(reasons_for(project, each.id)) for each in rule.lineage)],
        [rule.id for rule in rules if rule.document.meta.enforce is None],
        [each.id for each in live if each.scope in empty and not each.scope.is_everywhere],
    )
