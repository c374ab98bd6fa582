"""What the task runners have in common: a file in some folders, which defines names."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from instructc.compiler.lint.commands.calls import Call
from instructc.compiler.lint.places import nearest, spoken_of
from instructc.compiler.lint.subjects import Subject
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


class Missing(NamedTuple):
    """A name that none of the files defines."""

    name: str
    files: Sequence[str]
    known: Collection[str]


class Runner(ABC):
    """A task runner, as a repository has set it up."""

    file_names: Sequence[str]
    noun: str
    """What it calls a task."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._tree = tree
        self._index = index
        self._names_in = cache(self._read_names)
        self._spoken_of = cache(lambda subject: spoken_of(subject, self._files))

    @abstractmethod
    def missing(self, subject: Subject, call: Call) -> Iterator[Missing]:
        """The tasks of a call that surely do not exist."""

    @abstractmethod
    def _read_names(self, path: str) -> set[str] | None:
        """The tasks that a file defines. None if they cannot be known."""

    @cached_property
    def _files(self) -> dict[str, str]:
        """The runner's file in each folder that has one."""
        found = (path for name in self.file_names for path in self._index.ending_in(name))
        return {paths.parent(path): path for path in found if self._tree.file(path)}

    def _names(self, files: Sequence[str]) -> set[str] | None:
        names: set[str] = set()
        for path in files:
            defined = self._names_in(path)
            if defined is None:
                return None
            names |= defined
        return names if files else None

    def _files_for(self, subject: Subject, call: Call, option: str | None = None) -> list[str]:
        """The files that a call may use; `option` names a folder. Empty if it runs elsewhere."""
        steps = [step for step in (call.folder, option) if step is not None]
        if steps:
            homes = (nearest(folder, self._files) for folder in self._folders(subject, "/".join(steps)))
            return [self._files[home] for home in dict.fromkeys(homes) if home is not None]
        if call.earlier_folder is not None:
            return list(self._files.values()) if self._folders(subject, call.earlier_folder) else []
        # People run the tasks of the root from anywhere.
        above = [folder for folder in ("", *paths.chain(subject.folder)) if folder in self._files]
        return [self._files[folder] for folder in dict.fromkeys([*self._spoken_of(subject), *above])]

    def _folders(self, subject: Subject, written: str) -> list[str]:
        """The folders of the repository that a written one may mean."""
        folders = [paths.join(base, written) for base in (*subject.bases, "")]
        return [folder for folder in folders if not paths.escapes(folder) and self._tree.is_ours(folder)]
