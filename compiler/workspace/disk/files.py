"""The calls that change the disk. Paths start at the root, and each method raises OSError."""

import errno
import os
import shutil
import stat
from contextlib import nullcontext, suppress
from pathlib import Path

from instructc.compiler.workspace.disk.journal import Stored
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Symlink, Verbatim

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_SPARE = f"{paths.STAGING}/spare"


class Files:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._locate = workspace.locate
        self._ready_folders: set[str] = set()

    def read(self, path: str) -> Stored:
        """What is there now, without following a link."""
        try:
            mode = os.lstat(self._locate(path)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(mode):
            return Symlink(os.readlink(self._locate(path)).replace(os.sep, "/"))
        if stat.S_ISREG(mode):
            return Verbatim(Path(self._locate(path)).read_bytes(), bool(mode & stat.S_IXUSR))
        return None

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._locate(path))

    def create(self, path: str, content: Verbatim | Symlink, *, sync: bool, mode: int = 0o666) -> None:
        """Makes a file where there is none."""
        self._prepare_folder(paths.parent(path))
        if isinstance(content, Symlink):
            with suppress(OSError) if content.is_optional else nullcontext():
                os.symlink(content.target, self._locate(path))
                return
            content = Verbatim(content.target.encode())
        if content.is_executable:
            mode |= 0o111
        descriptor = os.open(self._locate(path), _CREATE, mode)
        try:
            data = content.data
            while data:
                data = data[os.write(descriptor, data) :]
            if sync:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def copy_permissions(self, source: str, target: str) -> None:
        """Those to read and write. Whether the target may be run is part of its content."""
        wanted = os.stat(self._locate(source)).st_mode & 0o666
        mode = os.stat(self._locate(target)).st_mode & 0o777
        if mode & stat.S_IXUSR:
            wanted |= (wanted & 0o444) >> 2  # Whoever may read it may run it.
        if mode != wanted:
            os.chmod(self._locate(target), wanted)

    def move(self, source: str, target: str) -> None:
        self._prepare_folder(paths.parent(target))
        if self.workspace.is_home:  # A link or a variable can put a file anywhere.
            os.makedirs(os.path.dirname(self._locate(target)), exist_ok=True)
        try:
            os.replace(self._locate(source), self._locate(target))
        except OSError as failure:
            if failure.errno != errno.EXDEV or not os.path.isfile(self._locate(source)):
                raise
            staged = Path(self._locate(source))
            replace_whole(self._locate(target), staged.read_bytes(), stat.S_IMODE(staged.stat().st_mode))
            os.remove(staged)

    def put(self, path: str, content: Verbatim | Symlink, *, sync: bool, mode: int = 0o666) -> None:
        """Makes or replaces a file, which appears whole or not at all."""
        if self.exists(_SPARE):
            os.remove(self._locate(_SPARE))
        self.create(_SPARE, content, sync=sync, mode=mode)
        if isinstance(content, Verbatim) and os.path.isfile(self._locate(path)):
            self.copy_permissions(path, _SPARE)
        self.move(_SPARE, path)

    def remove(self, path: str) -> None:
        self._refuse_links(paths.parent(path))
        os.remove(self._locate(path))
        self._ready_folders.clear()

    def prune(self, folder: str) -> None:
        """Removes this folder and those above it while they are empty, if they are an agent's or ours."""
        for each in reversed(paths.chain(folder)):
            if self.workspace.must_stay(each):
                return
            if not self.exists(each):
                continue
            if self._has_link(each) or os.listdir(self._locate(each)):
                return
            os.rmdir(self._locate(each))
            self._ready_folders.clear()

    def remove_empty_folders(self, top: str) -> None:
        """Removes each folder without files at or below `top`, and then its parent if that is empty."""
        self._refuse_links(top)
        below = [folder for folder, _, _ in os.walk(self._locate(top), topdown=False)]
        above = map(self._locate, reversed(paths.chain(paths.parent(top))[1:]))
        for folder in (*below, *above):
            if not os.listdir(folder):
                os.rmdir(folder)
        self._ready_folders.clear()

    def remove_folder(self, folder: str) -> None:
        """With all that it holds."""
        self._refuse_links(folder)
        shutil.rmtree(self._locate(folder), ignore_errors=True)
        self._ready_folders.clear()

    def sync_folder(self, folder: str) -> None:
        """Makes the names in a folder survive a power cut, where the system has a way."""
        # Windows opens no folder, and in a home the one above a file need not exist.
        with suppress(PermissionError, FileNotFoundError):
            descriptor = os.open(self._locate(folder), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as failure:
                if failure.errno not in (errno.EINVAL, errno.ENOTSUP):
                    raise
            finally:
                os.close(descriptor)

    def _prepare_folder(self, folder: str) -> None:
        if folder not in self._ready_folders:
            self._refuse_links(folder)
            os.makedirs(self._locate(folder), exist_ok=True)
            self._ready_folders.add(folder)

    def _has_link(self, folder: str) -> bool:
        return any(os.path.islink(self._locate(each)) for each in paths.chain(folder)[1:])

    def _refuse_links(self, folder: str) -> None:
        if self._has_link(folder):
            raise OSError(errno.ELOOP, "a link stands in its path")


def replace_whole(target: str, data: bytes, mode: int | None = None) -> None:
    """Writes anywhere, through a copy beside the target, which so appears whole or not at all."""
    copy = os.path.join(os.path.dirname(target), f".{os.path.basename(target)}.instructc")
    with suppress(FileNotFoundError):
        os.remove(copy)
    try:
        with open(os.open(copy, _CREATE, mode or 0o666), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode:  # The umask has no say in a mode that is kept.
            os.chmod(copy, mode)
        os.replace(copy, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(copy)
