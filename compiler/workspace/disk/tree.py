"""A workspace as it is on disk."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import cast

from instructc.compiler.workspace.disk.snapshot import Disk
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import MAX_SOURCE_BYTES, Content, Kind, Symlink, Tree, Verbatim


class DiskTree(Tree):
    """It reads each folder and file once, so make a new one after a write."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        if workspace.is_home:
            self.home = cast(Home, workspace)
        self.disk = Disk(workspace)
        # Cached here, so that no call of Python's stands between: a build asks several times for each file.
        self.entries = cache(self._list)  # type: ignore[method-assign]
        self.read_leniently = cache(super().read_leniently)  # type: ignore[method-assign]

    def _list(self, folder: str) -> Mapping[str, Kind]:
        if self.kind(folder) != "folder":
            return {}
        try:
            return cast(Mapping[str, Kind], self.disk.listing(folder))
        except OSError as fault:
            if paths.within(folder, paths.SOURCE):  # Skipping it would remove its documents' outputs.
                raise _unreadable(folder, fault) from None
            return {}

    def read_ahead(self, files: Iterable[str]) -> None:
        """Parsing that alternates with system calls is slower, by a twentieth of a large build."""
        with suppress(OSError):  # The real read reports it.
            for path in files:
                if self.kind(path) == "file":
                    self.disk.file(path)

    def read_bytes(self, path: str) -> bytes:
        try:
            return self.disk.file(path)[0]
        except OSError as fault:
            raise _unreadable(path, fault) from None

    def as_read(self, path: str) -> Verbatim | Symlink | None:
        """What the disk held at a path when it was first read."""
        if (kind := self.kind(path)) == "link":
            return Symlink(self.link_target(path))
        return Verbatim(*self.disk.file(path)) if kind == "file" else None

    def peek(self, path: str) -> bytes:
        if self.kind(path) == "file":
            with suppress(OSError), open(self.workspace.locate(path), "rb") as file:
                return file.read(MAX_SOURCE_BYTES)
        return super().peek(path)

    def is_executable(self, path: str) -> bool:
        self.read_bytes(path)  # Words the failure, if there is one.
        return self.disk.file(path)[1]

    def is_owner_only(self, path: str) -> bool:
        mask = os.umask(0o077)  # The only way to read it is to set it.
        os.umask(mask)
        may_read_new_files = 0o044 & ~mask
        return bool(may_read_new_files) and not os.stat(self.workspace.locate(path)).st_mode & 0o044

    def record_modes(self, written: Mapping[str, Content]) -> None:
        """Called after a write, for a tree whose run bits are not those on disk."""

    def link_target(self, path: str) -> str:
        return self.disk.link_target(path)


def _unreadable(path: str, fault: OSError) -> InputError:
    message = f"this cannot be read: {fault.strerror}"
    return InputError(error("unreadable-file", Location(path), message, "Check its permissions."))
