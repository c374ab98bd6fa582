"""The one writer. A set of changes is made whole or not at all, and only inside the repository.

It stages all new text, writes the journal, moves each file into place, and removes the journal. After a
failure it undoes what it did. After a kill, the next run finds the journal (see `transaction`).
"""

import os
import time
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count

from instructc.compiler.workspace.disk import journal
from instructc.compiler.workspace.disk.files import Files, write_failed
from instructc.compiler.workspace.disk.journal import Step, Stored
from instructc.compiler.workspace.disk.obstacles import folded, obstacles
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import Content, Symlink, Verbatim
from instructc.targets.registry import AVOID_LINKS, OWN_FOLDERS, server_file_at

_PRIVATE = 0o600
"""For the journal and the copies, which may hold a file that only its owner could read."""


def write(
    tree: DiskTree,
    changes: Mapping[str, Content],
    *,
    save: Collection[str] = (),
    rebuildable: Container[str] = (),
    request: str = "",
    origins: Mapping[str, str] = {},
) -> str:
    """Makes the changes in their order, after copying the files in `save`. Returns the folder of the copies.

    All but the `rebuildable` paths are synced to disk before an old file goes. A new file that has an entry
    in `origins` takes the permissions of the file that it names. Raises InputError.
    """
    for obstacle in obstacles(tree, changes):
        raise InputError(obstacle)
    run = _Run(tree, rebuildable, origins)
    try:
        with _undone_on_failure(run.files, run.steps):
            prepare_state(run.files)
            backups = run.save(save, changes)
            run.stage(_twins_first(_each_file_once(tree.home, changes) if tree.home else changes), request)
            run.apply(run.steps)
        tree.record_modes(changes)
        if tree.home:
            _remove_dead_links(run.files, tree.home, changes)
    except OSError as failure:
        if isinstance(changes.get(run.current), Symlink):
            fix = f"If this system allows no links, set {AVOID_LINKS} in config.yaml."
            raise write_failed(run.current, failure, fix) from None
        raise write_failed(run.current, failure) from None
    return backups


def finish(files: Files, steps: Sequence[Step]) -> None:
    """Makes the steps of an interrupted write that are still due. Raises OSError and InputError."""
    content_now = current_contents(files, steps)
    due = (step for step in steps if not step.staged or files.exists(f"{paths.STAGING}/{step.staged}"))
    with _undone_on_failure(files, steps):  # Else a lasting failure would stop every later run.
        run = _Run(DiskTree(files.workspace), (), {})
        run.apply([step._replace(old=content_now(step.path)) for step in due])


@contextmanager
def _undone_on_failure(files: Files, steps: Sequence[Step]) -> Iterator[None]:
    try:
        yield
    except BaseException:  # Ctrl-C too.
        with suppress(OSError):  # The journal then stays, for the next run.
            undo(files, steps)
        raise


def prepare_state(files: Files) -> None:
    """Makes the folder of our state, which git ignores. Raises OSError."""
    files.remove_folder(paths.STAGING)
    path, content = f"{paths.STATE}/.gitignore", Verbatim(b"*\n")
    if journal.digest(files.read(path)) != journal.digest(content):
        files.put(path, content, sync=False)


def undo(files: Files, steps: Sequence[Step]) -> None:
    """Puts back each old file whose path still holds what we made of it. Raises OSError."""
    content_now = current_contents(files, steps)
    for step in reversed(steps):
        now = content_now(step.path)
        is_made = journal.digest(now) == step.new_digest and now != step.old
        if step.old is None:
            if is_made:
                files.remove(step.path)
            files.prune(paths.parent(step.path))
        elif is_made:
            files.put(step.path, step.old, sync=True)
    close_journal(files)


def close_journal(files: Files) -> None:
    """The journal goes last: until then, the next run knows that this one was cut short. Raises OSError."""
    files.remove_folder(paths.STAGING)
    if files.exists(paths.JOURNAL):
        files.remove(paths.JOURNAL)


def current_contents(files: Files, steps: Sequence[Step]) -> Callable[[str], Stored]:
    """A function that reads a step's path, in exactly that letter case and not through a link."""
    tree = DiskTree(files.workspace)
    present = {step.path for step in steps if tree.kind(step.path)}
    return lambda path: files.read(path) if path in present else None


