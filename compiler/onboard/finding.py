"""Finds the instruction files that people wrote, and tells them from those to leave alone."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from instructc.schemas import paths
from instructc.schemas.tree import Tree
from instructc.targets import AGENTS
from instructc.targets.base import RuleFiles

_NOT_THE_PROJECTS = re.compile(
    r"(?i)(^|/)(_*(vendor(ed)?|third[_-]?party|3rdparty|bower_components|site-packages|\.?venv|pods"
    r"|(test[_-]?)?fixtures?|test[_-]?data|snapshots|golden)_*|(templates?|scaffolds?|starters?)/[^/]+)$"
)
_OPEN_DOT_FOLDERS = (".github", ".devcontainer", ".circleci", ".buildkite", ".changeset", ".storybook")
_ENTRIES = [
    (paths.AGENTS_MD, ""),
    (f".claude/{paths.AGENTS_MD}", "claude"),
    ("CLAUDE.md", "claude"),
    (".claude/CLAUDE.md", "claude"),
    ("GEMINI.md", "gemini"),
]
Kind = Literal["entry", "launch", "rule", "rulesync", "ruler"]


class Found(NamedTuple):
    path: str
    kind: Kind
    folder: str
    """The part of the repository that it belongs to."""
    agent: str = ""
    name: str = ""
    """Of a rule: its path below the rules folder, without the suffix."""

    @property
    def is_other_source(self) -> bool:
        return self.kind in ("rulesync", "ruler")


@dataclass
class Finder:
    tree: Tree
    tracked: Container[str] = ()
    """Files that git keeps although `.gitignore` names them."""
    personal: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    _generated_names: set[str] | None = None

    def find(self) -> list[Found]:
        folders = list(project_folders(self.tree))
        sources = [found for folder in folders for found in self._other_sources(folder)]
        sources = [found for found in sources if self._is_shared(found)]
        self._generated_names = {paths.name(found.name) for found in sources} if sources else None
        everything = (found for folder in folders for found in self._native(folder))
        return sources + list(filter(self._is_shared, {found.path: found for found in everything}.values()))

    def _is_shared(self, found: Found) -> bool:
        path = found.path
        if ".local." in paths.name(path).lower():
            return False
        if not self.tree.is_ignored(path) or path in self.tracked or self.tree.kind(path) == "link":
            return True
        names = self._generated_names
        is_generated = names is not None and (found.kind != "rule" or paths.name(found.name) in names)
        if is_generated or (found.kind == "entry" and not found.folder):  # An output needs its place.
            return True
        self.personal.append(path)
        return False

    def _native(self, folder: str) -> Iterator[Found]:
        names = self.tree.entries(folder)
        launch = ((agent.launch_file, "launch", agent.name) for agent in AGENTS.values() if agent.launch_file)
        for name, kind, owner in (*((name, "entry", owner) for name, owner in _ENTRIES), *launch):
            path = paths.child(folder, name)
            if name.partition("/")[0] in names and self.tree.kind(path) in ("file", "link"):
                yield Found(path, "entry" if kind == "entry" else "launch", folder, owner)
        for agent in AGENTS.values():
            for rules in filter(None, (agent.rules, *agent.other_rules)):
                if rules.folder.partition("/")[0] in names:
                    for path, name in self._rules(rules, folder):
                        if rules is agent.rules or name.lower() != "readme":
                            yield Found(path, "rule", folder, agent.name, name)

    def _rules(self, rules: RuleFiles, folder: str) -> Iterator[tuple[str, str]]:
        top = paths.child(folder, rules.folder)
        real = self.tree.resolve(top) or top
        if self.tree.kind(top) == "link" and self.tree.kind(real) == "folder":
            self.linked_folders.append(top)
        for path in rules.paths_in(self.tree, folder):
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
    """Without what is vendored, a fixture, a skill, or a tool's own."""

    def is_foreign(folder: str) -> bool:
        name = paths.name(folder)
        is_tools = name.startswith(".") and name not in _OPEN_DOT_FOLDERS
        return is_tools or bool(_NOT_THE_PROJECTS.search(folder)) or "SKILL.md" in tree.entries(folder)

    return tree.folders(prune=is_foreign)
