"""A repository as it was at a commit."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, partial

from instructc.compiler.workspace.git.client import (
    EXECUTABLE_MODE,
    FOLDER_MODE,
    LINK_MODE,
    SUBMODULE_MODE,
    Git,
    GitError,
)
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Kind, Tree

_KINDS: Mapping[str, Kind] = {FOLDER_MODE: "folder", SUBMODULE_MODE: "folder", LINK_MODE: "link"}


class RevisionTree(Tree):
    """The files of a commit, at and below git's `root`. Raises GitError.

    The processes that read them end with `processes`. A read that fails is among the `gaps`.
    """

    def __init__(self, git: Git, commit: str, processes: ExitStack) -> None:
        super().__init__()
        self._root = git.root
        self._processes = processes
        self._entries: dict[str, dict[str, Kind]] = {}
        self._readers: dict[str, Callable[[], bytes]] = {}
        self._executables: set[str] = set()
        self._unopened_submodules: dict[str, str] = {}
        self._list(git, commit, "")

    def _list(self, git: Git, commit: str, top: str) -> None:
        entries = git.entries_at(commit)
        read = cache(self._processes.enter_context(git.blob_reader()))
        for entry in entries:
            path = paths.child(top, entry.path)
            folder, _, name = path.rpartition("/")
            self._entries.setdefault(folder, {})[name] = _KINDS.get(entry.mode, "file")
            if entry.mode == SUBMODULE_MODE:
                self._unopened_submodules[path] = entry.object_id
            elif entry.mode == EXECUTABLE_MODE:
                self._executables.add(path)
            self._readers[path] = partial(read, entry.object_id)

    def _open_submodule(self, folder: str) -> None:
        """Lists a submodule from its checkout. Without that commit it is empty, as if not checked out."""
        commit = self._unopened_submodules.pop(folder)
        git = Git(self._root / folder)
        if os.path.exists(git.root / ".git") and git.commit_of(commit):
            self._list(git, commit, folder)

    def entries(self, folder: str) -> Mapping[str, Kind]:
        if folder in self._unopened_submodules:
            self._open_submodule(folder)
        return self._entries.get(folder, {})

    def read_bytes(self, path: str) -> bytes:
        try:
            return self._readers[path]()
        except GitError as failure:
            self._gaps.append(failure.diagnostic)
            raise

    def is_executable(self, path: str) -> bool:
        return path in self._executables
