"""A repository as a full checkout has it, with what only git can tell about it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.git.client import Entry, Git, GitError
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import InputError, Location, demoted, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Kind, Overlay, Symlink, Verbatim


class Checkout(DiskTree):
    """Files that a sparse checkout leaves out are read from git, so that it builds the same bytes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.git = Git(Path(workspace.root), is_used=not workspace.is_home)
        self._text_at = cache(self.git.text_at)
        self._left_out = self._find_left_out()
        names = {path: Symlink("") if each.mode == "link" else "" for path, each in self._left_out.items()}
        self._left_out_names = Overlay(None, names)

    def _find_left_out(self) -> dict[str, Entry]:
        if not self.git.may_be_sparse():
            return {}
        try:
            skipped = [entry for entry in self.git.index() if entry.is_skipped]
        except GitError as failure:
            self._gaps.append(failure.diagnostic)
            return {}
        return {each.path: each for each in skipped if not os.path.lexists(self.workspace.locate(each.path))}

    def _list(self, folder: str) -> Mapping[str, Kind]:
        left_out = self._left_out_names.entries(folder)
        if left_out and not os.path.lexists(self.workspace.locate(folder)):
            return left_out
        if folder in self._left_out:
            return {}
        return {**left_out, **super()._list(folder)}

    def read_bytes(self, path: str) -> bytes:
        if path not in self._left_out:
            return super().read_bytes(path)
        try:
            return self.git.blob(self._left_out[path].object_id)
        except GitError as failure:
            message = f"{path} lies outside this sparse checkout, and {failure}"
            fix = f"Run `git sparse-checkout add {paths.parent(path)}`, or use a full checkout."
            self._gaps.append(error("incomplete-checkout", Location(path), message, fix))
            raise InputError(self._gaps[-1]) from None

    def is_executable(self, path: str) -> bool:
        if path in self._left_out:
            return self._left_out[path].mode == "executable"
        if self.modes_in_git is not None:
            return self.modes_in_git.get(path) == "executable"
        return super().is_executable(path)

    @cached_property
    def modes_in_git(self) -> dict[str, str] | None:
        """The mode of each tracked file, if git disregards those on disk. A clone gets these."""
        with suppress(GitError):
            if self.git.is_available and self.git.ignores_modes():
                return {entry.path: entry.mode for entry in self.git.index()}
        return None

    @property
    def can_be_stamped(self) -> bool:
        """Whether every answer so far came from the disk alone: not from git's index, nor from variables."""
        return not (self._left_out or self.home) and vars(self).get("modes_in_git") is None

    def record_modes(self, written: Mapping[str, Content]) -> None:
        """Where only git's index holds run bits, stages the files whose bit must change. Raises GitError."""
        files = {path: new for path, new in written.items() if isinstance(new, Verbatim)}
        if not files or self.modes_in_git is None:
            return
        changing = [path for path, new in files.items() if new.is_executable != self.is_executable(path)]
        ignored = self.git.kept_out(changing) or ()
        for bit in (True, False):
            due = [path for path in changing if files[path].is_executable == bit and path not in ignored]
            self.git.set_modes(due, is_executable=bit)

    def link_target(self, path: str) -> str:
        if path in self._left_out:
            return os.fsdecode(self.read_bytes(path))
        return super().link_target(path)

    def outside_checkout(self, files: Iterable[str]) -> Iterator[str]:
        for path in files if self._left_out else ():
            folder = paths.parent(path)
            is_on_disk = os.path.isdir(self.workspace.locate(folder))
            if path in self._left_out or (self.kind(folder) == "folder" and not is_on_disk):
                yield path

    def absent_submodules(self, top: str) -> list[str]:
        """Git also knows those of a `.gitmodules` above the root, and those that none lists."""
        found = set(super().absent_submodules(top))
        empty = {folder for folder in self.folders(top, everything=True) if not self.entries(folder)}
        if empty - found and self.git.is_available:
            try:
                found |= {entry.path for entry in self.git.index(*empty) if entry.mode == "submodule"}
            except GitError as failure:
                self._gaps.append(demoted(failure.diagnostic))
        return sorted(found)

    def committed_with(self, path: str, other: str) -> Iterator[str]:
        for tip in self._tips:
            try:
                yield from self._committed_with(tip, path, other)
            except GitError:
                # History says nothing about text that is in no commit.
                if self._text_at(tip, path) == self.read_leniently(path):
                    raise

    def _committed_with(self, tip: str, path: str, other: str) -> Iterator[str]:
        for commit in self.git.last_changes(tip, [path], "--max-count=1"):
            yield self._text_at(commit, other)
            if self.git.is_shallow and not self.git.commit_of(f"{commit}^"):
                message = "this clone is shallow: history is missing"
                raise GitError(message, "Run `git fetch --unshallow`.", "warning")

    @cached_property
    def _tips(self) -> list[str]:
        return self.git.tips() if self.git.is_available else []
