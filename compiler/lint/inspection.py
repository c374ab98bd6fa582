"""Runs every check on a source tree or, without one, on a repository's instruction files."""

from dataclasses import replace
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.lint.checks import run_checks
from instructc.compiler.lint.repairs import is_editable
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
    shown, outputs = set(reported), deliveries.compiled.outputs
    repairable = [each for each in findings if each.repair and each.diagnostic in shown]
    repairable = [each for each in repairable if is_editable(deliveries.tree, each.diagnostic.path, outputs)]
    hinted = {each: replace(each, fix=f"{each.fix} `--fix` does that.") for each, _ in repairable}
    return Inspection([hinted.get(each, each) for each in reported], repairable)
