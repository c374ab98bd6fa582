"""The subagents and commands in the source folders of rulesync and Ruler."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from instructc.compiler.adopt.setup.prompt_files import (
    Copy,
    Written,
    comments_in,
    refusal,
    with_links_from_root,
)
from instructc.schemas.kinds import DocumentType
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import trim
from instructc.targets.prompts import PromptFolder
from instructc.targets.registry import AGENTS, agent_named
from instructc.targets.shared.prompt_loads import names_in
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax

_FOLDERS: Mapping[str, DocumentType] = {
    ".rulesync/subagents": "subagent",
    ".rulesync/commands": "command",
    ".ruler/agents": "subagent",
}
_COMMON_KEYS = ("name", "description", "targets")


class OtherSource(NamedTuple):
    """A file from which another tool generates the agents' files. `read_source` adds what it says."""

    kind: DocumentType
    path: str
    name: str
    keys: Mapping[str, Any] = {}
    body: str = ""
    comments: Sequence[str] = ()


def other_source_files(tree: Tree) -> Iterator[OtherSource]:
    for folder, kind in _FOLDERS.items():
        for path, name in names_in(tree, PromptFolder(folder, ".md")).items():
            yield OtherSource(kind, path, name)


def read_source(tree: Tree, file: OtherSource) -> OtherSource:
    """Raises InputError if the file cannot be read."""
    text, syntax = tree.read_source(file.path), FrontMatterSyntax()
    keys, body = syntax.parse(text, file.path)
    name = str(keys.get("name") or file.name) if file.kind == "subagent" else file.name
    body = with_links_from_root(tree, trim(body), paths.parent(file.path))
    return OtherSource(file.kind, file.path, name, keys, body, comments_in(text, syntax))


def copies_from(source: OtherSource, agents: Collection[str]) -> list[Copy]:
    """What each of these agents would get, where the tool's outputs are absent. Raises InputError."""
    sections = {}
    for key, value in source.keys.items():
        if isinstance(value, dict) and agent_named(key):
            sections[agent_named(key)] = value
        elif key not in _COMMON_KEYS:
            fix = "Let that tool generate the agents' files, then run `instructc init --all`."
            raise refusal(source.path, f"only its own tool knows what `{key}` means to each agent", fix)
    copies = []
    for agent in _targets(source, agents):
        file = Written(source.kind, agent, source.path, source.name)
        keys = {"description": str(source.keys.get("description") or "").strip()}
        if file.format.has_name or source.kind == "subagent":  # Else the tool lets the model call it.
            keys |= file.format.fixed_keys
        keys = {
            key: value for key, value in (keys | sections.get(agent, {})).items() if value not in ("", None)
        }
        copies.append(Copy(file, source.name, keys, source.body, source.comments))
    if not copies:
        raise refusal(source.path, f"no agent of this build takes that {source.kind}")
    return [copy for copy in copies if copy.file.format.expansions_in(source.body)] or copies


def _targets(source: OtherSource, agents: Collection[str]) -> list[str]:
    written = source.keys.get("targets", "*")
    if not isinstance(written, list):
        written = [written]
    named = {agent_named(str(each)) for each in written}
    return [name for name in agents if AGENTS[name].prompts and ("*" in written or name in named)]
