"""`build` and `check`, without the terminal."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import unified_diff
from typing import NamedTuple

from instructc.compiler.pipeline import Compiled
from instructc.compiler.verify import budgets
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk import snapshot, stamp, writer
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.snapshot import Snapshot
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.formatters.tools import FILE_NAMES
from instructc.compiler.workspace.ownership.changes import NEEDS_FORCE, Change
from instructc.compiler.workspace.ownership.finding import Finder, hand_written
from instructc.compiler.workspace.settings.excerpts import server_file_at
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import (
    Diagnostic,
    InputError,
    Location,
    demoted,
    error,
    has_errors,
    info,
    listing,
)
from instructc.schemas.outcome import Outcome, Touched, Usage
from instructc.schemas.output import RENDERER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Verbatim
from instructc.targets.budget import Budget
from instructc.targets.registry import is_prompt_path

_FORCE = "`instructc build --force` saves a copy and replaces it."
_WORTH_A_STAMP = 300
"""The size of a tree, in files and folders, from which a stamp saves time."""
_STATES_WITH_DIFF = ("stale", "edited", "unrecorded", "orphaned", "missing")
_MAX_DIFFS = 200
_MAX_DIFF_LINES = 4000


class Built(NamedTuple):
    """A build's outcome, with the tree that it read and the files that it wrote."""

    outcome: Outcome
    tree: Checkout
    written: Mapping[str, Content]
    said_once: Container[Diagnostic] = ()
    """The remarks that the next build will not repeat."""

    def snapshot(self) -> Snapshot:
        """What the next build will find, if nobody changes anything."""
        entries = self.tree.disk.snapshot()
        after = Overlay(self.tree, self.written)
        folders: set[str] = set()
        for parent in set(map(paths.parent, self.written)):
            folders.update(paths.chain(parent))
        for folder in folders:
            entries[f"{folder}/"] = snapshot.of_folder(after.entries(folder))
        for path, content in self.written.items():
            entries.pop(path, None)
            if isinstance(content, Symlink):
                entries[path] = snapshot.of_link(content.target)
            elif isinstance(content, str):
                entries[path] = snapshot.of_file(content.encode(), is_executable=False)
            elif content is not None:
                entries[path] = snapshot.of_file(content.data, content.is_executable)
        folders_first = sorted(entries, key=lambda path: not path.endswith("/"))
        return {path: entries[path] for path in folders_first}


def build(workspace: Workspace, *, force: bool = False, dry_run: bool = False) -> Built:
    with transaction(workspace, read_only=dry_run) as recovery:
        built = _build(Checkout(workspace), force=force, dry_run=dry_run)
    return built._replace(outcome=recovery.added_to(built.outcome))


def _build(tree: Checkout, *, force: bool, dry_run: bool) -> Built:
    surveyed = survey(tree)
    refused = [change for change in surveyed.changes if change.state in NEEDS_FORCE and not force]
    diagnostics = surveyed.filtered(surveyed.refusals or list(describe_all(surveyed, refused)))
    diagnostics = notices.without_repeats(surveyed, diagnostics)
    if has_errors(diagnostics):
        return Built(Outcome(diagnostics), tree, {})
    saved = [change.path for change in surveyed.changes if change.needs_copy]
    writes = {} if dry_run else surveyed.writes
    if writes:
        try:
            folder = writer.write(tree, writes, save=saved, rebuildable=surveyed.rebuildable)
        except InputError as fault:
            return Built(Outcome([*diagnostics, fault.diagnostic]), tree, {})
        diagnostics += (_saved_copy(path, folder) for path in saved)
    changes = [Touched.of(change.path, change.old, change.new) for change in surveyed.changes]
    outcome = Outcome(diagnostics, changes, usage_of(surveyed.budgets))
    return Built(outcome, tree, writes, notices.standing(surveyed.compiled))


def leave_stamp(built: Built, render: Callable[[Outcome], str]) -> None:
    """Leaves a stamp, if the tree is large enough for one to pay. A failure only costs time.

    `render` makes the text that a build with nothing to do will print.
    """
    workspace, outcome = built.tree.workspace, built.outcome
    if outcome.fails() or not built.tree.is_all_on_disk or workspace.is_home:
        return
    entries = built.snapshot()
    if len(entries) < _WORTH_A_STAMP:
        return
    lasting = [
        each
        for each in outcome.diagnostics
        if each.code not in ("saved-copy", "interrupted-write") and each not in built.said_once
    ]
    report = render(Outcome(lasting, (), outcome.budgets))
    with suppress(InputError, OSError), transaction(workspace):
        files = Files(workspace)
        writer.prepare_state(files)  # The seal needs the folder.
        files.put(stamp.PATH, Verbatim(stamp.sealed(workspace, entries, report)), sync=False)
        files.clear_staging()


