"""Finds the instruction files that people wrote, and tells them from those to leave alone."""

import re
from collections.abc import Callable, Collection, Container, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.emitters import RuleFiles
from instructc.targets.registry import AGENTS, agents_in

_NOT_THE_PROJECTS = re.compile(
    r"(?i)(^|/)(_*(vendor(ed)?|third[_-]?party|3rdparty|bower_components|site-packages|\.?venv|pods"
    r"|(test[_-]?)?fixtures?|test[_-]?data|snapshots|golden)_*|(templates?|scaffolds?|starters?)/[^/]+)$"
)
_OPEN_DOT_FOLDERS = (".github", ".devcontainer", ".circleci", ".buildkite", ".changeset", ".storybook")
FoundKind = Literal["entry", "launch", "rule", "rulesync", "ruler"]


class Found(NamedTuple):
    """An instruction file of an agent, or a source file of another generator."""

    path: str
    kind: FoundKind
    folder: str
    """The part of the repository that it belongs to."""
    agent: str = ""
    name: str = ""
    """Of a rule: its path below the rules folder, without the suffix."""
    is_hidden: bool = False
    """Whether git ignores it, so that it may be personal."""

    @property
    def is_other_source(self) -> bool:
        return self.kind in ("rulesync", "ruler")

    def is_for_review(self, tree: Tree) -> bool:
        if self.kind != "rule":
            return False
        rules = AGENTS[self.agent].rules
        return rules is not None and rules.is_for_review(tree.read_leniently(self.path))


_KNOWN_FILES = [
    Found(paths.AGENTS_MD, "entry", ""),
    *(Found(path, "entry", "", name) for name, each in AGENTS.items() for path in each.own_files.entry_paths),
    *(
        Found(path, "launch", "", name)
        for name, each in AGENTS.items()
        if (path := each.own_files.launch_file)
    ),
]
"""The paths, below any folder, at which an agent looks for instructions."""


@dataclass(eq=False, repr=False)
class Finder:
    """Searches a repository, and notes the personal files and linked folders that it meets."""

    tree: Tree
    kept_out: Callable[[Collection[str]], set[str] | None]
    """Which of some files git ignores and does not track; None if it cannot tell."""
    outputs: Container[str] = ()
    """Rule files to pass over."""
    personal: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)

    def find(self) -> list[Found]:
        if self.tree.home:
            return list(self._at_home())
        folders = list(project_folders(self.tree))
        sources = [found for folder in folders for found in self._other_sources(folder)]
        native = {found.path: found for folder in folders for found in self._native(folder)}
        everything = [
            found for found in (*sources, *native.values()) if ".local." not in paths.name(found.path).lower()
        ]
        files = [found.path for found in everything if self.tree.kind(found.path) == "file"]
        hidden = self._hidden(files)
        generated = {paths.name(found.name) for found in sources if found.path not in hidden}
        shared = {found.folder for found in everything if found.path not in hidden and found.kind != "rule"}

        def is_wanted(found: Found) -> bool:
            """Whether a file counts although git ignores it."""
            is_output = bool(generated) and (found.kind != "rule" or paths.name(found.name) in generated)
            is_in_the_way = not found.folder or (found.folder in shared and not found.agent)
            return not found.is_other_source and (is_output or (found.kind == "entry" and is_in_the_way))

        self.personal = [found.path for found in everything if found.path in hidden and not is_wanted(found)]
        left_out = set(self.personal)
        kept = [found for found in everything if found.path not in left_out]
        return [found._replace(is_hidden=found.path in hidden and not generated) for found in kept]

    def _at_home(self) -> Iterator[Found]:
        """Each agent's user-level instructions and rules. A file that links give two names counts once."""
        entries: dict[str, Found] = {}
        rules: list[Found] = []
        for agent in agents_in(self.tree).values():
            entries.setdefault(
                agent.private_file or "", Found(agent.private_file or "", "entry", "", agent.name)
            )
            if agent.rules:
                rules += (
                    Found(path, "rule", "", agent.name, name)
                    for path, name in self._rules(agent.rules.files, "")
                )
        return (
            found for found in (*entries.values(), *rules) if self.tree.read_leniently(found.path).strip()
        )

    def _hidden(self, files: list[str]) -> set[str]:
        hidden = self.kept_out(files) if files else None
        return set(filter(self.tree.is_ignored, files)) if hidden is None else hidden

    def _native(self, folder: str) -> Iterator[Found]:
        """The files in a folder that the agents themselves read."""
        names = self.tree.entries(folder)
        for known in _KNOWN_FILES:
            path = paths.child(folder, known.path)
            if known.path.partition("/")[0] in names and self.tree.kind(path) in ("file", "link"):
                yield known._replace(path=path, folder=folder)
        for agent in AGENTS.values():
            written = [agent.rules.files] if agent.rules else []
            for rules in (*written, *agent.own_files.rule_folders):
                if rules.folder.partition("/")[0] not in names:
                    continue
                for path, name in self._rules(rules, folder):
                    if rules in written or name.lower() != "readme":
                        yield Found(path, "rule", folder, agent.name, name)

    def _rules(self, rules: RuleFiles, folder: str) -> Iterator[tuple[str, str]]:
        """The path and the name of each rule in a folder of rules."""
        top = paths.child(folder, rules.folder)
        real = self.tree.resolve(top) or top
        files = rules.paths_in(self.tree, folder)
        if files and self.tree.kind(top) == "link":
            self.linked_folders.append(top)
        for path in (each for each in files if each not in self.outputs):
            name = paths.relative(path, real).removesuffix(rules.suffix).removesuffix("/RULE")
            yield paths.child(top, paths.relative(path, real)), name

    def _other_sources(self, folder: str) -> Iterator[Found]:
        names = self.tree.entries(folder)
        if ".rulesync" in names:
            for path, name in self._rules(RuleFiles(".rulesync/rules", ".md"), folder):
                yield Found(path, "rulesync", folder, name=name)
        if ".ruler" in names:
            found = self._rules(RuleFiles(".ruler", ".md", not_rules=("skills", "agents")), folder)
            for path, name in sorted(found, key=lambda each: each[1] not in ("AGENTS", "instructions")):
                yield Found(path, "ruler", folder, name=name)


def project_folders(tree: Tree) -> Iterator[str]:
    """The project's own folders: without what is vendored, a fixture, a skill, or a tool's own."""

    def is_foreign(folder: str) -> bool:
        name = paths.name(folder)
        is_tools = name.startswith(".") and name not in _OPEN_DOT_FOLDERS
        return is_tools or bool(_NOT_THE_PROJECTS.search(folder)) or "SKILL.md" in tree.entries(folder)

    return tree.folders(prune=is_foreign)


def real_file(tree: Tree, path: str) -> str | None:
    """Also through a link that git checked out as a line of text."""
    real = tree.file(path)
    line = tree.read_leniently(path).strip()
    if re.fullmatch(r"[^\s@#]+(\.mdc?|rules)", line[:300]):
        return tree.file(paths.join(paths.parent(real or path), line)) or real
    return real
