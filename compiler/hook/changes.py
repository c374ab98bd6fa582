"""The files that a change touches, and which of their lines it adds. The hook and CI both ask here."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from instructc.schemas.syntax.encoding import decode

MOST_BYTES = 8 * 1024 * 1024
_MOST_DELETED = 20
_NEIGHBOURS = ((1, 1), (1, 0), (0, 1), (0, 0))
"""How many lines above and below tell equal lines apart, in one round after the other."""


class ChangedFile:
    def __init__(self, path: str, text: str, earlier: Callable[[], Iterable[str]]) -> None:
        self.path = path
        self.lines = text.split("\n")
        if not self.lines[-1]:
            self.lines.pop()
        self._earlier = earlier
        self.is_whole = True
        """False if only a piece of its text is known."""

    def added(self, select: Callable[[list[str]], set[int]]) -> list[int]:
        """Of the lines that `select` picks, the indexes of those that the nearest of its earlier texts lacks.

        A line that only moved, or changed its indentation, is not added. Raises OSError.
        """
        added = selected = sorted(select(self.lines))
        for text in self._earlier() if selected else ():
            old_lines = text.removesuffix("\n").split("\n") if text else []
            added = min(added, _unpaired(self.lines, selected, old_lines, sorted(select(old_lines))), key=len)
            if not added:
                break
        return added


def _unpaired(
    lines: list[str], indexes: list[int], old_lines: list[str], old_indexes: list[int]
) -> list[int]:
    """Each old line accounts for one equal line, and first for one that has the same neighbours."""
    for above, below in _NEIGHBOURS:
        keys = [_key(lines, index, above, below) for index in indexes]
        old_keys = [_key(old_lines, index, above, below) for index in old_indexes]
        pairs = Counter(keys) & Counter(old_keys)
        indexes = list(_left_over(indexes, keys, pairs.copy()))
        old_indexes = list(_left_over(old_indexes, old_keys, pairs))
    return indexes


def _key(lines: list[str], index: int, above: int, below: int) -> str:
    near = range(index - above, index + below + 1)
    return "\n".join(lines[each].strip() if 0 <= each < len(lines) else "\0" for each in near)


def _left_over(indexes: list[int], keys: list[str], pairs: "Counter[str]") -> Iterator[int]:
    for position, key in enumerate(keys):
        pairs[key] -= 1
        if pairs[key] < 0:
            yield indexes[position]


def _is_mostly_the_same(old: str, new: str) -> bool:
    old_lines, new_lines = set(old.split("\n")) - {""}, set(new.split("\n")) - {""}
    return 2 * len(old_lines & new_lines) >= max(len(old_lines), len(new_lines))


def read_text(file: str) -> str:
    """Empty for a link, a binary file or a missing one. Raises OSError."""
    if os.path.islink(file) or not os.path.isfile(file):
        return ""
    with open(file, "rb") as opened:
        data = opened.read(MOST_BYTES + 1)
    if b"\0" in data[:8000]:  # As git tells.
        return ""
    if len(data) > MOST_BYTES:
        raise OSError(f"it is larger than {MOST_BYTES // 2**20} MB")
    return decode(data, "replace")


class Changes:
    """How the files on disk differ from the commit `base`. Without one, all are new. Raises OSError."""

    def __init__(self, root: str, base: str) -> None:
        self.root = root
        self._base = base
        self._text_at = cache(self._read_blob)

    @cached_property
    def paths(self) -> list[str]:
        """Those that are edited, new or deleted, apart from what git ignores."""
        return sorted(self._origins)

    def file(self, path: str) -> ChangedFile:
        text = read_text(os.path.join(self.root, path))
        return ChangedFile(path, text, lambda: self._earlier(path, text))

    def _earlier(self, path: str, text: str) -> Iterable[str]:
        return [text] if self._base and path not in self._origins else self.texts_at_base(path, text)

    def texts_at_base(self, path: str, text: str) -> Iterator[str]:
        """What the file with this text was at the base, and during a merge, on the other side."""
        if not self._commit:
            return
        origin = self._origins.get(path, path)
        if origin:
            yield self._text_at(self._commit, origin)
        else:  # Git sees no rename until both ends are staged.
            deleted = (self._text_at(self._commit, each) for each in self._deleted_like(path))
            yield from (old for old in deleted if _is_mostly_the_same(old, text))
        if self._is_merging:
            yield self._text_at("MERGE_HEAD", path, allowed=128)  # That side may lack the file.

    def _read_blob(self, commit: str, path: str, allowed: int = 0) -> str:
        return decode(self._git("cat-file", "blob", f"{commit}:./{path}", allowed=allowed), "replace")

    @cached_property
    def _is_merging(self) -> bool:
        return bool(self._git("rev-parse", "--verify", "--quiet", "MERGE_HEAD", allowed=1))

    def is_ignored(self, path: str) -> bool:
        return bool(self._git("check-ignore", f"./{path}", allowed=1))

    def _deleted_like(self, path: str) -> list[str]:
        name = os.path.basename(path)
        return sorted(self._deleted, key=lambda each: os.path.basename(each) != name)[:_MOST_DELETED]

    @cached_property
    def _deleted(self) -> list[str]:
        return [path for status, path, _ in self._edited if status == "D"]

    @cached_property
    def _commit(self) -> str:
        """Empty too before the first commit."""
        found = self._base and self._git("rev-parse", "--verify", "--quiet", self._base, allowed=1).decode()
        return found.strip()

    @cached_property
    def _origins(self) -> dict[str, str]:
        """For each changed path, its path at the base; empty for a new file."""
        kinds = ["--others"] if self._commit else ["--others", "--cached"]
        origins = dict.fromkeys(self._fields("ls-files", "-z", "--exclude-standard", *kinds), "")
        return origins | {path: "" if status == "A" else origin for status, path, origin in self._edited}

    @cached_property
    def _edited(self) -> list[tuple[str, str, str]]:
        """Git's letter for each change of a tracked file, its path, and its old path."""
        if not self._commit:
            return []
        form = ("-z", "--name-status", "--relative", "-M", "--ignore-submodules")
        fields = iter(self._fields("diff", *form, self._commit, "--"))
        edited = []
        for status in fields:
            origin = next(fields)
            edited.append((status[0], next(fields) if status[0] == "R" else origin, origin))
        return edited

    def _fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, allowed: int = 0) -> bytes:
        import subprocess  # Deferred: most edits break no rule.

        # Inside one of git's own hooks, GIT_DIR would make it take our folder for the top of the checkout.
        variables = {name: value for name, value in os.environ.items() if name != "GIT_DIR"}
        variables["GIT_NO_LAZY_FETCH"] = "1"  # Else git uses the network in a partial clone.
        command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
        done = subprocess.run(command, cwd=self.root, env=variables, capture_output=True)
        if done.returncode not in (0, allowed):
            raise OSError(f"git failed: {done.stderr.decode(errors='replace').strip()[:300]}")
        return done.stdout
