"""Adopts the MCP servers of agents' own files, and of rulesync's and Ruler's, into `config.yaml`."""

import json
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from instructc.compiler.adopt.setup.secret_values import possible_secrets
from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.compiler.plan.servers import readers_by_file
from instructc.compiler.source.config import load_config
from instructc.compiler.source.loading import load_source
from instructc.compiler.source.servers import credential_fix, server_faults
from instructc.compiler.workspace.ownership.lock import format_lock
from instructc.compiler.workspace.settings.comments import comments_of
from instructc.compiler.workspace.settings.entries import open_settings
from instructc.compiler.workspace.settings.excerpts import text_of_member
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import Diagnostic, InputError, info, listing, warning
from instructc.schemas.output import SettingsEntry, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree, Verbatim
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.credentials import credentials_in
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.yaml_text import Parsed
from instructc.targets.agent import Agent, ServerFile
from instructc.targets.registry import SERVER_FILES, agents_in
from instructc.targets.servers import Entry, with_native


@dataclass
class AdoptedServers:
    servers: dict[str, Server] = field(default_factory=dict)
    edits: dict[str, Content] = field(default_factory=dict)
    """config.yaml; a lock that calls the adopted entries ours; and the files from which entries move."""
    copied: list[str] = field(default_factory=list)
    """The edited files of which a copy may be saved: none that holds a credential."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Warnings and remarks."""


def agents_with_servers(tree: Tree) -> list[str]:
    """The agents whose own files list a server. Of those that share a file, only the first."""
    return list(dict.fromkeys(copy.agents[0] for copy in find_servers(tree, []) if not copy.is_source))


def adopt_servers(tree: Tree, private: Container[str]) -> AdoptedServers:
    """Works out the adoption, and writes nothing. Raises InputError if config.yaml cannot be edited.

    `tree` must hold the config.yaml to add to, as only the agents that it enables take part. Comments there
    stay, and so do the servers that it or a pack has. `private` are the files that a person does not share.
    """
    adopted = AdoptedServers()
    config, _ = load_config(tree, [])
    if config.packs:  # The agents' files hold the packs' servers too.
        config = load_source(tree, []).config
    agents = [agent for agent in agents_in(tree).values() if agent.name in config.agents]
    copies = [
        replace(copy, is_private=copy.file.path in private)
        for copy in find_servers(tree, adopted.diagnostics)
    ]
    candidates = [copy for copy in copies if copy.name not in config.servers]
    adoption = _Adoption(tree, agents, candidates, adopted.diagnostics)
    taken: list[ListedServer] = []
    for name in dict.fromkeys(copy.name for copy in adoption.usable):
        own = [copy for copy in adoption.usable if copy.name == name]
        server = adoption.server(own)
        if server:
            adopted.servers[name] = server
            taken += (copy for copy in own if not copy.is_source)
    if adopted.servers:
        written = {file.path for file, _ in readers_by_file(tree, agents)}
        moving = [copy for copy in taken if copy.file.path not in written]
        lock = _claiming(tree, [copy for copy in taken if copy not in moving])
        adopted.edits = {
            paths.CONFIG: _config_with(tree, adopted.servers),
            paths.LOCK: lock,
            **_without(tree, moving),
        }
        unsafe = {copy.file.path for copy in copies if any(credentials_in(copy.entry))}
        adopted.copied = sorted({copy.file.path for copy in moving} - unsafe)
    return adopted


def _claiming(tree: Tree, copies: Sequence[ListedServer]) -> str:
    """A lock by which the build takes these entries for ours. They keep their places and comments."""
    patches = [
        SettingsPatch(
            copy.file.path,
            (SettingsEntry((copy.file.key,), json.dumps(copy.entry, default=str), name=copy.name),),
        )
        for copy in copies
    ]
    return tree.read_leniently(paths.LOCK) + format_lock(patches)