def check(workspace: Workspace, *, tracked: bool = False) -> Outcome:
    """With `tracked`, a clone must pass too, which lacks the files that git does not know."""
    with transaction(workspace, read_only=True) as recovery:
        tree = Checkout(workspace)
        surveyed = survey(tree)
    # Any change to an output changes the lock, which then needs no word of its own.
    changes = [change for change in surveyed.changes if change.path != paths.LOCK] or surveyed.changes
    diagnostics = surveyed.filtered(
        [*describe_all(surveyed, changes), *_hand_written_remarks(tree, surveyed)]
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
    if clone and (clone.changes or has_errors(clone.diagnostics)):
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


def _saved_copy(path: str, folder: str) -> Diagnostic:
    return info("saved-copy", Location(path), f"the old text of {path} is in {folder}/{path}.bak")


def usage_of(measured: Iterable[Budget]) -> list[Usage]:
    """The fullest budgets, in the form that an outcome reports."""
    return [
        Usage(each.agent, each.key, each.subject, each.used, each.limit, each.unit)
        for each in budgets.fullest(measured)
    ]


def describe_all(surveyed: Survey, changes: Sequence[Change]) -> Iterator[Diagnostic]:
    """A diagnostic for each file that differs from a fresh build. The first ones come with a diff."""
    for count, change in enumerate(changes):
        diagnostic = _describe(surveyed, change)
        may_hold_credentials = server_file_at(change.path) is not None
        if count < _MAX_DIFFS and change.state in _STATES_WITH_DIFF and not may_hold_credentials:
            diagnostic = replace(diagnostic, diff=_diff_of(change))
        yield diagnostic
        if change.doubt:
            yield demoted(change.doubt)


def risks_to_work(surveyed: Survey) -> list[Diagnostic]:
    """The refusals of a build, and each output that may hold a person's work that the source lacks."""
    doubtful = [change for change in surveyed.changes if change.needs_copy]
    return surveyed.filtered([*surveyed.refusals, *describe_all(surveyed, doubtful)])


def _describe(surveyed: Survey, change: Change) -> Diagnostic:
    at, run = Location(change.path, change.line), "Run `instructc build`, and commit the result."
    match change.state:
        case "missing":
            return error("missing-output", at, f"{change.path} is missing", run)
        case "orphaned":
            return error("orphaned-output", at, f"{change.path} is no longer built from any document", run)
        case "conflicted":
            fix = "Resolve the conflicts in the source tree, then run `instructc build`: it saves a copy."
            return error("merge-conflict", at, f"{change.path} is left from a merge with conflicts", fix)
        case "hand-written":
            command = "absorb" if surveyed.lock.text else "init"
            fix = f"`instructc {command}` moves its text into the source tree. {_FORCE}"
            if is_prompt_path(change.path):
                fix = f"Merge it into the document of that name and remove it, or rename one. {_FORCE}"
            message = f"{change.path} was written by hand, and an output belongs there"
            return error("hand-written", at, message, fix)
        case "unrecorded":
            message = f"{change.path} differs from a fresh build, and the lock cannot tell if it was edited"
            return error("unrecorded-output", at, message, f"Restore the lock from git, or: {_FORCE}")
        case "edited":
            fix = f"`instructc absorb` carries the edit into the source tree. {_FORCE}"
            return error("edited-output", at, _edit_message(surveyed, change), fix)
    if surveyed.lock.renderer != RENDERER:
        age = "an older" if surveyed.lock.renderer < RENDERER else "a newer"
        message = f"{change.path} was built by {age} version of instructc (renderer {surveyed.lock.renderer})"
        return error("stale-output", at, message, f"Use one version everywhere, upgrading if needed. {run}")
    return error("stale-output", at, f"{change.path} is out of date", run)


def _edit_message(surveyed: Survey, change: Change) -> str:
    message = f"{change.path} was edited by hand"
    if change.block and change.block.role == "setting":
        return f"{message}, in the server `{change.block.id}`"
    project = surveyed.compiled.project
    if project and change.block:
        document = project.source.ids.exact.get(change.block.id)
        if document:
            message += f", in or after the text from {document.path}"
    return message


def _diff_of(change: Change) -> str:
    """The diff from the file on disk to what a build would write."""
    old, new = _as_text(change.old).splitlines(), _as_text(change.new).splitlines()
    # difflib is quadratic, so it gets only the stretch that differs.
    end = _common_prefix_length(old, new) + _MAX_DIFF_LINES
    lines = unified_diff(old[:end], new[:end], f"a/{change.path}", f"b/{change.path}", n=2, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))


def _as_text(content: Content) -> str:
    if isinstance(content, Verbatim):
        return content.data.decode(errors="replace")
    if isinstance(content, Symlink):
        return f"(a link to {content.target})"
    return content or ""
