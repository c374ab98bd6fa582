"""`slim`: edits the source so that agents load less at launch, and builds."""

from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.slim.planning import Slimming, plan_slim
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import has_errors
from instructc.schemas.outcome import Outcome


def slim(workspace: Workspace, to: int, *, dry_run: bool) -> tuple[Outcome, Slimming]:
    """Edits the source and builds, in one transaction. Raises InputError."""
    with transaction(workspace, read_only=dry_run) as recovery:
        tree = Checkout(workspace)
        slimming = plan_slim(tree, to)
        if has_errors(slimming.diagnostics):
            return recovery.added_to(Outcome(slimming.diagnostics)), slimming
        preview = ChangeSet(tree, slimming.edits).preview(slimming.compiled)
        outcome = preview.commit(tree, slimming.diagnostics, dry_run=dry_run)
    if outcome.fails():
        slimming = Slimming()
    return recovery.added_to(outcome), slimming
