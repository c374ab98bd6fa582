"""The files of a repository, arranged so that a pattern is tried on few of them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths

_WILDCARD_OR_SLASH = r"\\.|\[.*\]|[*?/]"
_PLAIN_NAME = r"[\w.-]+"
_PLAIN_ENDING = r"(?:[^\\]*\.)?(?P<ending>[\w-]+)"


class FileIndex:
    """Sorted files, which are also found by their ending and by the names of their folders."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = sorted(files)

    @cached_property
    def _files_by_ending(self) -> dict[str, list[str]]:
        """A file's ending is what follows the last dot of its name, or else its whole name."""
        files = defaultdict(list)
        for path in self.files:
            _, _, name = path.rpartition("/")
            _, _, ending = name.rpartition(".")
            files[ending].append(path)
        return files

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        parents = {path.rpartition("/")[0] for path in self.files}
        folders = {folder for parent in parents for folder in paths.chain(parent)}
        by_name = defaultdict(list)
        for folder in sorted(folders):
            by_name[paths.name(folder)].append(folder)
        return by_name

    def ending_in(self, tail: str) -> list[str]:
        """The files and folders whose path ends in these whole segments."""
        name = paths.name(tail)
        _, _, ending = name.rpartition(".")
        candidates = self._files_by_ending.get(ending, []) + self._folders_by_name.get(name, [])
        suffix = f"/{tail}"
        return [path for path in candidates if path == tail or path.endswith(suffix)]

    def matching(self, scope: Scope) -> Iterator[str]:
        """The files in a scope. One that several patterns match comes more than once."""
        for glob in scope.include:
            # The longest plain run of the pattern rules most files out cheaply.
            plain = max(re.split(_WILDCARD_OR_SLASH, glob.text), key=len)
            candidates = self._candidates(glob)
            if not glob.text.isascii():  # A file may spell the same name with other characters.
                plain, candidates = "", self.files
            for path in candidates:
                if plain in path and scope.matches(path):
                    yield path

    def _candidates(self, glob: Glob) -> Iterable[str]:
        """The files that have the glob's ending, and lie below a folder that it names."""
        *folder_segments, last_segment = glob.segments
        files = self.files
        match = re.fullmatch(_PLAIN_ENDING, last_segment)
        if match:
            files = self._files_by_ending.get(match["ending"], [])
        folder_names = [segment for segment in folder_segments if re.fullmatch(_PLAIN_NAME, segment)]
        if glob.base or not folder_names:
            return _below(files, glob.base)
        folders = self._folders_by_name.get(folder_names[-1], [])
        return chain.from_iterable(_below(files, folder) for folder in folders)


def _below(files: Sequence[str], folder: str) -> Sequence[str]:
    """The part of a sorted list of files that lies below a folder."""
    if not folder:
        return files
    start = bisect_left(files, f"{folder}/")
    end = bisect_left(files, f"{folder}0")  # In code point order, `0` follows `/`.
    return files[start:end]
