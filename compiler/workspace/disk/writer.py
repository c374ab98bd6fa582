"""The one writer. A set of changes is made whole or not at all, and only inside the repository.

It stages all new text, writes the journal, moves each file into place, and removes the journal. After a
failure it undoes what it did. After a kill, the next run finds the journal (see `transaction`).
"""

import errno
import os
import time
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import count

from instructc.compiler.workspace.disk import journal
from instructc.compiler.workspace.disk.files import Files
from instructc.compiler.workspace.disk.journal import Journal, Step, Stored
from instructc.compiler.workspace.disk.obstacles import folded, obstacles
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.settings.excerpts import changed_servers, server_file_at
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import Content, Symlink, Verbatim
from instructc.targets.registry import AVOID_LINKS, OWN_FOLDERS

_PRIVATE = 0o600
"""For the journal and the copies, which may hold a file that only its owner could read."""


def write(
    tree: DiskTree,
    changes: Mapping[str, Content],
    *,
    save: Collection[str] = (),
    rebuildable: Container[str] = (),
    request: str = "",
    origins: Mapping[str, str] | None = None,
) -> str:
    """Makes the changes in their order, after copying the files in `save`. Returns the folder of the copies.

    All but the `rebuildable` paths are synced to disk before an old file goes. A new file that has an entry
    in `origins` takes the permissions of the file that it names. Raises InputError.
    """
    for obstacle in obstacles(tree, changes):
        raise InputError(obstacle)
    run = _Run(tree, rebuildable, origins or {})
    try:
        if not tree.home:
            backups = run.write(changes, save, request)
            tree.record_modes(changes)
            return backups
        backups = run.write(_each_file_once(tree.home, changes), save, request)
        _remove_dead_links(Files(tree.workspace), tree.home, changes)
        return backups
    except OSError as failure:
        fix = "Free some space or correct the permissions, then run the command again."
        if isinstance(changes.get(run.current), Symlink):
            fix = f"If this system allows no links, set {AVOID_LINKS} in config.yaml."
        raise write_failed(run.current, failure, fix) from None


