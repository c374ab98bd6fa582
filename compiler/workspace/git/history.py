"""What git's history tells: when a piece of text was written, and where the paths that are gone went."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache

from instructc.compiler.workspace.git.client import FileChange, Git, GitError
from instructc.schemas.repo import paths
from instructc.schemas.syntax.encoding import decode

UNCOMMITTED = ""
_MOST_PATHS = 500
_MOST_RENAMES = 5


class Authorship:
    """One walk of the history serves all questions. Each raises GitError."""

    def __init__(self, git: Git, places: Collection[str], read_blob: Callable[[str], bytes]) -> None:
        self._git = git
        self.text = cache(lambda object_id: decode(read_blob(object_id), "replace") if object_id else "")
        uncommitted = git.changes_since("HEAD", places)
        known = {change.path for change in uncommitted}
        uncommitted += (FileChange(path, path, "", "") for path in git.untracked() if path not in known)
        self._commits = [(UNCOMMITTED, uncommitted), *_log_through_moves(git, set(places)).items()]
        self._changes_of: dict[str, list[tuple[int, FileChange]]] = defaultdict(list)
        for age, (_, changes) in enumerate(self._commits):
            for change in changes:
                self._changes_of[change.path].append((age, change))

    def written(self, path: str, is_in: Callable[[str], bool], least_age: int = 0) -> str:
        """The commit that brought something into a file that has it now. It follows a move between files."""
        for age, change in self._changes_of[path]:
            if age < least_age or (change.old_path == path and is_in(self.text(change.old_id))):
                continue
            commit, changes = self._commits[age]
            if commit and not is_in(self.text(change.new_id)):
                continue  # On a branch that did not have it yet.
            for other in (change, *changes):
                if is_in(self.text(other.old_id)):
                    return self.written(other.old_path, is_in, age + 1)
            return commit
        return UNCOMMITTED

    def versions(self, path: str) -> Iterator[FileChange]:
        """The changes of a file, the newest first, through its renames."""
        least_age = 0
        while later := [(age, change) for age, change in self._changes_of[path] if age >= least_age]:
            for age, change in later:
                yield change
                path, least_age = change.old_path, age + 1
                if change.path != path:
                    break

    def text_at(self, commit: str, path: str) -> str:
        """What is now the file at `path`, as that commit had it; empty if it had none."""
        names = dict.fromkeys([path, *(change.old_path for change in self.versions(path))])
        return next(filter(None, (self._git.text_at(commit, name) for name in names)), "")


def _log_through_moves(git: Git, places: set[str]) -> dict[str, list[FileChange]]:
    """Limited to some places, git takes a file that moved in for a new one; so ask where those came from."""
    for _ in range(_MOST_RENAMES):
        log = git.log(sorted(places))
        added = {change.path: commit for commit in log for change in log[commit] if not change.old_id}
        moves = git.moves_in(list(dict.fromkeys(added.values()))[:_MOST_PATHS])
        former = {paths.parent(old) or old for old, new in moves.items() if new in added}
        if former <= places:
            break
        places |= former
    return log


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
    if git.is_shallow:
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
    return places.pop() if len(places) == 1 else ""
