"""`build`, and the stamp that lets the next one stop early."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk import snapshot, stamp
from instructc.compiler.workspace.disk.snapshot import Snapshot
from instructc.compiler.workspace.disk.transaction import keep_in_state, transaction
from instructc.compiler.workspace.ownership.changes import NEEDS_FORCE
from instructc.compiler.workspace.reporting import describe_all, usage_of
from instructc.compiler.workspace.survey import Survey, survey
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import (
    Diagnostic,
    InputError,
    Location,
    has_errors,
    info,
)
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink

_WORTH_A_STAMP = 300
"""The size of a tree, in files and folders, from which a stamp saves time."""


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
    try:
        writes = {**_superseded_records(surveyed), **surveyed.writes}
        changes = ChangeSet(tree, writes, saved=saved, rebuildable=surveyed.rebuildable)
        files, copies = changes.commit(tree, dry_run=dry_run)
    except InputError as fault:
        return Built(Outcome([*diagnostics, fault.diagnostic]), tree, {})
    if copies:
        diagnostics += (_saved_copy(path, copies) for path in saved)
    outcome = Outcome(diagnostics, sorted(files, key=_lock_last), usage_of(surveyed.budgets))
    return Built(outcome, tree, {} if dry_run else changes.edits, notices.standing(surveyed.compiled))


def _superseded_records(surveyed: Survey) -> dict[str, Content]:
    project = surveyed.compiled.readable_project()
    if not project.successors:
        return {}
    from instructc.compiler.edit.succession import newly_superseded  # Deferred: slow to import.

    were_live = {mark.id for versions in surveyed.lock.records.values() for each in versions for mark in each}
    return newly_superseded(project, were_live)


def _lock_last(file: Touched) -> tuple[bool, str]:
    return file.path == paths.LOCK, file.path


def leave_stamp(built: Built, render: Callable[[Outcome], str]) -> None:
    """Leaves a stamp, if the tree is large enough for one to pay. A failure only costs time.

    `render` makes the text that a build with nothing to do will print.
    """
    workspace, outcome = built.tree.workspace, built.outcome
    if outcome.fails() or not built.tree.can_be_stamped:
        return
    entries = built.snapshot()
    if len(entries) < _WORTH_A_STAMP:
        return
    lasting = [
        each
        for each in outcome.diagnostics
        if each.code not in ("saved-copy", "interrupted-write", "older-format")
        and each not in built.said_once
    ]
    report = render(Outcome(lasting, (), outcome.budgets))
    keep_in_state(workspace, stamp.PATH, lambda: stamp.sealed(workspace, entries, report))


def _saved_copy(path: str, folder: str) -> Diagnostic:
    return info("saved-copy", Location(path), f"the old text of {path} is in {folder}/{path}.bak")
