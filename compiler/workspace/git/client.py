"""Asks git about this repository. A failure is a GitError, and never an empty answer."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from instructc.compiler.workspace.roots import find_git_top, git_folder
from instructc.schemas.diagnostic import InputError, Location, Severity, error
from instructc.schemas.syntax.encoding import decode

# A repository's config could name a program to run as the file system monitor.
GIT_COMMAND = ("git", "-c", "core.fsmonitor=false", "--no-optional-locks")
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
_LOG = ("-c", "log.follow=false", "log", "--format=%H", "--no-show-signature", "-M")
_YES_OR_NO = (0, 1)
_COMPLAINT = r"(?m)^(?:fatal|error|ssh):[^\r\n]*"
_FIXES = {
    "dubious ownership": "If you trust this folder, add it to git's `safe.directory`.",
    "lazy fetch|promisor": "instructc fetches nothing for a partial clone. Clone without `--filter`.",
}
Mode = Literal["file", "executable", "link", "folder", "submodule"]
_MODES: dict[str, Mode] = {
    "100755": "executable",
    "120000": "link",
    "040000": "folder",
    "160000": "submodule",
}


class GitError(InputError):
    """Git could not answer."""

    def __init__(self, message: str, fix: str, severity: Severity = "error") -> None:
        super().__init__(replace(error("git-failed", Location(".git"), message, fix), severity=severity))


class UnknownRevisionError(GitError):
    """This clone lacks the revision that the user named, or the history that leads to it."""


class Entry(NamedTuple):
    """A file, link, folder or submodule, in the index or in a commit."""

    path: str
    mode: Mode
    object_id: str
    is_skipped: bool = False
    """Whether a sparse checkout leaves it out."""
    size: int = 0
    """Known only if `ls-tree` was asked for it."""


class FileChange(NamedTuple):
    """A file that a commit changed. An object id is empty where there was no file."""

    path: str
    old_path: str
    old_id: str
    new_id: str


class Git:
    """Questions about the repository that holds `root`. Paths start at `root`. Each raises GitError."""

    def __init__(self, root: Path, *, is_used: bool = True) -> None:
        """Without `is_used`, it finds no repository: a home's paths are not those of its dotfiles' one."""
        self.root = root
        self._is_used = is_used

    @property
    def is_repository(self) -> bool:
        return self._is_used and find_git_top(self.root) is not None

    @property
    def is_available(self) -> bool:
        """Whether there is a repository, and a git to ask about it."""
        return self.is_repository and shutil.which("git") is not None

    def kept_out(self, files: Collection[str]) -> set[str] | None:
        """Those that git ignores, by any of its lists, and does not track. None if it is not available."""
        if not self.is_available:
            return None
        given = "".join(f"./{path}\0" for path in files)
        found = self._fields("check-ignore", "-z", "--stdin", given=given, statuses=_YES_OR_NO)
        return {path.removeprefix("./") for path in found}

    def settings(self) -> list[tuple[str, str]]:
        """Each key of git's config here, with its value. One without a value is true."""
        pairs = (field.partition("\n") for field in self._fields("config", "--list", "-z"))
        return [(key, value if has_value else "true") for key, has_value, value in pairs]

    def ignores_modes(self) -> bool:
        """Whether git keeps the run bits in its index alone, as on Windows."""
        return self._words("config", "--type=bool", "core.filemode", statuses=_YES_OR_NO) == ["false"]

    def set_modes(self, files: Collection[str], *, is_executable: bool) -> None:
        """Stages the files with that mode."""
        change = "--chmod=+x" if is_executable else "--chmod=-x"
        given = "".join(f"{path}\0" for path in files)
        self._run("update-index", "--add", change, "-z", "--stdin", given=given)

    def untracked(self) -> list[str]:
        """The files that are neither in the index nor ignored."""
        return self._fields("ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def is_shallow(self) -> bool:
        return self._words("rev-parse", "--is-shallow-repository") == ["true"]

    def may_be_sparse(self) -> bool:
        """Whether a sparse checkout was ever set up. Every build asks, so it does not run git."""
        top = find_git_top(self.root) if self._is_used else None
        return top is not None and os.path.exists(os.path.join(git_folder(top), "info", "sparse-checkout"))

    def index(self, *below: str) -> list[Entry]:
        entries = []
        for field in self._fields("--literal-pathspecs", "ls-files", "-z", "-t", "--stage", "--", *below):
            facts, _, path = field.partition("\t")
            tag, mode, object_id, _ = facts.split()
            entries.append(Entry(path, _MODES.get(mode, "file"), object_id, is_skipped=tag == "S"))
        return entries

    def blob(self, object_id: str) -> bytes:
        return self._run("cat-file", "blob", object_id)

    @contextmanager
    def blob_reader(self) -> Iterator[Callable[[str], bytes]]:
        """Gives a function like `blob`, whose calls share one process."""
        pipe = subprocess.PIPE
        command = [*GIT_COMMAND, "cat-file", "--batch"]
        process = subprocess.Popen(
            command, cwd=self.root, env=git_environment(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

        def read(object_id: str) -> bytes:
            assert process.stdin
            assert process.stdout
            with suppress(OSError, ValueError):
                os.write(process.stdin.fileno(), f"{object_id}\n".encode())
                _, _, size = process.stdout.readline().split()
                data = process.stdout.read(int(size) + 1)
                if len(data) > int(size):
                    return data[:-1]
            return self.blob(object_id)  # It words the failure.

        with process:
            yield read

    def entries_at(self, commit: str, *below: str) -> list[Entry]:
        """All that a commit has below `root`, or at and below some paths."""
        fields = self._fields("--literal-pathspecs", "ls-tree", "-r", "-t", "-z", commit, "--", *below)
        # In a subfolder, git lists `./` and those above it too.
        return [tree_entry(field) for field in fields if not field.endswith("/")]

    def is_unborn(self) -> bool:
        """Whether HEAD names a branch that has no commit yet."""
        branch = self._words("symbolic-ref", "--quiet", "HEAD", statuses=_YES_OR_NO)
        tip = self._words("rev-parse", "--verify", "--quiet", "HEAD", statuses=_YES_OR_NO)
        return bool(branch) and not tip

    def text_at(self, commit: str, path: str) -> str:
        """Empty if the commit has no such file."""
        for entry in self.entries_at(commit, path):
            if entry.path == path and entry.mode not in ("folder", "submodule"):
                return decode(self.blob(entry.object_id), "replace")
        return ""

    def commit_of(self, revision: str) -> str:
        """Empty if git knows no such commit."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        commit = "".join(self._words("rev-parse", *arguments, statuses=_YES_OR_NO))
        return commit if commit.isalnum() else ""  # For a range or `^A`, git prints what to leave out.

    def base_of_change(self, base: str) -> str:
        """The commit at which HEAD left `base`; empty for HEAD before the first commit."""
        if not self.is_repository:
            raise GitError("this is no git repository, so there is no change to look at", "Run `git init`.")
        commits = [self.commit_of(base), self.commit_of("HEAD")]
        fork = "".join(self._words("merge-base", *commits, statuses=_YES_OR_NO)) if all(commits) else ""
        if fork or (base == "HEAD" and self.is_unborn()):
            return fork
        message = f"git finds no commit that `{base}` shares with HEAD"
        raise UnknownRevisionError(message, "Correct the name, or fetch more history.")

    def changed_since(self, commit: str) -> list[str]:
        """The paths that differ from that commit, committed or not, with the files that are new to git.

        Without a commit, all are new.
        """
        if commit:
            edited = self._fields("diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--")
        else:
            edited = [entry.path for entry in self.index()]
        return sorted({path.rstrip("/") for path in (*edited, *self.untracked())})

    def tips(self) -> list[str]:
        """HEAD and, during a merge or the like, the other side. None before the first commit."""
        names = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
        return self._words("rev-list", "--ignore-missing", "--no-walk", *names, "--")

    def last_changes(self, tip: str, files: Iterable[str], *options: str) -> list[str]:
        """The commits that changed these files, the newest first."""
        return self._words("--literal-pathspecs", "rev-list", *options, tip, "--", *files)

    def log(self, places: Iterable[str]) -> dict[str, list[FileChange]]:
        """Each commit that changed something in these places, the newest first, with what it changed there.

        Of a merge, only what neither side had.
        """
        return self._changes(_LOG, "-c", "HEAD", "--", *places)

    def changes_since(self, commit: str, places: Iterable[str] = ()) -> list[FileChange]:
        """From that commit to the tracked files on disk, which have no object id."""
        return self._changes(("diff-index", "--no-renames"), commit, "--", *places).get("", [])

    def moves_in(self, commits: Sequence[str]) -> dict[str, str]:
        """The new path of each file that these commits, or the one to come, rename. Empty for a deletion."""
        committed = self._changes(_LOG, "--diff-filter=DR", "--no-walk=unsorted", *commits) if commits else {}
        staged = self._changes(("diff-index", "-M"), "--diff-filter=DR", "--cached", "HEAD", "--")
        changes = (change for each in (committed | staged).values() for change in each)
        return {change.old_path: change.path if change.new_id else "" for change in changes}

    def _changes(self, command: Sequence[str], *arguments: str) -> dict[str, list[FileChange]]:
        form = ("-z", "--raw", "--no-abbrev", "--relative")
        fields = iter(self._fields("--literal-pathspecs", *command, *form, *arguments))
        changes: dict[str, list[FileChange]] = {}
        commit = ""
        for field in map(str.strip, fields):
            if not field.startswith(":"):
                commit = field or commit
                continue
            *facts, status = field.split()
            old_id, *_, new_id = (each if each.strip("0") else "" for each in facts[len(facts) // 2 :])
            old_path = path = next(fields)
            if re.fullmatch(r"R\d+", status):
                path = next(fields)
            changes.setdefault(commit, []).append(FileChange(path, old_path, old_id, new_id))
        return changes

    def _words(self, *arguments: str, statuses: Container[int] = (0,)) -> list[str]:
        return os.fsdecode(self._run(*arguments, statuses=statuses)).split()

    def _fields(self, *arguments: str, given: str = "", statuses: Container[int] = (0,)) -> list[str]:
        """The output of a command with `-z`."""
        output = os.fsdecode(self._run(*arguments, given=given, statuses=statuses))
        return [field for field in output.split("\0") if field]

    def _run(self, *arguments: str, given: str = "", statuses: Container[int] = (0,)) -> bytes:
        command, env = [*GIT_COMMAND, *arguments], git_environment()
        try:
            done = subprocess.run(
                command, cwd=self.root, env=env, input=os.fsencode(given), capture_output=True
            )
        except (OSError, ValueError) as failure:
            raise GitError(f"git cannot be run: {failure}", "Install git, and put it on PATH.") from None
        said = done.stderr.decode(errors="replace")
        if done.returncode in statuses and not (done.returncode and re.search(_COMPLAINT, said)):
            return done.stdout
        fixes = (fix for sign, fix in _FIXES.items() if re.search(sign, said))
        message = f"git failed: {cause_of_failure(said, done.returncode)}"
        raise GitError(message, next(fixes, "Mend what git names, and try again."))


def tree_entry(field: str) -> Entry:
    """A line of `ls-tree`, with or without its size."""
    facts, _, path = field.partition("\t")
    mode, _, object_id, *size = facts.split()
    byte_count = int(size[0]) if size and size[0].isdigit() else 0
    return Entry(path, _MODES.get(mode, "file"), object_id, size=byte_count)


def cause_of_failure(said: str, status: int) -> str:
    """The line that tells most, of those that git wrote to standard error."""
    return [*re.findall(_COMPLAINT, said), *said.strip().splitlines(), f"exit status {status}"][0][:2000]


def git_environment(*unset: str) -> dict[str, str]:
    """Inside one of git's own hooks, GIT_DIR would make git take our folder for the top of the checkout."""
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", *unset)
    return {name: value for name, value in os.environ.items() if name not in elsewhere} | _ENVIRONMENT
