"""The one writer. Each file appears whole or not at all, and only inside the repository."""

import os
import shutil
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

from instructc.compiler.disk.tree import DiskTree
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.tree import Content, Symlink, Tree, Verbatim
from instructc.targets import OWN_FOLDERS

BACKUPS = f"{paths.STATE}/backups"
_STAGING = f"{paths.STATE}/staging"


@contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """Waits for other runs in this repository. The system lets go when a process dies."""
    if sys.platform == "win32":
        import hashlib
        import msvcrt
        import tempfile

        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        with open(Path(tempfile.gettempdir(), f"instructc-{name}.lock"), "wb") as file:
            while True:
                with suppress(PermissionError):
                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                    break
                time.sleep(0.05)
            yield
    else:
        import fcntl

        descriptor = os.open(root, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def obstacles(tree: Tree, changes: Mapping[str, Content]) -> Iterator[Diagnostic]:
    """Why these files cannot be written."""
    folders = {step for folder in {*map(paths.parent, changes), BACKUPS} for step in paths.chain(folder)}
    for folder in sorted(folders):
        kind = None if folder in changes else tree.kind(folder)
        if kind not in (None, "folder") or tree.is_repository(folder):
            what = {"link": "a link", "folder": "another repository"}.get(kind or "", "not a folder")
            message = f"instructc must write below {folder}, which is {what}"
            yield error("blocked-output", Location(folder), message, "Put an ordinary folder here.")
    spellings = {
        (folder, name.casefold()): name
        for folder in folders
        for name in tree.entries(folder)
        if paths.child(folder, name) not in changes
    }
    for path in (*sorted(folders), *(path for path, content in changes.items() if content is not None)):
        kind = tree.kind(path)
        if path not in folders and kind in ("folder", "special"):
            yield error(
                "blocked-output", Location(path), "instructc must write a file here", "Move this away."
            )
        elif not kind and (other := spellings.get((paths.parent(path), paths.name(path).casefold()))):
            message = f"this differs only in letter case from {path}, which is one file on macOS and Windows"
            yield error(
                "blocked-output", Location(paths.child(paths.parent(path), other)), message, "Rename it."
            )


def write(tree: DiskTree, changes: Mapping[str, Content], save: Collection[str] = ()) -> str:
    """Apply the changes in their order, after copying the files in `save`. Returns the folder of the copies.

    Raises InputError. All text is on disk before the first file changes, so a full disk changes nothing.
    """
    if fault := next(obstacles(tree, changes), None):
        raise InputError(fault)
    run = _Run(tree)
    try:
        return run.apply(changes, save)
    except OSError as failure:
        message = f"this cannot be written: {failure.strerror}"
        fix = "Free some space or correct the permissions, then run the command again."
        if isinstance(changes.get(run.current), Symlink):
            fix = "If this system allows no links, set `claude: {entry: import}` in config.yaml."
        raise InputError(error("write-failed", Location(run.current), message, fix)) from None
    finally:
        shutil.rmtree(tree.root / _STAGING, ignore_errors=True)


def write_elsewhere(path: Path, text: str) -> None:
    """A file that the user named, which is no output. Raises InputError."""
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(staged, "xb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(staged, path)
    except OSError as failure:
        with suppress(OSError):
            os.remove(staged)
        message = f"this cannot be written: {failure.strerror}"
        raise InputError(error("write-failed", Location(str(path)), message, "Name another place.")) from None


class _Run:
    def __init__(self, tree: DiskTree) -> None:
        self.current = paths.STATE
        self._tree = tree
        self._root = os.path.join(tree.root, "")
        self._staged = 0
        self._new_folder = cache(self._find_new_folder)

    def apply(self, changes: Mapping[str, Content], save: Collection[str]) -> str:
        self._check_access(changes)
        self.current = paths.STATE
        shutil.rmtree(self._root + _STAGING, ignore_errors=True)
        os.makedirs(self._root + _STAGING)
        if self._tree.read_leniently(f"{paths.STATE}/.gitignore") != "*\n":
            self._put(f"{paths.STATE}/.gitignore", "*\n")
        copies = self._save(save) if save else ""
        steps = self._stage_all(changes)
        if isinstance(lock := changes.get(paths.LOCK), str):
            self._put(paths.JOURNAL, self._tree.read_leniently(paths.JOURNAL) + lock)
        for path, staged in steps.items():
            self.current = path
            if staged is None:
                self._remove(path)
            else:
                os.makedirs(self._root + paths.parent(path), exist_ok=True)
                os.replace(staged, self._root + path)
        if paths.LOCK in changes:
            os.remove(self._root + paths.JOURNAL)
        return copies

    def _check_access(self, changes: Mapping[str, Content]) -> None:
        for folder in sorted({paths.parent(path) for path in changes}):
            existing = next(
                step for step in reversed(paths.chain(folder)) if self._tree.kind(step) == "folder"
            )
            if not os.access(self._root + existing, os.W_OK):
                self.current = existing or "."
                raise PermissionError(0, "the folder is read-only")

    def _stage_all(self, changes: Mapping[str, Content]) -> dict[str, str | None]:
        """For each place, what to move there. A new folder of an agent's is staged whole, and moves once."""
        steps: dict[str, str | None] = {}
        made = set()
        for path, content in changes.items():
            top = self._new_folder(paths.parent(path))
            if content is None or top is None:
                steps[path] = None if content is None else self._stage(path, content)
                continue
            steps[top] = steps.get(top) or self._free_name()
            staged = f"{steps[top]}{path[len(top) :]}"
            if paths.parent(path) not in made:
                os.makedirs(os.path.dirname(staged), exist_ok=True)
                made.add(paths.parent(path))
            self._stage(path, content, staged)
        return steps

    def _find_new_folder(self, folder: str) -> str | None:
        own = (step for step in paths.chain(folder) if step in OWN_FOLDERS)
        return next((step for step in own if self._tree.kind(step) is None), None)

    def _free_name(self) -> str:
        self._staged += 1
        return f"{self._root}{_STAGING}/{self._staged}"

    def _stage(self, path: str, content: str | Verbatim | Symlink, staged: str = "") -> str:
        self.current, staged = path, staged or self._free_name()
        if isinstance(content, Symlink):
            os.symlink(content.target, staged)
            return staged
        mode = 0o777 if isinstance(content, Verbatim) and content.is_executable else 0o666
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
        try:
            data = content.encode(errors="replace") if isinstance(content, str) else content.data
            while data:
                data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)
        if self._tree.kind(path) == "file":
            kept = os.stat(self._root + path).st_mode & 0o666
            os.chmod(staged, kept | (os.stat(staged).st_mode & 0o111))
        return staged

    def _put(self, path: str, content: str | Verbatim) -> None:
        staged = self._stage(path, content)
        os.makedirs(self._root + paths.parent(path), exist_ok=True)
        os.replace(staged, self._root + path)

    def _save(self, save: Collection[str]) -> str:
        stamp = f"{BACKUPS}/{time.strftime('%Y%m%d-%H%M%S')}"
        names = (f"{stamp}-{number}" if number > 1 else stamp for number in count(1))
        folder = next(name for name in names if not os.path.lexists(self._root + name))
        for path in save:
            is_link = self._tree.kind(path) == "link"
            data = (
                os.fsencode(self._tree.link_target(path)) if is_link else Path(self._root + path).read_bytes()
            )
            # With a suffix, no agent takes the copy for instructions.
            self._put(f"{folder}/{path}.bak", Verbatim(data))
        return folder

    def _remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._root + path)
        # Only the agents' folders and our own: an empty folder of the project is not ours to take.
        for folder in reversed(paths.chain(paths.parent(path))):
            if not folder.startswith(".") or folder == paths.SOURCE or os.listdir(self._root + folder):
                break
            os.rmdir(self._root + folder)
