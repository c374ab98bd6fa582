"""What needs attention: the diagnostics of `check` and `lint`, and the limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.lint.checks import inspect
from instructc.compiler.verify import budgets
from instructc.compiler.workspace.checking import check
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import in_order
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent

_SEVERITIES = ("error", "warning", "info")


def diagnostics(explainer: Deliveries, workspace: Workspace) -> Iterator[dict[str, Any]]:
    """Errors first."""
    found = [*explainer.compiled.diagnostics]
    if explainer.tree.kind(paths.SOURCE):
        found += check(workspace).diagnostics
        # `check` has told a hand edit from a changed source, which `explain` does not.
        found += (each for each in explainer.diagnostics() if each.code != "stale-output")
    # Where two say the same, that of `lint` comes last and has the better fix.
    found += inspect(explainer, workspace).diagnostics
    distinct = {replace(each, fix=""): each for each in found}.values()
    for each in sorted(in_order(distinct), key=lambda each: _SEVERITIES.index(each.severity)):
        yield {
            "severity": each.severity,
            "code": each.code,
            "meaning": codes()[each.code].summary,
            "path": each.path,
            "line": each.line,
            "message": without_secrets(each.message),
            "fix": without_secrets(each.fix),
        }


def limits(explainer: Deliveries, agents: Sequence[Agent]) -> Iterator[dict[str, Any]]:
    """The fullest use of each limit of each agent."""
    for budget in budgets.fullest(budgets.measure(explainer.tree, agents, explainer.entries)):
        yield {
            "agent": budget.agent,
            "subject": budget.subject,
            "used": budget.used,
            "limit": budget.limit,
            "unit": budget.unit,
            "isAdvice": budget.is_advisory,
        }
