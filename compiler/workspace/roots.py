"""Finds the root of the repository. Every command starts here, so it imports next to nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress

from instructc.schemas.repo import paths

StrPath = str | os.PathLike[str]


def find_root(start: StrPath) -> str:
    """The nearest folder with a source tree; else the top of the git repository; else `start`."""
    first = os.path.realpath(start)
    if os.path.lexists(os.path.join(first, paths.SOURCE)):
        return first
    for folder in _upwards(first):
        if _has_source_tree(folder) or _is_git_top(folder):
            return folder
    return first


def find_git_top(start: StrPath) -> str | None:
    return next(filter(_is_git_top, _upwards(os.path.realpath(start))), None)


def git_folder(top: str) -> str:
    """Where git keeps a checkout's state: in `.git` or, for a worktree or submodule, where that file says."""
    marker = os.path.join(top, ".git")
    if os.path.isfile(marker):
        with suppress(OSError), open(marker, "rb") as file:
            line = os.fsdecode(file.readline(4096)).rstrip()
            if line.startswith("gitdir: "):
                return os.path.join(top, line.removeprefix("gitdir: "))
    return marker


def main_checkout(top: str) -> str:
    """The top of the checkout that a linked worktree was made from. Empty for any other."""
    return git_folder(top).replace(os.sep, "/").rpartition("/.git/worktrees/")[0]


def root_notice(root: StrPath) -> str:
    """What a command says first when it works on a folder above the one that it was started in."""
    return f"Repository root: {os.fspath(root)!r}"


def _upwards(folder: str) -> Iterator[str]:
    """A folder and those above it. Like git, it stops below any of GIT_CEILING_DIRECTORIES."""
    listed = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    ceilings = {os.path.realpath(each) for each in listed if os.path.isabs(each)}
    yield folder
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        if folder in ceilings:
            return
        yield folder


def _has_source_tree(folder: str) -> bool:
    """An empty folder of that name is none, and nor is one that holds only our state."""
    try:
        names = os.listdir(os.path.join(folder, paths.SOURCE))
    except OSError:
        return os.path.isdir(os.path.join(folder, paths.SOURCE))
    is_interrupted = os.path.exists(os.path.join(folder, paths.JOURNAL))
    return is_interrupted or any(not name.startswith(".") for name in names)


def _is_git_top(folder: str) -> bool:
    """An empty `.git` is no repository. A `.git` file counts even if it leads nowhere: git will say so."""
    found = git_folder(folder)
    if found != os.path.join(folder, ".git"):
        return True
    return all(os.path.lexists(os.path.join(found, name)) for name in ("HEAD", "objects"))