class _Adoption:
    """Decides which copies can move, and joins those of one name."""

    def __init__(
        self, tree: Tree, agents: Sequence[Agent], copies: Sequence[ListedServer], remarks: list[Diagnostic]
    ) -> None:
        self._tree = tree
        self._agents = [agent.name for agent in agents]
        self._readers = readers_by_file(tree, agents)
        self._remarks = remarks
        self._staying = [copy for copy in copies if self._must_stay(copy)]
        hiding = {copy.file.hidden_by for copy in self._staying}
        self._closed: set[str] = set()
        """The agents whose file cannot be edited, or would hide one in which a server stays."""
        for file, readers in self._readers:
            if file.path in hiding or not _is_editable(tree, file):
                self._closed.update(agent.name for agent in readers)
        for copy in copies:
            if copy not in self._staying and not copy.is_source and self._closed.intersection(copy.agents):
                self._leave(copy, "its agent's file cannot be written, or would hide another server")
                self._staying.append(copy)
        self.usable = [copy for copy in copies if copy not in self._staying]

    def server(self, copies: Sequence[ListedServer]) -> Server | None:
        """One server that gives each agent what its copy did. None if the copies must stay."""
        if all(copy.is_private for copy in copies) and not self._tree.home:
            self._leave(copies[0], "git ignores that file, so it may be personal")
            return None
        whole = [copy for copy in copies if not any(server_faults(copy.name, copy.reading.server, _NOWHERE))]
        if not whole:
            self._leave(copies[0], "its name or its settings are not such as every agent takes")
            return None
        # Of the commonest, the first.
        votes = Counter(copy.meaning for copy in whole)
        base = max(whole, key=lambda copy: votes[copy.meaning])
        audience, native = [], {}
        for file, readers in self._readers:
            names = [agent.name for agent in readers]
            copy = self._copy_for(names, copies)
            if copy is None:
                continue
            audience += names
            own_keys = _native(file, base.reading.server, copy)
            if own_keys:
                native[names[0]] = own_keys
            self._remarks.extend(_changes(copy, base, file, names))
        if not audience:
            return None
        if set(audience) == set(self._agents):
            audience = []
        return replace(base.reading.server, agents=tuple(audience), native=native)

    def _copy_for(self, agents: Sequence[str], copies: Sequence[ListedServer]) -> ListedServer | None:
        """The copy that these agents read; else the one that another tool would have given them."""
        staying = [copy for copy in self._staying if copy.name == copies[0].name and not copy.is_source]
        own = [copy for copy in copies if set(copy.agents).intersection(agents)]
        if self._closed.intersection(agents) or any(
            set(copy.agents).intersection(agents) for copy in staying
        ):
            own = [copy for copy in own if not copy.is_source]
        return next(iter(own), None)

    def _must_stay(self, copy: ListedServer) -> bool:
        if not set(copy.agents).intersection(self._agents):
            self._leave(copy, f"config.yaml does not enable {listing(copy.agents)}")
            return True
        for credential in credentials_in(copy.entry):
            message = f"the server `{_shown(copy)}` stays in {copy.file.path}, as it holds a credential"
            fix = f"Move the server to config.yaml. {credential_fix(_shown(copy), credential)}"
            self._remarks.append(warning("server-credential", copy.at, message, fix))
            return True
        if copy.is_source and (copy.entry.get("disabled") is True or copy.entry.get("enabled") is False):
            self._leave(copy, "it is turned off")
            return True
        if copy.rival:
            self._leave(copy, f"{copy.rival} gives the same agent another server of this name")
            return True
        if copy.is_private and possible_secrets(*copy.reading):
            keys = listing(dict.fromkeys(key for key, _ in possible_secrets(*copy.reading)))
            self._leave(copy, f"that file is private, and {masked(keys)} may hold a secret")
            return True
        return all(copy.file.path != file.path for file, _ in self._readers) and self._cannot_move(copy)

    def _cannot_move(self, copy: ListedServer) -> bool:
        """For a copy in a file that we do not write."""
        if "${" in str(copy.reading.native if copy.is_source else copy.entry):
            self._leave(copy, "it has a variable that only that file's reader fills in")
            return True
        if copy.is_source:
            return False
        text = text_of_member(open_settings(self._tree, copy.file.path), (copy.file.key, copy.name))
        if comments_of(copy.file.path, text):
            self._leave(copy, "its comments could not move with it")
            return True
        return False

    def _leave(self, copy: ListedServer, reason: str) -> None:
        message = f"the server `{_shown(copy)}` stays in {copy.file.path}: {reason}"
        self._remarks.append(info("server-not-adopted", copy.at, message))


