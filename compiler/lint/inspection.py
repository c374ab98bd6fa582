"""Runs every check on a source tree or, without one, on a repository's instruction files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.lint import repairs
from instructc.compiler.lint.checks import run_checks
from instructc.compiler.lint.subjects import Finding
from instructc.compiler.pipeline import reportable
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, in_order


class Inspection(NamedTuple):
    """What one pass of the checks found."""

    diagnostics: list[Diagnostic]
    repairable: list[Finding]


def inspect(deliveries: Deliveries, workspace: Workspace, *, everything: bool = False) -> Inspection:
    """Runs every check, and writes nothing.

    `everything` adds the checks and guesses that are often wrong, and the remarks that a build makes once.
    """
    project = deliveries.compiled.project
    faults = [each for each in deliveries.compiled.diagnostics if each.severity != "info"]
    if project is None and faults:
        return Inspection(faults, [])
    if everything:
        faults += notices.standing(deliveries.compiled)
    findings = run_checks(deliveries, workspace, everything=everything)
    # Where a check finds the same as the build, it knows the better fix.
    known = {replace(finding.diagnostic, fix="") for finding in findings}
    findings += (Finding(each) for each in faults if replace(each, fix="") not in known)
    diagnostics = [finding.diagnostic for finding in findings]
    reported = reportable(project.source, diagnostics) if project else in_order(diagnostics)
    repairable = _repairable(deliveries, findings, set(reported))
    fixable = {finding.diagnostic for finding in repairable}
    return Inspection([_with_fix_hint(each, fixable) for each in reported], repairable)


def _repairable(
    deliveries: Deliveries, findings: Sequence[Finding], reported: Collection[Diagnostic]
) -> list[Finding]:
    """The reported findings that have a repair, in files that are ours to edit."""
    project = deliveries.compiled.project

    @cache
    def is_editable(path: str) -> bool:
        if project and project.source.pack_at(path):
            return False
        return repairs.is_editable(deliveries.tree, path, deliveries.compiled.outputs)

    return [
        finding
        for finding in findings
        if finding.repair and finding.diagnostic in reported and is_editable(finding.diagnostic.path)
    ]


def _with_fix_hint(diagnostic: Diagnostic, fixable: Collection[Diagnostic]) -> Diagnostic:
    if diagnostic not in fixable:
        return diagnostic
    return replace(diagnostic, fix=f"{diagnostic.fix} `--fix` does that.")
