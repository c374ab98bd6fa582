"""One `.gitignore` file."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_WILDCARD = re.compile(r"\\.?|\[.*\]|[*?/!\s]")


def _tamed(line: str) -> str:
    """A pattern with many wildcards would backtrack for hours. With their middle left out, it hides more."""
    names = [re.sub(r"\*+(?:[^*]+\*+){3,}", "*", name) for name in line.split("/")]
    wild = [at for at, name in enumerate(names) if "*" in name]
    return "/".join([*names[: wild[0]], "**", *names[wild[-1] :]] if len(wild) > 3 else names)


class IgnoreRules:
    def __init__(self, text: str) -> None:
        self._lines = [_tamed(line) for line in text.split("\n") if line.strip() and line[0] != "#"]
        self._verdicts: dict[tuple[str, bool], bool | None] = {}
        # Most paths hold the plain text of no pattern, and need no matching.
        last_parts = [line.rstrip("/ ").rpartition("/")[2] for line in self._lines]
        in_name = [max(_WILDCARD.split(part), key=len) for part in last_parts]
        in_path = [
            max(_WILDCARD.split(line), key=len) for line, s in zip(self._lines, in_name, strict=True) if not s
        ]
        self._in_name, self._in_path = (
            re.compile("|".join(map(re.escape, texts)) if texts else "(?!)").search
            for texts in (list(filter(None, in_name)), in_path)
        )

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec  # Deferred: slow to import.

        def is_valid(line: str) -> bool:  # Git skips the lines that pathspec refuses.
            try:
                GitIgnoreSpec.from_lines([line])
            except (ValueError, re.error):
                return False
            return True

        return GitIgnoreSpec.from_lines(filter(is_valid, self._lines))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the file hides a path whose parent it does not hide; None if it says nothing."""
        if not (self._in_name(path.rpartition("/")[2]) or self._in_path(path)):
            return None
        if (path, is_folder) not in self._verdicts:
            self._verdicts[path, is_folder] = self._spec.check_file(path + "/" * is_folder).include
        return self._verdicts[path, is_folder]


ignore_rules = lru_cache(maxsize=256)(IgnoreRules)
