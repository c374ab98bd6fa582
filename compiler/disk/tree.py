"""The repository as it is on disk."""

import os
from collections.abc import Mapping
from pathlib import Path

from instructc.schemas import paths
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.tree import Kind, Tree

_MAX_BYTES = 64 * 1024 * 1024


def find_root(start: Path) -> Path:
    """The nearest folder with a source tree; else the top of the git repository; else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if os.path.lexists(folder / paths.SOURCE) or os.path.lexists(folder / ".git"):
            return folder
    return start


class DiskTree(Tree):
    """It lists each folder once, so make a new one after a write."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        super().__init__()
        self.root = Path(root)
        self._prefix = os.path.join(root, "")
        self._listings: dict[str, dict[str, Kind]] = {}

    def entries(self, folder: str) -> Mapping[str, Kind]:
        listing = self._listings.get(folder)
        if listing is None:
            listing = self._listings[folder] = self._list(folder) if self.kind(folder) == "folder" else {}
        return listing

    def _list(self, folder: str) -> dict[str, Kind]:
        try:
            with os.scandir(self._prefix + folder) as found:
                return {entry.name: _kind(entry) for entry in found}
        except OSError as fault:
            if paths.within(folder, paths.SOURCE):  # Skipping it would remove its documents' outputs.
                raise _unreadable(folder, fault) from None
            return {}

    def read_bytes(self, path: str, most: int = -1) -> bytes:
        try:
            with open(self._prefix + path, "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size
                return file.read(min(size + 1, _MAX_BYTES if most < 0 else most))
        except OSError as fault:
            raise _unreadable(path, fault) from None

    def link_target(self, path: str) -> str:
        return os.readlink(self._prefix + path).replace(os.sep, "/")


def _kind(entry: os.DirEntry[str]) -> Kind:
    if entry.is_file(follow_symlinks=False):
        return "file"
    if entry.is_symlink() or getattr(entry, "is_junction", bool)():
        return "link"
    return "folder" if entry.is_dir() else "special"


def _unreadable(path: str, fault: OSError) -> InputError:
    message = f"this cannot be read: {fault.strerror}"
    return InputError(error("unreadable-file", Location(path), message, "Check its permissions."))