_NOWHERE = Parsed(None, {})


def _is_editable(tree: Tree, file: ServerFile) -> bool:
    try:
        open_settings(tree, file.path).get((file.key,))
    except InputError:
        return False
    return True


def _shown(copy: ListedServer) -> str:
    return masked(copy.name)[:80]


def _native(file: ServerFile, base: Server, copy: ListedServer) -> Entry:
    """The keys with which the agent's entry for `base` becomes the copy."""
    format, reading = file.format(), copy.reading
    own = format.write(reading.server)
    if not (reading.server.url or reading.server.command) and "url" in copy.entry:
        own = format.write(replace(reading.server, url=copy.entry["url"]))
    if _takes_keys_of(file, copy):
        own = with_native(own, reading.native)
    shared = format.write(base)
    keys = [key for key in shared | own if own.get(key) != shared.get(key)]
    if not copy.is_source:  # Else the agent would lose a server that it has.
        keys += (each.key for each in format.limitations(base) if each.is_fatal)
    return {key: own.get(key) for key in keys}


def _takes_keys_of(file: ServerFile, copy: ListedServer) -> bool:
    """Another tool's keys are those of the `mcpServers` format, and may spoil an entry in any other."""
    return not copy.is_source or file.key == "mcpServers"


def _changes(
    copy: ListedServer, base: ListedServer, file: ServerFile, agents: Sequence[str]
) -> Iterator[Diagnostic]:
    name = copy.name
    if copy.meaning != base.meaning:
        message = f"the server `{name}` differs between {base.file.path} and {copy.file.path}; both are kept"
        fix = f"To make them one, remove `servers.{name}.native.{agents[0]}` from config.yaml."
        yield warning("server-differs", copy.at, message, fix)
    gaining = [agent for agent in agents if copy.is_source or agent not in copy.agents]
    if copy.is_source:
        yield info("server-gained", copy.at, f"{listing(gaining)}: the server `{name}` of {copy.file.path}")
    elif gaining:
        message = f"{listing(gaining)} now gets the server `{name}` too, as it reads {file.path}"
        yield warning(
            "server-gained", copy.at, message, "If it must not, turn the server off in that client."
        )
    elif copy.file.path != file.path:
        message = f"the server `{name}` moves from {copy.file.path} to {file.path}"
        yield info("server-gained", copy.at, f"{message}, for every client of {listing(agents)}")
    if copy.reading.native and not _takes_keys_of(file, copy):
        keys = listing(copy.reading.native)
        message = f"{listing(agents)} gets the server `{name}` without these keys of {copy.file.path}: {keys}"
        yield warning("server-limitation", copy.at, message, "Add its own for them under `native`.")


def _config_with(tree: Tree, servers: dict[str, Server]) -> Content:
    def add(data: Any) -> None:
        entries = editing.mapping_at(data, "servers")
        for name, server in servers.items():
            entries[name] = editing.as_typed({key: value for key, value in vars(server).items() if value})

    return editing.edited_config(tree, add)


def _without(tree: Tree, copies: Sequence[ListedServer]) -> dict[str, Content]:
    edits: dict[str, Content] = {}
    for file in {copy.file.path: copy.file for copy in copies}.values():
        editor = open_settings(tree, file.path)
        editor.remove([(file.key, copy.name) for copy in copies if copy.file.path == file.path])
        edits[file.path] = Verbatim(editor.text.encode(), tree.is_executable(file.path))
        is_spent = editor.get(()) == {file.key: {}} and editor.is_empty((file.key,))
        if is_spent and file.path not in SERVER_FILES and not comments_of(file.path, editor.text):
            edits[file.path] = None
    return edits
