"""Where on this machine the sources, the outputs and the state are."""

import os

from instructc.schemas.repo import paths


class Workspace:
    """The rest of instructc names every file from one root, with the sources in `.instructions/`.

    Only `locate` turns such a path into a place on disk.
    """

    is_home = False

    def __init__(self, root: "str | os.PathLike[str]") -> None:
        self.root = os.fspath(root)
        self._prefix = os.path.join(self.root, "")

    def locate(self, path: str) -> str:
        return self._prefix + path

    def listing(self, folder: str) -> dict[str, str]:
        """The kind of each entry. Raises OSError."""
        with os.scandir(self.locate(folder)) as entries:
            return {entry.name: _kind_of(entry) for entry in entries}

    def must_stay(self, folder: str) -> bool:
        """Whether a folder is kept even when it is empty."""
        return "/." not in f"/{folder}" or folder in (paths.SOURCE, paths.STATE)


def _kind_of(entry: "os.DirEntry[str]") -> str:
    if entry.is_file(follow_symlinks=False):
        return "file"
    if entry.is_symlink() or getattr(entry, "is_junction", bool)():
        return "link"
    if entry.is_dir():
        return "folder"
    return "special"
