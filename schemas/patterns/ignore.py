"""One `.gitignore` file."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from instructc.schemas.patterns.globs import Glob
from instructc.schemas.repo import paths

_UNESCAPED_TRAILING_SPACES = r"(?<![\\ ]) +$"
# What may not stand for itself: an escape, a class, a wildcard, a slash, `!` or a space.
_NOT_PLAIN = re.compile(r"\\.?|\[.*\]|[*?/!\s]")
_MAX_STARS = 3
"""With more, pathspec's expression could backtrack for hours. Such a pattern is matched as a Glob."""


class _Pattern:
    """One line of the file."""

    def __init__(self, line: str) -> None:
        self.hides = not line.startswith("!")
        text = re.sub(_UNESCAPED_TRAILING_SPACES, "", line).removeprefix("!")
        self._is_for_folders = text.endswith("/")
        text = text.removesuffix("/")
        self._anchored = text.removeprefix("/") if "/" in text else f"**/{text}"
        # Most paths lack the plain text of a pattern, and need no matching.
        _, _, name = text.rpartition("/")
        self.plain_in_name = max(_NOT_PLAIN.split(name), key=len)
        self.plain_in_path = max(_NOT_PLAIN.split(text), key=len)

    def matches(self, path: str, is_folder: bool) -> bool:
        """Whether it matches this very path, and not only a folder above it."""
        if self._is_for_folders and not is_folder:
            return False
        return self.plain_in_path in path and self._matcher(path)

    @cached_property
    def _matcher(self) -> Callable[[str], bool]:
        if len(re.findall(r"\*+", self._anchored)) > _MAX_STARS:
            return Glob(self._anchored).matches
        from pathspec import GitIgnoreSpec  # Deferred: slow to import.

        # With a name added to both, no folder above the path can match in its place.
        pattern = re.sub(r"(^|/)\*\*$", r"\1**/*", self._anchored)
        try:
            spec = GitIgnoreSpec.from_lines([f"/{pattern}/\0"])
        except (ValueError, re.error):  # Git skips such a line.
            return lambda _: False
        return lambda path: spec.match_file(f"{path}/\0")


class IgnoreRules:
    """The patterns of one file, of which the last that matches decides."""

    def __init__(self, text: str) -> None:
        lines = [line for line in text.split("\n") if line.strip() and line[0] != "#"]
        self._patterns = [_Pattern(line) for line in reversed(lines)]
        self._verdicts: dict[tuple[str, bool], bool | None] = {}
        # Two quick searches rule out most paths before any pattern is tried.
        in_names = [pattern.plain_in_name for pattern in self._patterns if pattern.plain_in_name]
        in_paths = [pattern.plain_in_path for pattern in self._patterns if not pattern.plain_in_name]
        self._may_match_name = _search_for_any(in_names)
        self._may_match_path = _search_for_any(in_paths)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the file hides a path whose parent it does not hide; None if it says nothing."""
        _, _, name = path.rpartition("/")
        if not (self._may_match_name(name) or self._may_match_path(path)):
            return None
        if (path, is_folder) not in self._verdicts:
            last_first = (pattern.hides for pattern in self._patterns if pattern.matches(path, is_folder))
            self._verdicts[path, is_folder] = next(last_first, None)
        return self._verdicts[path, is_folder]

    def hides(self, file: str) -> bool:
        """Whether it hides a file, or a folder above that."""
        return any(self.verdict(step, step != file) for step in paths.chain(file)[1:])


def _search_for_any(texts: list[str]) -> Callable[[str], object]:
    """A function that says whether its argument holds one of the texts."""
    if not texts:
        return lambda _: None
    return re.compile("|".join(map(re.escape, texts))).search


ignore_rules = lru_cache(maxsize=256)(IgnoreRules)
