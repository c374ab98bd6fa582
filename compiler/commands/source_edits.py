"""Runs the commands that edit the source and do not build: `new`, `supersede`, `mv` and `memory promote`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import compile_source
from instructc.compiler.source import migration
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, demoted
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo.tree import Content

Planner = Callable[[Project], Mapping[str, Content]]
Reviewer = Callable[[Project], Iterable[Diagnostic]]
"""Gives remarks on the project as the edits leave it."""


def apply(workspace: Workspace, request: str, plan: Planner, review: Reviewer) -> Outcome:
    """Makes the edits, unless they would bring a new error. Raises InputError.

    `request` is the command with its arguments. Finishing an interrupted run of it leaves no work.
    """
    with transaction(workspace) as recovery:
        if recovery.finished_request == request:
            return recovery.added_to(Outcome([]))
        return recovery.added_to(_apply(Checkout(workspace), request, plan, review))


def _apply(tree: Checkout, request: str, plan: Planner, review: Reviewer) -> Outcome:
    before = compile_source(tree)
    edits = plan(before.readable_project())
    changes = ChangeSet(tree, migration.along_with(tree, edits) if edits else {})
    compiled = compile_source(changes.after)
    after = compiled.errors
    more_frequent = Counter(each.code for each in after) - Counter(each.code for each in before.errors)
    new_errors = [each for each in after if each.code in more_frequent and each not in before.errors]
    # Only a person can say whether what rested on a replaced document still holds.
    refusals = [each for each in new_errors if each.code != "dead-relation"]
    if refusals:
        return Outcome(refusals)
    warned = {each.path for each in new_errors}
    remarks = [each for each in review(compiled.readable_project()) if each.path not in warned]
    files, _ = changes.commit(tree, request=request)
    return Outcome([*remarks, *map(demoted, new_errors)], files)
