"""Groups of paths for which every agent loads the same, so that `explain` runs once for each group.

What loads for a path depends on two things: the folders above it that hold instructions, and the patterns
that match it. The reader models themselves tell which folders and patterns there are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.loading import Matcher, Session
from instructc.targets.registry import folder_served_by


class _PatternTest(NamedTuple):
    """A question that a reader model asks about an opened file."""

    patterns: tuple[str, ...]
    matches: Matcher
    folder: str

    def passes(self, path: str) -> bool:
        is_inside = paths.within(path, self.folder)
        return is_inside and self.matches(self.patterns, paths.relative(path, self.folder))


@dataclass(frozen=True)
class _RecordingSession(Session):
    """Says yes to every pattern, and notes it."""

    tests: set[_PatternTest] = field(default_factory=set)

    def opens(self, patterns: Sequence[str], matches: Matcher, folder: str = "") -> bool:
        self.tests.add(_PatternTest(tuple(patterns), matches, folder))
        return True


def any_file_in(folder: str) -> str:
    """The path that `explain` takes a folder for."""
    return paths.child(folder, "*")


class PathClasses:
    def __init__(self, explainer: Deliveries, agents: Sequence[Agent]) -> None:
        self._explainer = explainer
        tree = explainer.tree
        all_folders = list(tree.folders())
        session = _RecordingSession(files=tuple(map(any_file_in, all_folders)))
        loaded = {load.path for agent in agents for load in agent.reader.load(tree, session)}
        self._tests = session.tests
        # A reader loads a file once, so it may have passed over a link to one that it met elsewhere.
        holders = {folder_served_by(entry) for entry in explainer.entries}
        holders.update(folder for folder in all_folders if self._has_hidden_folder(folder))
        holders.update(map(paths.parent, loaded))
        self.folders = {above for folder in holders for above in paths.chain(folder)}
        """Those that hold instructions or lead to some."""

    def _has_hidden_folder(self, folder: str) -> bool:
        entries = self._explainer.tree.entries(folder)
        return any(name.startswith(".") and kind != "file" for name, kind in entries.items())

    def group(self, files: Iterable[str]) -> list[list[str]]:
        """The files in their classes, each in order."""
        index = FileIndex(files)
        passed: dict[str, list[int]] = {path: [] for path in index.files}
        for number, matching in enumerate(self._matching_each_test(index)):
            for path in set(matching):
                passed[path].append(number)
        nearest_folder = cache(self._nearest_folder)
        classes: dict[object, list[str]] = {}
        for path, numbers in passed.items():
            classes.setdefault((nearest_folder(paths.parent(path)), *numbers), []).append(path)
        return list(classes.values())

    def _nearest_folder(self, folder: str) -> str:
        return next(above for above in reversed(paths.chain(folder)) if above in self.folders)

    def _matching_each_test(self, index: FileIndex) -> Iterator[Iterable[str]]:
        project = self._explainer.compiled.project
        if project:
            yield from map(index.matching, {each.scope for each in project.live.values()})
        candidates = _Candidates(index.files)
        for test in self._tests:
            yield filter(test.passes, candidates.of(test.patterns))


class _Candidates:
    """Narrows the files that some patterns can match in any dialect: trying them all is too slow."""

    def __init__(self, files: Sequence[str]) -> None:
        self._lowered = {path: path.lower() for path in files}
        self._containing = cache(self._find_containing)

    def of(self, patterns: Sequence[str]) -> Iterable[str]:
        found: set[str] = set()
        for pattern in patterns:
            # Past one of these characters a word may be optional, or negated.
            plain_start = re.split(r"[!{\[(\\]", pattern.lower(), maxsplit=1)[0]
            words = re.findall(r"[a-z0-9_-]+", plain_start)
            if not words:
                return self._lowered
            found |= set.intersection(*map(self._containing, words))
        return found

    def _find_containing(self, word: str) -> set[str]:
        return {path for path, lowered in self._lowered.items() if word in lowered}
