"""The compiled files of one repository. They are untrusted: none leads the hook out of their folder."""

import os
import sys

from instructc.schemas.repo import paths
from instructc.schemas.syntax.encoding import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MALFORMED = (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError)
"""What reading a damaged file can raise."""
_MOST_BYTES = 16 * 1024 * 1024


class Tables:
    def __init__(self, root: str, warnings: list[str]) -> None:
        self.root = root
        """Empty where no repository was found."""
        self.warnings = warnings
        self._sections = self._read_index()

    @property
    def has_index(self) -> bool:
        """False if the index is missing or damaged, as after a merge conflict."""
        return bool(self._sections)

    def section(self, name: str) -> str:
        return self._sections.get(name, "")

    def rows(self, section: str) -> list[list[str]]:
        return [line.split("\t") for line in self.section(section).split("\n") if line]

    def ids_for(self, section: str, files: list[str]) -> list[str]:
        """The rules that may concern these files: those with a row whose clues are all in their paths."""
        if not files:
            return []
        text = _as_clue("\n".join(f"/{file}/" for file in files))
        found = set()
        for line in self.section(section).split("\n"):
            if line.partition("\t")[0] in text:
                *clues, id = line.split("\t")
                if clues and all(clue in text for clue in clues):
                    found.add(id)
        return sorted(found)

    def ids_below(self, section: str, folders: list[str]) -> list[str]:
        """The rules with a pattern that names something in these folders."""
        if not folders:
            return []
        starts = tuple(_as_clue(f"/{paths.child(folder, '')}") for folder in folders)
        return [row[-1] for row in self.rows(section) if row[0].startswith(starts)]

    def read(self, path: str) -> str:
        """A compiled file, by its path from the root. Raises one of MALFORMED."""
        real = os.path.realpath(os.path.join(self.root, path))
        folder = os.path.normpath(os.path.join(os.path.realpath(self.root), paths.GUARDS))
        if not real.startswith(folder + os.sep) or not os.path.isfile(real):
            raise ValueError("not a compiled file")
        if os.path.getsize(real) > _MOST_BYTES:
            raise ValueError("too large")
        with open(real, "rb") as file:
            return decode(file.read())

    def warn_unreadable(self, path: str, consequence: str) -> None:
        file = os.path.join(self.root, path)
        self.warnings.append(f"{file} cannot be read, so {consequence}. Run `instructc build`.")

    def inside(self, files: list[str]) -> list[str]:
        """Those of some absolute paths that are in the repository, as paths from its root."""
        prefix = os.path.join(self.root, "")
        inside = []
        for file in dict.fromkeys(files):
            if file == self.root:
                inside.append("")
            elif file.startswith(prefix):
                inside.append(file.removeprefix(prefix).replace(os.sep, "/"))
        return inside

    def names_of(self, file: str) -> list[str]:
        """A file's paths in the repository: as written, and where its links lead."""
        return self.inside([os.path.abspath(file), os.path.realpath(file)])

    def _read_index(self) -> dict[str, str]:
        if not self.root or not os.path.lexists(os.path.join(self.root, paths.HOOK_INDEX)):
            return {}
        try:
            index = self.read(paths.HOOK_INDEX)
        except MALFORMED:
            index = ""
        if "\n[end]" not in index[-20:] or "\n=======\n" in index:
            self.warn_unreadable(paths.HOOK_INDEX, "no text is injected and none of the team's hooks runs")
            return {}
        sections = (section.partition("]") for section in index.split("\n[")[1:])
        return {name: rows for name, _, rows in sections}


class CompiledScope:
    """Clauses of included and excluded globs. Raises one of MALFORMED if they have another shape."""

    def __init__(self, clauses: "list[dict[str, Any]]") -> None:
        self.clauses = [(texts(clause["include"]), texts(clause["exclude"])) for clause in clauses]

    def matches(self, path: str) -> bool:
        is_gits_own = ".git" in path.split("/")
        for include, exclude in self.clauses:
            if is_gits_own:
                include = [pattern for pattern in include if ".git" in pattern.split("/")]
            if _matches(include, path) and not _matches(exclude, path):
                return True
        return False


def texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError("not a list of texts")
    return value


def find_roots(starts: list[str]) -> list[str]:
    """The folders with compiled files, at or above any of these paths."""
    above = set()
    for path in starts:
        while path not in above:
            above.add(path)
            path = os.path.dirname(path)
    return sorted(filter(_has_tables, above))


def launch_root(folder: str) -> str:
    """The root of the repository in which an agent started; empty if that has no compiled files."""
    while not _has_tables(folder):
        parent = os.path.dirname(folder)
        if parent == folder or os.path.lexists(os.path.join(folder, ".git")):
            return ""
        folder = parent
    return folder


def _as_clue(text: str) -> str:
    """The text as the index spells paths."""
    if text.isascii():
        return text.lower()
    from instructc.schemas.patterns.globs import composed  # Deferred: few paths need it.

    return composed(text).lower()


def _has_tables(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, paths.GUARDS))


def _matches(patterns: list[str], path: str) -> bool:
    from instructc.schemas.patterns.globs import Glob  # Deferred: most calls meet no rule.

    if sys.platform != "linux":  # Its disks commonly ignore letter case.
        patterns = [pattern.lower() for pattern in patterns]
        path = path.lower()
    return any(Glob(pattern).matches(path) for pattern in patterns)
