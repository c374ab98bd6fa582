"""The MCP servers that a repository's files list, for `init --all` and `lint`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from instructc.compiler.workspace.settings.entries import open_settings
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, demoted
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import ServerFile
from instructc.targets.registry import AGENTS, agent_named, agents_in
from instructc.targets.servers import Entry, Reading

_SOURCES = (
    ServerFile(".rulesync/mcp.jsonc", "mcpServers"),
    ServerFile(".rulesync/mcp.json", "mcpServers"),
    ServerFile(".rulesync/.mcp.json", "mcpServers"),
    ServerFile(".ruler/ruler.toml", "mcp_servers"),
    ServerFile(".ruler/mcp.json", "mcpServers"),
)
"""Other tools' files, from which they write the agents'."""


@dataclass(frozen=True, eq=False)
class ListedServer:
    """One server in one file."""

    name: str
    file: ServerFile
    at: Location
    entry: Entry
    agents: Sequence[str]
    """Those that read the file, or that another tool writes the server for."""
    rival: str = ""
    """An earlier file in which one of the agents finds a different server of this name."""

    @property
    def is_source(self) -> bool:
        return self.file in _SOURCES

    @cached_property
    def reading(self) -> Reading:
        return self.file.format().read(self.entry)

    @cached_property
    def meaning(self) -> str:
        """Equal for copies that start or call the same thing, whatever their spelling."""
        server, native = self.reading
        unread = {key: native[key] for key in ("command", "args", "env", "url", "headers") if key in native}
        return json.dumps([vars(server), unread], sort_keys=True, default=str)


def find_servers(tree: Tree, faults: list[Diagnostic]) -> list[ListedServer]:
    """Those of the files that we write, then of the agents' other files, then of other tools."""
    copies: list[ListedServer] = []
    by_name: dict[str, list[ListedServer]] = {}
    for file, agents in _files(tree):
        if tree.kind(file.path) != "file" or (file.hidden_by and tree.kind(file.hidden_by)):
            continue
        try:
            listed = list(_copies_in(tree, file, agents))
        except InputError as fault:
            faults.append(demoted(fault.diagnostic))
            continue
        for copy in listed:
            namesakes = by_name.setdefault(copy.name, [])
            copies.append(_with_rival(copy, namesakes))
            namesakes.append(copy)
    return copies


def _files(tree: Tree) -> list[tuple[ServerFile, list[str]]]:
    written: dict[str, tuple[ServerFile, list[str]]] = {}
    others = []
    for name, agent in agents_in(tree).items():
        if agent.servers:
            for file in agent.servers.files:
                written.setdefault(file.path, (file, []))[1].append(name)
            others += [(file, [name]) for file in agent.servers.other_files]
    everyone = [name for name, agent in AGENTS.items() if agent.servers]
    return [*written.values(), *others, *((file, everyone) for file in _SOURCES)]


def _copies_in(tree: Tree, file: ServerFile, agents: Sequence[str]) -> Iterator[ListedServer]:
    editor = open_settings(tree, file.path)
    entries = editor.get((file.key,))
    for name, entry in entries.items() if isinstance(entries, dict) else ():
        if isinstance(entry, dict):
            at = Location(file.path, editor.line_of((file.key, name)))
            copy = ListedServer(name, file, at, entry, agents)
            yield _as_the_tool_writes_it(copy) if copy.is_source else copy


def _as_the_tool_writes_it(copy: ListedServer) -> ListedServer:
    entry = dict(copy.entry)
    targets = entry.pop("targets", ["*"])
    if "url" in entry:
        entry.setdefault("type", "http")
    if not isinstance(targets, list) or "*" in targets:
        return replace(copy, entry=entry)
    named = [agent_named(str(target)) for target in targets]
    return replace(copy, entry=entry, agents=[agent for agent in copy.agents if agent in named])


def _with_rival(copy: ListedServer, namesakes: Sequence[ListedServer]) -> ListedServer:
    for other in namesakes:
        is_met = set(other.agents) & set(copy.agents) and not copy.is_source
        has_more = any(other.reading.native.get(key) != value for key, value in copy.reading.native.items())
        if is_met and (other.meaning != copy.meaning or has_more):
            return replace(copy, rival=other.file.path)
    return copy
