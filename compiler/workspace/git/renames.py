"""Where the paths that are gone went, by git's history."""

from collections.abc import Collection, Mapping

from instructc.compiler.workspace.git.client import Git, GitError
from instructc.schemas.repo import paths

_MOST_PATHS = 500
_MOST_RENAMES = 5


def whereabouts(git: Git, missing: Collection[str]) -> dict[str, str] | None:
    """For each of the paths that once existed, where it is now; empty if it was deleted.

    None if there is no history. Raises GitError if there is one that cannot be read whole.
    """
    if not git.is_repository:
        return None
    if not git.is_available:
        raise GitError("git is not installed, so renamed files cannot be followed", "Install it.", "info")
    if not git.commit_of("HEAD"):
        return None
    if git.is_shallow():
        message = "this clone is shallow: history is missing, so renamed files cannot be followed"
        raise GitError(message, "Run `git fetch --unshallow`.", "info")
    places = _last_moves(git, sorted(missing)[:_MOST_PATHS])
    for _ in range(_MOST_RENAMES):
        moved_on = {new for new in places.values() if new and not (git.root / new).exists()}
        later = _last_moves(git, moved_on)
        places = {old: later.get(new, new) for old, new in places.items()}
    gone = [old for old, new in places.items() if not (git.root / new).exists()]
    return places | dict.fromkeys(gone, "")


def _last_moves(git: Git, wanted: Collection[str]) -> dict[str, str]:
    if not wanted:
        return {}
    commits = git.last_changes("HEAD", wanted, "--no-merges", "--max-count=500")
    # Limited to some paths, git takes a rename for a deletion; so ask again about just those commits.
    moves = git.moves_in(commits[::-1])
    places = {path: _place(path, moves) for path in wanted}
    return {path: place for path, place in places.items() if place is not None}


def _place(path: str, moves: Mapping[str, str]) -> str | None:
    """A folder has moved if all of its files that moved went together."""
    inside = {old.removeprefix(path): new for old, new in moves.items() if paths.within(old, path)}
    if not inside:
        return None
    places = {new.removesuffix(rest) for rest, new in inside.items() if new and new.endswith(rest)}
    if len(places) == 1:
        return places.pop()
    return ""
