"""Whether the files on disk are those of a fresh build. `check` and the report ask."""

import os
from collections.abc import Iterator

from instructc.compiler.pipeline import Compiled
from instructc.compiler.source import migration
from instructc.compiler.source.finding import Finder
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters.tools import FILE_NAMES
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.reporting import describe_all, usage_of
from instructc.compiler.workspace.roots import find_git_top, main_checkout
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, Location, error, has_errors, info, listing, warning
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
    remarks = [*_hand_written_remarks(tree, surveyed), *_absent_hook(tree, surveyed.compiled)]
    diagnostics = surveyed.filtered([*describe_all(surveyed, changes), *remarks])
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
    outputs = surveyed.compiled.outputs
    files = [each for each in Finder(tree, lambda _: None, outputs).find() if each.path not in outputs]
    for each in hand_written(tree, files, surveyed.compiled.project.source, surveyed.lock):
        if not (each.is_hidden or each.is_other_source or each.is_for_review(tree)):
            yield info("hand-written", Location(each.path), f"{each.path} {message}", fix)


def _absent_hook(tree: Checkout, compiled: Compiled) -> Iterator[Diagnostic]:
    """For a checkout in which the outputs are current, and yet an agent does not find the hook."""
    if compiled.project is None or paths.HOOK_START not in compiled.outputs:
        return
    root = str(tree.workspace.root)
    hooked = [(agent.name, agent.hooks) for agent in compiled.project.source.agents if agent.hooks]
    needed = [paths.HOOK_START, *(hooks.files[0] for _, hooks in hooked)]
    absent = [path for path in needed if tree.kind(path) and not os.path.exists(os.path.join(root, path))]
    if absent:
        message = f"this sparse checkout leaves out {listing(absent)}, so the hook does not run here"
        fix = f"Run `git sparse-checkout add {' '.join(map(paths.parent, absent))}`."
        yield warning("not-enforced", Location(absent[0]), message, fix)
    top = find_git_top(root)
    if not top or not main_checkout(top):
        return
    main = os.path.join(main_checkout(top), os.path.relpath(root, top))
    for name, hooks in hooked:
        path = hooks.files[0]
        is_read_there = hooks.from_main_checkout and path in compiled.outputs
        if is_read_there and not os.path.exists(os.path.join(main, path)):
            message = f"in a linked worktree, {name} reads the {path} of the main checkout, which has none"
            yield warning("not-enforced", Location(path), message, "Bring that file into the main checkout.")
