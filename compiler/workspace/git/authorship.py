"""When a piece of text was written, by git's history of a few files and folders."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache

from instructc.compiler.workspace.git.client import FileChange, Git
from instructc.schemas.syntax.encoding import decode

UNCOMMITTED = ""


class Authorship:
    """One walk of the history serves all questions. Each raises GitError."""

    def __init__(self, git: Git, places: Collection[str], read_blob: Callable[[str], bytes]) -> None:
        self._git = git
        self.text = cache(lambda object_id: decode(read_blob(object_id), "replace") if object_id else "")
        uncommitted = git.changes_since("HEAD", places)
        known = {change.path for change in uncommitted}
        uncommitted += (FileChange(path, path, "", "") for path in git.untracked() if path not in known)
        self._commits = [(UNCOMMITTED, uncommitted), *git.log(places).items()]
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
