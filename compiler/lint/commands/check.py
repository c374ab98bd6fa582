"""Make targets, just recipes and package scripts that do not exist."""

from collections.abc import Hashable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Protocol

from instructc.compiler.lint.commands import just, make, scripts
from instructc.compiler.lint.commands.calls import ANY_PACKAGE, Call, Order, calls_in
from instructc.compiler.lint.context import context_of
from instructc.compiler.lint.places import nearest, spoken_of
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import suggest, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_MOST_REPORTED = 100
"""For one text."""


class Runner(Hashable, Protocol):
    """The module of a task runner."""

    FILE_NAMES: Sequence[str]
    NOUN: str
    """What it calls a task."""

    def order_of(self, call: Call, /) -> Order: ...

    def tasks_in(self, tree: Tree, path: str, /) -> set[str]:
        """As shell patterns, so `*` if they cannot be known."""


_RUNNERS: dict[str, Runner] = {"make": make, "just": just}


class Commands:
    """The check for dead commands."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._tree = tree
        self._index = index
        self._tasks_in = cache(lambda runner, path: runner.tasks_in(tree, path))
        self._files = cache(self._find_files)
        self._spoken_of = cache(lambda runner, subject: spoken_of(subject, self._files(runner)))

    def check(self, subject: Subject) -> Iterator[Finding]:
        """Each dead command, where the text first orders it."""
        findings: dict[tuple[str, str], Finding] = {}
        for call in sorted(calls_in(subject.body), key=lambda call: call.start):
            runner = _RUNNERS.get(call.runner, scripts)
            order = runner.order_of(call)
            files = self._files_for(runner, subject, call, order) if order.tasks else []
            known = {task for path in files for task in self._tasks_in(runner, path)}
            for task in order.tasks if files and len(findings) < _MOST_REPORTED else ():
                if task in known or any(fnmatchcase(task, each) for each in known if "*" in each):
                    continue
                if not context_of(subject.body, call.start, call.end).is_claim:
                    continue
                message = f"no {runner.FILE_NAMES[0]} that applies here has the {runner.NOUN} `{task}`"
                if len(files) == 1:
                    message = f"{files[0]} has no {runner.NOUN} `{task}`"
                fix = suggest(task, known, "Correct it, or remove it.")
                fault = warning("dead-command", subject.at_offset(call.start), message, fix)
                findings.setdefault((runner.NOUN, task), Finding(fault))
        yield from findings.values()

    def _find_files(self, runner: Runner) -> dict[str, str]:
        """The runner's file in each folder that has one."""
        found = (path for name in runner.FILE_NAMES for path in self._index.ending_in(name))
        return {paths.parent(path): path for path in found if self._tree.file(path)}

    def _files_for(self, runner: Runner, subject: Subject, call: Call, order: Order) -> list[str]:
        """The files that a call may use. Empty if it runs outside the repository."""
        files = self._files(runner)
        if order.package == ANY_PACKAGE:
            return list(files.values())
        if order.package:
            return [path for path in files.values() if order.package in scripts.names_of(self._tree, path)]
        steps = [step for step in (call.folder, order.folder) if step is not None]
        if steps:
            homes = (nearest(folder, files) for folder in self._folders(subject, "/".join(steps)))
            return [files[home] for home in dict.fromkeys(homes) if home is not None]
        if call.earlier_folder is not None:
            return list(files.values()) if self._folders(subject, call.earlier_folder) else []
        # People run the tasks of the root from anywhere.
        above = [folder for folder in paths.chain(subject.folder) if folder in files]
        return [files[folder] for folder in dict.fromkeys([*self._spoken_of(runner, subject), *above])]

    def _folders(self, subject: Subject, written: str) -> list[str]:
        """The folders of the repository that a written one may mean."""
        folders = [paths.join(base, written) for base in subject.bases]
        return [folder for folder in folders if not paths.escapes(folder) and self._tree.is_ours(folder)]
