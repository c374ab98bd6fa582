"""Whether the files on disk are those of a fresh build. `check` and the report ask."""

from collections.abc import Iterator

from instructc.compiler.pipeline import Compiled
from instructc.compiler.source import migration
from instructc.compiler.source.finding import Finder
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.absent_hook import absent_hook
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters.tools import FILE_NAMES
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.reporting import describe_all, usage_of
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, Location, error, has_errors, info, listing
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay


def check(workspace: Workspace, *, tracked: bool = False, compiled: Compiled | None = None) -> Outcome:
    """With `tracked`, a clone must pass too, which lacks the files that git does not know."""
    with transaction(workspace, read_only=True) as recovery:
        tree = Checkout(workspace)
        surveyed = survey(tree, compiled)
    # Any change to an output changes the lock, which then needs no word of its own.
    due = [change for change in surveyed.changes if change.state != "older-format"]
    changes = [change for change in due if change.path != paths.LOCK] or due
    diagnostics = surveyed.filtered(
        [
            *describe_all(surveyed, changes),
            *_hand_written_remarks(tree, surveyed),
            *absent_hook(tree, surveyed.compiled),
        ]
    )
    diagnostics = notices.without_repeats(surveyed, diagnostics)
    if tracked and not has_errors(diagnostics):
        diagnostics += _missing_in_a_clone(tree, surveyed.compiled)
    return recovery.added_to(Outcome(diagnostics, (), usage_of(surveyed.budgets)))


def _missing_in_a_clone(tree: Checkout, compiled: Compiled) -> Iterator[Diagnostic]:
    untracked = tree.git.untracked() if tree.git.is_available else []
    source = compiled.readable_project().source
    needed = {*compiled.outputs, *source.ids.by_path, *source.imports.files}
    ours = [
        path
        for path in untracked
        if path in needed or paths.within(path, paths.SOURCE) or paths.name(path) in FILE_NAMES
    ]
    clone = survey(Overlay(tree, dict.fromkeys(ours))) if ours else None
    if clone and (len(clone.changes) > len(migration.along_with(tree, {})) or has_errors(clone.diagnostics)):
        message = f"git does not track {listing(ours)}, so `check` would fail in a clone"
        yield error("untracked-file", Location(ours[0]), message, "Add the files with `git add`.")


def _hand_written_remarks(tree: Checkout, surveyed: Survey) -> Iterator[Diagnostic]:
    """A remark on each file that `absorb` would take."""
    if surveyed.compiled.project is None or has_errors(surveyed.diagnostics):
        return
    message = "is hand-written, so instructc leaves it alone and other agents may not get it"
    fix = "`instructc absorb` moves it into the source tree."
    files = [f for f in Finder(tree, lambda _: None).find() if f.path not in surveyed.compiled.outputs]
    for each in hand_written(tree, files, surveyed.compiled.project.source, surveyed.lock):
        if not (each.is_hidden or each.is_other_source or each.is_for_review(tree)):
            yield info("hand-written", Location(each.path), f"{each.path} {message}", fix)
