"""The few questions that only git can answer."""

import os
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from instructc.schemas import paths
from instructc.schemas.tree import decode

_MOST_PATHS = 500
_MOST_RENAMES = 5


def git(root: Path, *arguments: str, given: str = "") -> list[str] | None:
    """The fields of the output, parted as by `-z`. None if there is no git, or if the command fails."""
    # A repository's config could name a program to run as the file system monitor.
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
        done = subprocess.run(
            command, cwd=root, capture_output=True, input=os.fsencode(given), env=environment
        )
    except (OSError, ValueError):
        return None
    fields = [field for field in os.fsdecode(done.stdout).split("\0") if field]
    return fields if done.returncode <= 1 else None  # 1 is git's "none found".


def kept_out(root: Path, files: Collection[str]) -> set[str] | None:
    """Those that git ignores, by any of its lists, and does not track."""
    found = git(root, "check-ignore", "-z", "--stdin", given="".join(f"./{path}\0" for path in files))
    return None if found is None else {path.removeprefix("./") for path in found}


def text_at(root: Path, commit: str, path: str) -> str:
    """Empty if the commit has no such file."""
    return decode(os.fsencode("".join(git(root, "cat-file", "blob", f"{commit}:./{path}") or ())), "replace")


def tips(root: Path) -> list[str]:
    """HEAD and, during a merge or the like, the other side."""
    names = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
    return "".join(git(root, "rev-list", "--ignore-missing", "--no-walk", *names, "--") or ()).split()


def last_change(root: Path, tip: str, path: str) -> str:
    return "".join(git(root, "--literal-pathspecs", "rev-list", "-1", tip, "--", path) or ()).strip()


def whereabouts(root: Path, missing: Collection[str]) -> dict[str, str] | None:
    """For each of the paths that once existed, where it is now; empty if it was deleted.

    None without a whole history to ask.
    """
    state = "".join(
        git(root, "rev-parse", "--is-shallow-repository", "--verify", "--quiet", "HEAD") or ()
    ).split()
    if len(state) < 2 or state[0] == "true":
        return None
    places = _last_moves(root, sorted(missing)[:_MOST_PATHS])
    for _ in range(_MOST_RENAMES):
        later = _last_moves(root, {new for new in places.values() if new and not (root / new).exists()})
        places = {old: later.get(new, new) for old, new in places.items()}
    return {old: new if (root / new).exists() else "" for old, new in places.items()}


def _last_moves(root: Path, wanted: Collection[str]) -> dict[str, str]:
    listing = ("--literal-pathspecs", "rev-list", "--no-merges", "--max-count=500", "HEAD", "--", *wanted)
    commits = "".join(git(root, *listing) or ()).split() if wanted else []
    if not commits:
        return {}
    # Limited to some paths, git takes a rename for a deletion; so ask again about just those commits.
    log = (
        "log",
        "-z",
        "--format=",
        "--name-status",
        "--relative",
        "--no-show-signature",
        "--no-walk=unsorted",
    )
    fields = iter(git(root, *log, "--diff-filter=DR", "-M", *reversed(commits)) or ())
    moves = {}
    for status in fields:
        old = next(fields)
        moves[old] = next(fields) if status.strip().startswith("R") else ""
    return {path: place for path in wanted if (place := _place(path, moves)) is not None}


def _place(path: str, moves: Mapping[str, str]) -> str | None:
    """A folder has moved if all of its files that moved went together."""
    inside = {old.removeprefix(path): new for old, new in moves.items() if paths.within(old, path)}
    places = {new.removesuffix(rest) for rest, new in inside.items() if new and new.endswith(rest)}
    return None if not inside else places.pop() if len(places) == 1 else ""
