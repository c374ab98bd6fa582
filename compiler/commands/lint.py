"""`lint`: runs the checks, and with `--fix` writes their repairs."""

from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.lint import repairs
from instructc.compiler.lint.checks import inspect
from instructc.compiler.source import migration
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.reporting import usage_of
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo.tree import Overlay, Verbatim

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
    repaired: dict[str, Verbatim] = {}
    with transaction(workspace, read_only=preview or not fix) as recovery:
        tree = Checkout(workspace)
        deliveries = Deliveries(tree)
        found = left = inspect(deliveries, workspace, everything=everything)
        for _ in range(_MOST_ROUNDS if fix or preview else 0):  # One repair may uncover another.
            if not left.repairable:
                break
            repaired |= repairs.repaired_files(Overlay(migration.opened(tree), repaired), left.repairable)
            mended = Overlay(migration.opened(tree), repaired)
            left = inspect(Deliveries(mended), workspace, everything=everything)
        diff = repairs.as_diff(tree, repaired) if preview else ""
        if repaired and not preview:
            ChangeSet(tree, migration.along_with(tree, repaired)).commit(tree)
    changes = [Touched(path, "updated") for path in repaired]
    outcome = Outcome((found if preview else left).diagnostics, changes, usage_of(deliveries.budgets()))
    return Linted(recovery.added_to(outcome), diff)
