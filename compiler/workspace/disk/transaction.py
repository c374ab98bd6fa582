"""What every command that writes runs in: it waits for other runs, and first settles an interrupted one."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from instructc.compiler.workspace.disk import journal, writer
from instructc.compiler.workspace.disk.files import Files, write_failed
from instructc.compiler.workspace.disk.journal import Step, Stored
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info, warning
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Verbatim

_AT = Location(paths.JOURNAL)


class Recovery(NamedTuple):
    """What became of the write of an interrupted run."""

    diagnostics: Sequence[Diagnostic] = ()
    changes: Sequence[Touched] = ()
    finished_request: str = ""

    def added_to(self, outcome: Outcome) -> Outcome:
        if not self.diagnostics:
            return outcome
        changes = {change.path: change for change in (*self.changes, *outcome.changes)}
        diagnostics = [*self.diagnostics, *outcome.diagnostics]
        return replace(outcome, diagnostics=diagnostics, changes=list(changes.values()))


@contextmanager
def transaction(workspace: Workspace, *, read_only: bool = False) -> Iterator[Recovery]:
    """Holds the repository's lock. Read the disk only inside it. Raises InputError."""
    with _exclusive(workspace):
        files = Files(workspace)
        if not files.exists(paths.JOURNAL):
            yield Recovery()
        elif read_only:
            message = "a command was interrupted while it wrote, so its change may be half made"
            fix = "Run that command again, or `instructc build`."
            yield Recovery([warning("interrupted-write", _AT, message, fix)])
        else:
            yield _recover(files)


@contextmanager
def _exclusive(workspace: Workspace) -> Iterator[None]:
    """Waits for other runs in this workspace. The system lets go when a process dies."""
    if sys.platform == "win32":  # It can only lock a file.
        import tempfile

        import filelock

        name = f"instructc-{blake2b(os.fsencode(workspace.root), digest_size=8).hexdigest()}.lock"
        with filelock.FileLock(os.path.join(tempfile.gettempdir(), name)):
            yield
    else:
        import fcntl

        # The folder itself, so that `check` writes nothing.
        descriptor = os.open(workspace.root, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def _recover(files: Files) -> Recovery:
    """Finishes the interrupted write or, if that would overwrite what a person did since, undoes it."""
    try:
        stored = files.read(paths.JOURNAL)
        record = journal.decode(stored.data) if isinstance(stored, Verbatim) else None
        if record is None:
            writer.close_journal(files)
            return Recovery()
        request, steps = record
        content_now = writer.current_contents(files, steps)
        changed = [step.path for step in steps if not _can_finish(files, step, content_now(step.path))]
        if not changed:
            writer.finish(files, steps)
            changes = [Touched.of(step.path, step.old, step.staged or None) for step in steps]
            message = "an interrupted command's work is now finished"
            return Recovery([info("interrupted-write", Location(paths.SOURCE), message)], changes, request)
        writer.undo(files, steps)
    except OSError as failure:
        raise write_failed(paths.STATE, failure) from None
    message = f"the work of an interrupted command was undone, as {changed[0]} has changed since"
    fix = f"Run that command again. What it was to replace has a copy in {paths.BACKUPS}."
    return Recovery([warning("interrupted-write", Location(changed[0]), message, fix)])


def _can_finish(files: Files, step: Step, content: Stored) -> bool:
    now = journal.digest(content)
    is_untouched = now == journal.digest(step.old)
    if not step.staged:
        return is_untouched or not now
    staged = files.read(f"{paths.STAGING}/{step.staged}")
    if staged is not None:
        return journal.digest(staged) == step.new_digest and (is_untouched or now == step.new_digest)
    # This step was made. A person may have edited the result, but not taken it away.
    return now == step.new_digest or (bool(now) and not is_untouched)


def keep_in_state(workspace: Workspace, path: str, data: Callable[[], bytes]) -> None:
    """Saves a file that only spares work, so a failure is no fault. `data` runs once the folder exists."""
    with suppress(InputError, OSError), transaction(workspace):
        files = Files(workspace)
        writer.prepare_state(files)
        files.put(path, Verbatim(data()), sync=False)
        files.remove_folder(paths.STAGING)
