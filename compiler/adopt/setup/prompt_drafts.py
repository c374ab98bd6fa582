"""The document for the agents' copies of one subagent or command, and the checks that it has them whole."""

import difflib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from instructc.compiler.adopt.setup.prompt_files import Copy, refusal
from instructc.compiler.adopt.setup.secret_values import require_no_secret
from instructc.compiler.render.defusing import defused
from instructc.compiler.render.links import rebase_all
from instructc.schemas.kinds import FOLDERS
from instructc.schemas.output import Output
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.prompts import ARGUMENTS, OlderCommands, PromptFile
from instructc.targets.registry import AGENTS

_MOST_DIFF_LINES = 12
_KEYS_OF_SKILLS = ("name", "description", "argument-hint")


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
            if key == "agents":
                header += f"agents: [{', '.join(value)}]\n"
            else:
                header += yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=sys.maxsize)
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


def mergeable(copies: Sequence[Copy], tree: Tree) -> list[Copy]:
    """The most copies that can be one document. Only one for a single agent keeps that agent's syntax."""
    groups = defaultdict(list)
    for copy in copies:
        _, own_syntax = defused(copy.body, copy.file.format, tree)
        groups[copy.body, copy.file.agent if own_syntax else ""].append(copy)
    return max(groups.values(), key=len)


def difference(old: str, new: str) -> str:
    """The first lines in which two texts differ."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    changed = [line for line in lines if not line.startswith("@@")]
    return "".join(f"{line}\n" for line in changed[:_MOST_DIFF_LINES])


def check_movable(tree: Tree, moving: Sequence[Copy], staying: Sequence[Copy]) -> None:
    """Whether these files of one name can leave their places."""
    own_paths = {copy.file.path for copy in moving}
    first_of: dict[str, str] = {}
    for copy in (*moving, *staying):
        file = copy.file
        first = first_of.setdefault(file.agent, file.path)
        if first != file.path:
            raise refusal(file.path, f"{file.agent} has another of that name in {first}", "Keep one of them.")
        if tree.kind(file.path) is None:
            raise refusal(file.path, "its folder is a link", "Put a real folder in the link's place.")
    for copy in staying:
        if tree.file(copy.file.path) in own_paths:
            raise refusal(copy.file.path, "two agents act on its syntax, and share it by a link")
    require_no_secret(tree, sorted(own_paths))
    for copy in moving:
        file = copy.file
        if tree.file(file.path) not in own_paths:
            reason = f"it is a link to {tree.file(file.path)}, which has another job"
            raise refusal(file.path, reason, "Put that file in the link's place.")
        is_header_late = re.match(r"\s+---", tree.read_leniently(file.path))
        if is_header_late and copy.keys.keys() - {"description"}:
            reason = f"its front matter is not on the first line, so {file.agent} may not obey it today"
            raise refusal(file.path, reason, "Remove what stands above it.")
        if tree.home and any("mcp" in key.lower() for key in copy.keys):
            raise refusal(file.path, "it has a server of its own, which may hold a secret")
        if file.older:
            _check_older(copy, file.older)
        elif file.format.arguments != ARGUMENTS and ARGUMENTS in tree.read_leniently(file.path):
            reason = f"`{ARGUMENTS}` is plain text to {file.agent}, and would become the arguments"
            raise refusal(file.path, reason, f"If you mean those, write `{file.format.arguments}`.")


def _check_older(copy: Copy, older: OlderCommands) -> None:
    """A file of an older format becomes a skill, in which not all of it may work."""
    file, format = copy.file, copy.file.format
    for key in copy.keys:
        if key not in (*_KEYS_OF_SKILLS, *format.fixed_keys):
            raise refusal(file.path, f"it would become a skill, in which {file.agent} may not obey `{key}`")
    found = older.syntax and re.search(older.syntax, copy.body)
    if found:
        raise refusal(file.path, f"it would become a skill, in which `{found[0]}` is plain text")


def check_arrival(copy: Copy, tree: Tree, outputs: Mapping[str, Output]) -> None:
    """Reads back the output that the agent would find. `tree` is without the files that are taken over."""
    file, prompts = copy.file, AGENTS[copy.file.agent].prompts
    assert prompts
    places = (prompts.folders[file.kind], *file.format.also_reads)
    path = next((each.path_of(copy.name) for each in places if each.path_of(copy.name) in outputs), None)
    if path is None:
        raise refusal(file.path, f"{file.agent} would not get it")
    if tree.kind(path):
        raise refusal(file.path, f"{path} is in the way", "Keep one of them.")
    text = outputs[path].content
    assert isinstance(text, str)
    keys, _ = file.format.syntax.parse(text, path)
    for key, value in copy.keys.items():
        # As JSON, the order of keys counts too. Permissions can depend on it.
        if json.dumps(keys.get(key), default=repr) != json.dumps(value, default=repr):
            raise refusal(file.path, f"its key `{key}` would change")
    if file.format.read(text, path, copy.name).body != copy.body:
        raise refusal(file.path, "a build would change its text")
