"""The document for the agents' copies of one subagent or command."""

import difflib
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from instructc.compiler.adopt.setup.prompt_files import Copy
from instructc.compiler.render.defusing import defused
from instructc.compiler.render.links import rebase_all
from instructc.schemas.kinds import FOLDERS
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.prompts import PromptFile

_MOST_DIFF_LINES = 12


@dataclass
class PromptDraft:
    """A document that is not written yet."""

    id: str
    copies: Sequence[Copy]
    """Those whose body it has."""
    is_for_all: bool
    accepted: Collection[str] = ()
    """The codes of warnings about what was so before, too."""

    @property
    def path(self) -> str:
        return f"{paths.SOURCE}/{self.id}.md"

    def text(self) -> str:
        comments = dict.fromkeys(comment for copy in self.copies for comment in copy.comments)
        header = "".join(f"{comment}\n" for comment in comments)
        for key, value in self._keys().items():
            header += _yaml_entry(key, value)
        return f"---\n{header}---\n\n{rebase_all(self.copies[0].body, '', paths.parent(self.path))}"

    def _keys(self) -> dict[str, Any]:
        kind, name = self.copies[0].file.kind, self.copies[0].name
        description = next((copy.description for copy in self.copies if copy.description), "")
        common = PromptFile(name, description, is_read_only=all(map(_is_just_read_only, self.copies)))
        natives = {copy.file.agent: _native(copy, common) for copy in self.copies}
        keys: dict[str, Any] = {}
        if self.id != f"{FOLDERS[kind]}/{name}" or "/" in name:
            keys["name"] = name
        keys["description"] = description
        if common.is_read_only:
            keys["access"] = "read-only"
        if not self.is_for_all:
            keys["agents"] = list(natives)
        keys["native"] = {agent: native for agent, native in natives.items() if native}
        if self.accepted:
            keys["lint"] = {"ignore": sorted(self.accepted)}
        return {key: value for key, value in keys.items() if value}


def _yaml_entry(key: str, value: object) -> str:
    if key == "agents" and isinstance(value, list):
        return f"agents: [{', '.join(value)}]\n"
    return yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def _is_just_read_only(copy: Copy) -> bool:
    ours = copy.file.format.read_only_keys
    return bool(ours) and all(copy.keys.get(key) == value for key, value in ours.items())


def _native(copy: Copy, common: PromptFile) -> dict[str, Any]:
    """The keys that make the agent's file of the document. None takes out one that the file lacked."""
    format = copy.file.format
    ours = format.keys(common)
    native = {key: value for key, value in copy.keys.items() if value != ours.get(key)}
    required = ("name", "description") if format.has_name else ()
    native |= {key: None for key in ours if key not in copy.keys and key not in required}
    if format.has_name:
        native.pop("name", None)
    return native


def _uses_own_syntax(copy: Copy, tree: Tree) -> bool:
    """Whether its agent acts on something in the body. Only a document for that agent alone keeps that."""
    _, changes = defused(copy.body, copy.file.format, tree)
    return bool(changes)


def mergeable(copies: Sequence[Copy], tree: Tree) -> list[Copy]:
    """The most copies that can be one document."""
    groups = defaultdict(list)
    for copy in copies:
        alone = copy.file.agent if _uses_own_syntax(copy, tree) else ""
        groups[copy.body, alone].append(copy)
    return max(groups.values(), key=len)


def difference(old: str, new: str) -> str:
    """The first lines in which two texts differ."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    changed = [line for line in lines if not line.startswith("@@")]
    return "".join(f"{line}\n" for line in changed[:_MOST_DIFF_LINES])