class _Run:
    def __init__(self, tree: DiskTree, rebuildable: Container[str], origins: Mapping[str, str]) -> None:
        self.current = paths.STATE
        """The path that a failure is about."""
        self.files = Files(tree.workspace)
        self.steps: list[Step] = []
        self._tree = tree
        self._rebuildable = rebuildable
        self._origins = origins
        self._unsynced_folders: set[str] = set()
        self._new_folder_above = cache(self._find_new_folder)

    def save(self, save: Collection[str], changes: Mapping[str, Content]) -> str:
        if not save:
            return ""
        folder = first_choice = f"{paths.BACKUPS}/{time.strftime('%Y%m%d-%H%M%S')}"
        numbers = count(2)
        while self.files.exists(folder):
            folder = f"{first_choice}-{next(numbers)}"
        for path in save:
            content = self.files.read(path) or Verbatim(b"")
            if isinstance(content, Symlink):
                content = Verbatim(os.fsencode(content.target))
            elif self._is_agents_state(path):
                from instructc.compiler.workspace.settings.excerpts import changed_servers  # Deferred: slow.

                content = Verbatim(changed_servers(path, content, changes.get(path)).encode())
            copy = f"{folder}/{path}.bak"  # With a suffix, no agent takes it for instructions.
            self.files.put(copy, content, sync=True, mode=_PRIVATE)
            self._unsynced_folders.update(paths.chain(paths.parent(copy)))
        return folder

    def stage(self, changes: Mapping[str, Content], request: str) -> None:
        """Puts all new text in the staging folder, and writes the journal."""
        steps = [self._staged(str(number), *change) for number, change in enumerate(changes.items())]
        self.current = paths.STATE
        self.steps += steps
        holds_own_text = any(path not in self._rebuildable for path in changes)
        record = Verbatim(journal.encode(request, steps))
        self.files.put(paths.JOURNAL, record, sync=holds_own_text, mode=_PRIVATE)
        if holds_own_text:
            self._unsynced_folders.update(paths.chain(paths.STAGING))
        self._sync_folders()

    def _staged(self, name: str, path: str, content: Content) -> Step:
        self.current = path
        if content is None:
            return Step(path, "", "", self._tree.as_read(path))
        if isinstance(content, str):
            content = Verbatim(content.encode(errors="replace"))
        if self._new_folder_above(paths.parent(path)):
            name = f"new/{path}"
        staged, mode = f"{paths.STAGING}/{name}", _PRIVATE if self._is_agents_state(path) else 0o666
        self.files.create(staged, content, sync=path not in self._rebuildable, mode=mode)
        origin = self._origins.get(path, path)
        if self._tree.kind(origin) == "file" and isinstance(content, Verbatim):
            self.files.copy_permissions(origin, staged)
        return Step(path, name, journal.digest(content), self._tree.as_read(path))

    def _is_agents_state(self, path: str) -> bool:
        """Whether a running agent keeps its own data in this file, credentials among them."""
        return self._tree.home is not None and server_file_at(path) is not None

    def _find_new_folder(self, folder: str) -> str | None:
        """An agent's folder that does not exist yet. It is staged whole, and moves with one call."""
        for each in paths.chain(folder):
            if each in OWN_FOLDERS and self._tree.kind(each) is None and not self._tree.home:
                return each
        return None

    def apply(self, steps: Sequence[Step]) -> None:
        moved_folders = set()
        for step in steps:
            self.current, parent = step.path, paths.parent(step.path)
            if step.old is not None:
                self._sync_folders()
            folder = step.staged.startswith("new/") and self._new_folder_above(parent)
            if not folder:
                self._apply_alone(step)
            elif folder not in moved_folders:
                self.files.move(f"{paths.STAGING}/new/{folder}", folder)
                moved_folders.add(folder)
            if step.staged and step.path not in self._rebuildable:
                self._unsynced_folders.update(paths.chain(parent))
        self._sync_folders()
        self.current = paths.STATE
        close_journal(self.files)

    def _apply_alone(self, step: Step) -> None:
        """Raises InputError if a person or an agent has saved the file since the command read it."""
        # A home that has lost its source tree does not show the state that is left of it.
        is_state = step.path == paths.LOCK or paths.within(step.path, paths.GENERATED)
        is_at_risk = step.old is not None or (step.staged and not is_state)
        if is_at_risk and journal.digest(self.files.read(step.path)) != journal.digest(step.old):
            message = f"{step.path} changed while instructc was at work"
            raise InputError(error("write-failed", Location(step.path), message, "Run the command again."))
        if step.staged:
            self.files.move(f"{paths.STAGING}/{step.staged}", step.path)
            return
        if step.old is not None:
            self.files.remove(step.path)
        self.files.prune(paths.parent(step.path))

    def _sync_folders(self) -> None:
        while self._unsynced_folders:
            self.files.sync_folder(self._unsynced_folders.pop())


def _each_file_once(home: Home, changes: Mapping[str, Content]) -> Mapping[str, Content]:
    """Of the paths that links make one file, only one is changed. A write goes before a removal."""
    chosen: dict[str, str] = {}
    for path in sorted(changes, key=lambda path: changes[path] is None):
        chosen.setdefault(home.locate(path), path)
    kept = set(chosen.values())
    return {path: content for path, content in changes.items() if path in kept}


def _remove_dead_links(files: Files, home: Home, changes: Mapping[str, Content]) -> None:
    """The link to a removed file goes too, unless an agent will write its settings through it."""
    for path, content in changes.items():
        if content is None and home.is_link(path) and not files.exists(path) and not server_file_at(path):
            os.remove(home.place(path))
            files.prune(paths.parent(path))


def _twins_first(changes: Mapping[str, Content]) -> Mapping[str, Content]:
    """Where a disk ignores letter case, `API.md` must go before `api.md` comes. So must a folder `API`."""
    removed = [path for path, content in changes.items() if content is None]
    if not removed:
        return changes
    written = (path for path, content in changes.items() if content is not None)
    spellings = {folded(each): each for path in written for each in paths.chain(path)}

    def has_twin(path: str) -> bool:
        return any(spellings.get(folded(each), each) != each for each in paths.chain(path))

    return {**dict.fromkeys(filter(has_twin, removed)), **changes}
