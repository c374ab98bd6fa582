"""`explain`'s answer for every file and folder, in a form that is small enough for one page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import cache
from typing import Any, NamedTuple

from instructc.compiler.commands.report.page import GENERATOR
from instructc.compiler.commands.report.prose import without_secrets
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import Row
from instructc.schemas.immutable import immutable
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Matcher, Session

MOST_ANSWERS = 60_000
"""A limit on the work: classes of paths, times agents."""


def lookup(explainer: Deliveries, agents: Sequence[Agent], session: Session) -> dict[str, Any]:
    """Each path has the number of an answer. An answer has the rows that differ from the root's."""
    opened = dict(_paths_with_opened_files(explainer.tree))
    classes = _PathClasses(explainer, agents, set(opened.values()))
    kept = sorted(classes.all, key=lambda each: -len(each.files))[: MOST_ANSWERS // max(1, len(agents))]
    row_numbers: dict[tuple[object, ...], int] = {}

    def numbered(rows: Sequence[Row]) -> set[int]:
        return {row_numbers.setdefault(row_as_data(row), len(row_numbers)) for row in rows}

    def answer(group: _PathClass, agent: Agent, root_rows: set[int]) -> dict[str, Any]:
        opening = replace(session, files=(group.files[0],))
        delivery = Delivery(explainer, agent, opening, agent.reader.load(classes.tree_for(group), opening))
        rows = numbered(delivery.rows_of(sorted(group.names | classes.root.names)))
        return {**delivery.cost()._asdict(), "rows": sorted(rows - root_rows)}

    at_root = replace(session, files=(_any_file_in(""),))
    roots = {agent: numbered(explainer.deliver(agent, at_root).rows) for agent in agents}
    numbers = {file: number for number, group in enumerate(kept) for file in group.files}
    folders: dict[str, list[object]] = {}
    for path, file in opened.items():
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append([name, numbers.get(file)])
    return {
        "folders": list(folders.items()),
        "answers": [[answer(group, agent, roots[agent]) for agent in agents] for group in kept],
        "rootRows": list(map(sorted, roots.values())),
        "rows": list(row_numbers),
    }


def row_as_data(row: Row) -> tuple[object, ...]:
    return row.id, row.arrives, without_secrets(row.reason), row.times, row.cost.tokens, row.index_pages


def _paths_with_opened_files(tree: Tree) -> Iterator[tuple[str, str]]:
    """Each path with the file that `explain` opens for it. A folder's path ends in a slash."""
    for folder in tree.folders():
        yield f"{folder}/", _any_file_in(folder)
    for path in tree.walk():
        real = tree.resolve(path)
        # One report must not change the next.
        is_report = path.endswith((".html", ".htm")) and GENERATOR in tree.read_leniently(path)[:200]
        if real is not None and not is_report and not tree.is_private(path):
            yield path, _any_file_in(real) if tree.kind(real) == "folder" else real


class _PatternTest(NamedTuple):
    """A question that a reader model asks about an opened file."""

    patterns: tuple[str, ...]
    matches: Matcher
    folder: str


@immutable
class _RecordingSession(Session):
    """Says yes to every pattern, and notes it."""

    tests: list[_PatternTest] = field(default_factory=list)

    def opens(self, patterns: Sequence[str], matches: Matcher, folder: str = "") -> bool:
        self.tests.append(_PatternTest(tuple(patterns), matches, folder))
        return True


class _PathClass(NamedTuple):
    files: list[str]
    names: set[str]
    """The documents whose scope holds these files, and the rule files that match them for some agent."""


def _any_file_in(folder: str) -> str:
    """The path that `explain` takes a folder for."""
    return paths.child(folder, "*")


class _PathClasses:
    """Groups of paths for which every agent loads the same, so that `explain` runs once for each group.

    What loads for a path depends on two things: the folders above it that hold instructions, and the patterns
    that match it. The reader models themselves tell which folders and patterns there are.
    """

    def __init__(self, explainer: Deliveries, agents: Sequence[Agent], files: Iterable[str]) -> None:
        self._tree = explainer.tree
        self._names: dict[_PatternTest | Scope, set[str]] = defaultdict(set)
        self._needed: set[str] = set()
        """The files that can matter to a path that none of their patterns match."""
        self._holders = set(explainer.instruction_folders)
        self._record(agents)
        scoped_rules = set().union(*self._names.values())
        for each in explainer.compiled.project.live.values() if explainer.compiled.project else ():
            if not each.scope.is_everywhere:
                self._names[each.scope].add(each.id)
        self.all = list(self._group(FileIndex(files)))
        self.root = next(each for each in self.all if _any_file_in("") in each.files)
        self._optional = scoped_rules - self._needed - self.root.names
        self._always_in = cache(lambda top: set(self._tree.walk(top, everything=True)) - self._optional)

    def _record(self, agents: Sequence[Agent]) -> None:
        everywhere = tuple(map(_any_file_in, self._tree.folders()))
        for agent in agents:
            session = _RecordingSession(files=everywhere)
            for load in agent.reader.load(self._tree, session):
                self._holders.add(paths.parent(load.path))
                # A reader yields a rule right after it asks about its patterns. An import may not wait.
                if load.by_scope and not (load.hop or session.tests[-1].folder or "@" in load.text):
                    self._names[session.tests[-1]].add(load.path)
                else:
                    self._needed.add(load.path)
            for test in session.tests:
                self._names.setdefault(test, set())

    def _group(self, index: FileIndex) -> Iterator[_PathClass]:
        candidates, names = _Candidates(index.files), list(self._names.values())
        passed: dict[str, list[int]] = {path: [] for path in index.files}
        for number, test in enumerate(self._names):
            for path in set(index.matching(test) if isinstance(test, Scope) else candidates.passing(test)):
                passed[path].append(number)
        holder = cache(lambda folder: max(self._holders.intersection(paths.chain(folder)), key=len))
        classes: dict[tuple[str, tuple[int, ...]], list[str]] = defaultdict(list)
        for path, numbers in passed.items():
            classes[holder(paths.parent(path)), tuple(numbers)].append(path)
        for (_, key), files in classes.items():
            yield _PathClass(files, {name for number in key for name in names[number]})

    def tree_for(self, group: _PathClass) -> Tree:
        """Without the rule files that are out of scope both there and at the root, which are most."""
        matching, always_in = group.names & self._optional, self._always_in

        class WithFewerRules(Overlay):
            def walk(self, top: str = "", *, everything: bool = False) -> Iterator[str]:
                if not everything:
                    return super().walk(top)
                inside = (each for each in matching if paths.within(each, top))
                return iter(sorted([*always_in(top), *inside]))

        return WithFewerRules(self._tree)


class _Candidates:
    """Narrows the files that some patterns can match in any dialect: trying them all is too slow."""

    def __init__(self, files: Sequence[str]) -> None:
        self._lowered = {path: path.lower() for path in files}
        self._containing = cache(lambda word: {path for path, low in self._lowered.items() if word in low})

    def passing(self, test: _PatternTest) -> Iterator[str]:
        found: set[str] = set()
        for pattern in test.patterns:
            # Past one of these characters a word may be optional, or negated.
            plain_start = re.split(r"[!{\[(\\]", pattern.lower(), maxsplit=1)[0]
            words = re.findall(r"[a-z0-9_-]+", plain_start)
            found.update(set.intersection(*map(self._containing, words)) if words else self._lowered)
        inside = (path for path in found if paths.within(path, test.folder))
        return (path for path in inside if test.matches(test.patterns, paths.relative(path, test.folder)))