def write_failed(path: str, failure: OSError, fix: str) -> InputError:
    message = f"this cannot be written: {failure.strerror}"
    return InputError(error("write-failed", Location(path), message, fix))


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
        self._tree = tree
        self._files = Files(tree.workspace)
        self._rebuildable = rebuildable
        self._origins = origins
        self._unsynced_folders: set[str] = set()
        self._new_folder_above = cache(self._find_new_folder)

    def write(self, changes: Mapping[str, Content], save: Collection[str], request: str) -> str:
        self._check_access(changes)
        steps: list[Step] = []
        try:
            prepare_state(self._files)
            backups = self._save(save, changes)
            steps = self._stage(_twins_first(changes))
            self._write_journal(Journal(request, steps))
            self._apply(steps)
            self.current = paths.STATE
            close_journal(self._files)
        except BaseException:  # Ctrl-C too.
            with suppress(OSError):  # The journal then stays, for the next run.
                undo(self._files, steps)
            raise
        return backups

    def _check_access(self, changes: Mapping[str, Content]) -> None:
        for folder in sorted({paths.parent(path) for path in changes}):
            existing = [each for each in paths.chain(folder) if self._tree.kind(each) == "folder"]
            if not self._files.is_writable(existing[-1]):
                self.current = existing[-1] or "."
                raise PermissionError(errno.EACCES, "the folder is read-only")

    def _save(self, save: Collection[str], changes: Mapping[str, Content]) -> str:
        if not save:
            return ""
        folder = first_choice = f"{paths.BACKUPS}/{time.strftime('%Y%m%d-%H%M%S')}"
        numbers = count(2)
        while self._files.exists(folder):
            folder = f"{first_choice}-{next(numbers)}"
        for path in save:
            content = self._files.read(path) or Verbatim(b"")
            if isinstance(content, Symlink):
                content = Verbatim(os.fsencode(content.target))
            elif self._is_agents_state(path):
                content = Verbatim(changed_servers(path, content, changes.get(path)).encode())
            copy = f"{folder}/{path}.bak"  # With a suffix, no agent takes it for instructions.
            self._files.put(copy, content, sync=True, mode=_PRIVATE)
            self._unsynced_folders.update(paths.chain(paths.parent(copy)))
        return folder

    def _stage(self, changes: Mapping[str, Content]) -> list[Step]:
        contents = {path: _stored(content) for path, content in changes.items()}
        steps = [self._step(str(number), *change) for number, change in enumerate(contents.items())]
        for step in steps:
            content = contents[step.path]
            if content is not None:
                self._create(step, content)
        return steps

    def _step(self, staged: str, path: str, content: Stored) -> Step:
        self.current = path
        if content is None:
            staged = ""
        elif self._new_folder_above(paths.parent(path)):
            staged = f"new/{path}"
        return Step(path, staged, journal.digest(content), self._old_content(path))

    def _create(self, step: Step, content: Verbatim | Symlink) -> None:
        path = self.current = step.path
        staged = f"{paths.STAGING}/{step.staged}"
        mode = _PRIVATE if self._is_agents_state(path) else 0o666
        self._files.create(staged, content, sync=path not in self._rebuildable, mode=mode)
        origin = self._origins.get(path, path)
        if self._tree.kind(origin) == "file" and isinstance(content, Verbatim):
            self._files.copy_permissions(origin, staged)

    def _is_agents_state(self, path: str) -> bool:
        """Whether a running agent keeps its own data in this file, credentials among them."""
        return self._tree.home is not None and server_file_at(path) is not None

    def _old_content(self, path: str) -> Stored:
        """Raises InputError if a person has saved the file since the command read it."""
        if self._tree.kind(path) is None:
            return None
        content = self._files.read(path)
        if isinstance(content, Verbatim) and content.data != self._tree.read_bytes(path):
            raise changed_meanwhile(path)
        return content

    def _find_new_folder(self, folder: str) -> str | None:
        """An agent's folder that does not exist yet. It is staged whole, and moves with one call."""
        for each in paths.chain(folder):
            if each in OWN_FOLDERS and self._tree.kind(each) is None and not self._tree.home:
                return each
        return None

    def _write_journal(self, record: Journal) -> None:
        self.current = paths.STATE
        holds_own_text = any(step.path not in self._rebuildable for step in record.steps)
        self._files.put(paths.JOURNAL, Verbatim(journal.encode(record)), sync=holds_own_text, mode=_PRIVATE)
        if holds_own_text:
            self._unsynced_folders.update(paths.chain(paths.STAGING))
        self._sync_folders()

    def _apply(self, steps: Sequence[Step]) -> None:
        moved_folders = set()
        for step in steps:
            self.current = step.path
            if step.old is not None:
                self._sync_folders()
            folder = self._new_folder_above(paths.parent(step.path))
            if folder is None:
                self._require_unchanged(step)
            if not step.staged:
                self._remove(step)
            elif folder is None:
                self._files.move(f"{paths.STAGING}/{step.staged}", step.path)
            elif folder not in moved_folders:
                self._files.move(f"{paths.STAGING}/new/{folder}", folder)
                moved_folders.add(folder)
            if step.staged and step.path not in self._rebuildable:
                self._unsynced_folders.update(paths.chain(paths.parent(step.path)))
        self._sync_folders()

    def _require_unchanged(self, step: Step) -> None:
        """Staging takes time, in which a person or an agent may have saved the file."""
        # A home that has lost its source tree does not show the state that is left of it.
        is_state = step.path == paths.LOCK or paths.within(step.path, paths.GENERATED)
        if step.old is None and (is_state or not step.staged):
            return
        if self._files.read(step.path) != step.old:
            raise changed_meanwhile(step.path)

    def _remove(self, step: Step) -> None:
        if step.old is not None:
            self._files.remove(step.path)
            self._files.prune(paths.parent(step.path))

    def _sync_folders(self) -> None:
        while self._unsynced_folders:
            self._files.sync_folder(self._unsynced_folders.pop())


def changed_meanwhile(path: str) -> InputError:
    message = f"{path} changed while instructc was at work"
    return InputError(error("write-failed", Location(path), message, "Run the command again."))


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


def _stored(content: Content) -> Stored:
    if isinstance(content, str):
        return Verbatim(content.encode(errors="replace"))
    return content
