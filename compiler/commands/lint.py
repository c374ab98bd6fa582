"""`lint`: runs the checks, and with `--fix` writes their repairs."""

from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.lint import repairs
from instructc.compiler.lint.checks import Inspection, inspect
from instructc.compiler.source import migration
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.reporting import usage_of
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo.tree import Overlay, Tree, Verbatim

_MOST_ROUNDS = 5


class Linted(NamedTuple):
    """What `lint` found and changed, and the diff of a preview."""

    outcome: Outcome
    diff: str = ""


def lint(
    workspace: Workspace, *, fix: bool = False, preview: bool = False, everything: bool = False
) -> Linted:
    """Runs the checks. With `fix`, it writes the certain fixes and reports what is left.

    `preview` writes nothing, and gives what `fix` would change.
    """
    writes = fix and not preview
    repaired: dict[str, Verbatim] = {}
    diff = ""
    with transaction(workspace, read_only=not writes) as recovery:
        tree = Checkout(workspace)
        deliveries = Deliveries(tree)
        inspection = inspect(deliveries, workspace, everything=everything)
        if inspection.repairable and (fix or preview):
            repaired, left = _repair(migration.opened(tree), inspection, workspace, everything)
        if preview:
            diff = repairs.as_diff(tree, repaired)
        elif repaired:
            ChangeSet(tree, migration.along_with(tree, repaired)).commit(tree)
            inspection = left
    changes = [Touched(path, "updated") for path in repaired]
    outcome = Outcome(inspection.diagnostics, changes, usage_of(deliveries.budgets()))
    return Linted(recovery.added_to(outcome), diff)


def _repair(
    tree: Tree, inspection: Inspection, workspace: Workspace, everything: bool
) -> tuple[dict[str, Verbatim], Inspection]:
    """The repaired files, and what is left to report. One repair may uncover another, so it goes on."""
    repaired: dict[str, Verbatim] = {}
    for _ in range(_MOST_ROUNDS):
        files = repairs.repaired_files(tree, inspection.repairable)
        if not files:
            break
        repaired |= files
        tree = Overlay(tree, files)
        inspection = inspect(Deliveries(tree), workspace, everything=everything)
    return repaired, inspection
