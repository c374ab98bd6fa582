"""Reads the disk, and tells whether what a run read still holds. It compares contents, never times."""

import os
from collections.abc import Mapping
from hashlib import blake2b

from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths

Snapshot = dict[str, str]
"""A digest for each file that was read, and for each `folder/` that was listed."""

_STATE = paths.name(paths.STATE)
_LARGEST_FILE = 64 * 1024 * 1024
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


class Disk:
    """It reads each folder, file and link once. Each read raises OSError."""

    def __init__(self, workspace: Workspace) -> None:
        self._locate = workspace.locate
        self._list = workspace.listing
        self._listings: dict[str, dict[str, str]] = {}
        self._files: dict[str, tuple[bytes, bool]] = {}
        self._links: dict[str, str] = {}

    def listing(self, folder: str) -> dict[str, str]:
        """The kind of each entry."""
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def file(self, path: str) -> tuple[bytes, bool]:
        """The bytes, and whether it may be run."""
        if path not in self._files:
            descriptor = os.open(self._locate(path), _READ)
            try:
                status = os.fstat(descriptor)
                data = os.read(descriptor, min(status.st_size + 1, _LARGEST_FILE))
            finally:
                os.close(descriptor)
            self._files[path] = data, os.name != "nt" and bool(status.st_mode & 0o100)
        return self._files[path]

    def link_target(self, path: str) -> str:
        if path not in self._links:
            self._links[path] = os.readlink(self._locate(path)).replace(os.sep, "/")
        return self._links[path]

    def snapshot(self) -> Snapshot:
        """Of all that was read. Folders come first, so that a check opens no file whose kind has changed."""
        return {
            **{f"{folder}/": of_folder(listing) for folder, listing in self._listings.items()},
            **{path: of_link(target) for path, target in self._links.items()},
            **{path: of_file(*file) for path, file in self._files.items()},
        }

    def matches(self, snapshot: Mapping[str, str]) -> bool:
        """Whether the disk is as in that snapshot. What this reads is kept, for the work that follows."""
        try:
            return all(self._digest(path, like=digest) == digest for path, digest in snapshot.items())
        except (OSError, ValueError):
            return False

    def _digest(self, path: str, like: str) -> str:
        if path.endswith("/"):
            return of_folder(self.listing(path[:-1]))
        if like.startswith("->"):
            return of_link(self.link_target(path))
        return of_file(*self.file(path))


def of_file(data: bytes, is_executable: bool) -> str:
    digest = blake2b(data, digest_size=12).hexdigest()
    return f"{digest}x" if is_executable else digest


def of_link(target: str) -> str:
    return f"->{target}"


def of_folder(entries: Mapping[str, str]) -> str:
    listing = sorted(f"{name}/{kind}" for name, kind in entries.items() if name != _STATE)
    return of_file(os.fsencode("\0".join(listing)), False)
