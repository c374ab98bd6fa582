"""Adopts the MCP servers of agents' own files, and of rulesync's and Ruler's, into `config.yaml`."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from instructc.compiler.adopt.setup.prompts import ignored_among
from instructc.compiler.adopt.setup.secret_values import possible_secrets
from instructc.compiler.delivery.server_files import ListedServer, find_servers
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.config import Values, config_with
from instructc.compiler.plan.servers import readers_by_file
from instructc.compiler.source.loading import load_source
from instructc.compiler.source.servers import credential_fix, server_faults
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.ownership.lock import format_lock
from instructc.compiler.workspace.settings.comments import comments_of
from instructc.compiler.workspace.settings.entries import open_settings
from instructc.compiler.workspace.settings.excerpts import text_of_member
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import Diagnostic, InputError, info, listing, warning
from instructc.schemas.output import SettingsEntry, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree, Verbatim
from instructc.schemas.syntax.credentials import credentials_in
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.yaml_text import Parsed
from instructc.targets.agent import Agent, ServerFile
from instructc.targets.registry import SERVER_FILES
from instructc.targets.servers import Entry, with_native

_NOWHERE = Parsed(None, {})


def adopt_servers(
    tree: Checkout, changes: ChangeSet, is_skipped: Callable[[str], bool], faults: list[Diagnostic]
) -> None:
    """For the agents of the config.yaml that the changes leave. Raises InputError if it cannot be edited."""
    copies = [copy for copy in find_servers(tree, faults) if not is_skipped(copy.file.path)]
    if not copies:
        return
    source = load_source(changes.after, [])  # It has the servers of packs too.
    new = [each for each in copies if each.name not in source.config.servers]
    adoption = _Adoption(tree, source.agents, new, faults)
    values: Values = {}
    taken: list[ListedServer] = []
    for name, namesakes in adoption.usable.items():
        if server := adoption.server(namesakes):
            values["servers", name] = {key: value for key, value in vars(server).items() if value}
            taken += (copy for copy in namesakes if not copy.is_source)
    if values:
        moving = [copy for copy in taken if copy.file.path not in adoption.readers]
        changes.edits |= config_with(changes.after, values)
        changes.edits[paths.LOCK] = _claiming(tree, [copy for copy in taken if copy not in moving])
        changes.edits |= _without(tree, moving)
        unsafe = {copy.file.path for copy in copies if any(credentials_in(copy.entry))}
        changes.saved = sorted({copy.file.path for copy in moving} - unsafe)


def _claiming(tree: Tree, copies: Sequence[ListedServer]) -> str:
    """A lock by which the build takes these entries for ours. They keep their places and comments."""
    patches = []
    for copy in copies:
        entry = SettingsEntry((copy.file.key,), json.dumps(copy.entry, default=str), name=copy.name)
        patches.append(SettingsPatch(copy.file.path, (entry,)))
    return tree.read_leniently(paths.LOCK) + format_lock(patches)


class _Adoption:
    """Decides which copies can move, and joins those of one name."""

    def __init__(
        self, tree: Checkout, agents: Sequence[Agent], copies: list[ListedServer], remarks: list[Diagnostic]
    ) -> None:
        self._tree = tree
        self._agents = {agent.name for agent in agents}
        self._remarks = remarks
        self._ignored = ignored_among(tree, sorted({copy.file.path for copy in copies}))
        self.readers = {
            file.path: (file, [each.name for each in own]) for file, own in readers_by_file(tree, agents)
        }
        """Each file that a build writes, with its agents."""
        self._listed = {(copy.file.path, copy.name) for copy in copies}
        self._staying = [copy for copy in copies if self._must_stay(copy)]
        hiding = {copy.file.hidden_by for copy in self._staying}
        self._closed: set[str] = set()
        """The agents whose file cannot be edited, or would hide one in which a server stays."""
        for file, readers in self.readers.values():
            if file.path in hiding or not _is_editable(tree, file):
                self._closed.update(readers)
        self.usable: dict[str, list[ListedServer]] = defaultdict(list)
        for copy in (each for each in copies if each not in self._staying):
            if copy.is_source or self._closed.isdisjoint(copy.agents):
                self.usable[copy.name].append(copy)
            else:
                self._leave(copy, "its agent's file cannot be written, or would hide another server")

    def server(self, copies: Sequence[ListedServer]) -> Server | None:
        """One server that gives each agent what its copy did. None if the copies must stay."""
        if all(copy.file.path in self._ignored for copy in copies):
            self._leave(copies[0], "git ignores that file, so it may be personal")
            return None
        whole = [copy for copy in copies if not any(server_faults(copy.name, copy.reading.server, _NOWHERE))]
        if not whole:
            self._leave(copies[0], "its name or its settings are not such as every agent takes")
            return None
        votes = Counter(copy.meaning for copy in whole)
        base = max(whole, key=lambda copy: votes[copy.meaning])  # Of the commonest, the first.
        # Another tool's copy goes only to an agent that keeps no server of that name.
        keeping = (copy.agents for copy in self._staying if copy.name == base.name and not copy.is_source)
        barred = self._closed.union(*keeping)
        audience, native = [], {}
        for file, agents in self.readers.values():
            own = (copy for copy in copies if set(copy.agents).intersection(agents))
            if copy := next((each for each in own if not each.is_source or barred.isdisjoint(agents)), None):
                audience += agents
                if own_keys := _native(file, base.reading.server, copy):
                    native[agents[0]] = own_keys
                self._remarks += _changes(copy, base, file, agents)
        if not audience:
            return None
        is_for_all = set(audience) == self._agents
        return replace(base.reading.server, agents=() if is_for_all else tuple(audience), native=native)

    def _must_stay(self, copy: ListedServer) -> bool:
        for credential in credentials_in(copy.entry):
            message = f"the server `{_shown(copy)}` stays in {copy.file.path}, as it holds a credential"
            fix = f"Move the server to config.yaml. {credential_fix(_shown(copy), credential)}"
            self._remarks.append(warning("server-credential", copy.at, message, fix))
            return True
        if reason := self._obstacle(copy):
            self._leave(copy, reason)
        return bool(reason)

    def _obstacle(self, copy: ListedServer) -> str:
        if self._agents.isdisjoint(copy.agents):
            return f"config.yaml does not enable {listing(copy.agents)}"
        if copy.is_source and (copy.entry.get("disabled") is True or copy.entry.get("enabled") is False):
            return "it is turned off"
        if copy.rival:
            return f"{copy.rival} gives the same agent another server of this name"
        is_private = self._tree.home or copy.file.path in self._ignored
        if is_private and (doubtful := possible_secrets(*copy.reading)):
            return f"that file is private, and {masked(listing(dict(doubtful)))} may hold a secret"
        if copy.file.path in self.readers:
            return ""
        if "${" in str(copy.reading.native if copy.is_source else copy.entry):
            return "it has a variable that only that file's reader fills in"
        if copy.is_source:
            return ""
        for file, agents in self.readers.values():
            if set(agents) > set(copy.agents) and (file.path, copy.name) not in self._listed:
                return f"in {file.path}, another agent would gain it"
        text = text_of_member(open_settings(self._tree, copy.file.path), (copy.file.key, copy.name))
        return "its comments could not move with it" if comments_of(copy.file.path, text) else ""

    def _leave(self, copy: ListedServer, reason: str) -> None:
        message = f"the server `{_shown(copy)}` stays in {copy.file.path}: {reason}"
        self._remarks.append(info("server-not-adopted", copy.at, message))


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
    if copy.file.path != file.path:
        message = f"for every client of {listing(agents)}, the server `{name}` of {copy.file.path}"
        yield info("server-gained", copy.at, f"{message} is now in {file.path}")
    if copy.reading.native and not _takes_keys_of(file, copy):
        keys = listing(copy.reading.native)
        message = f"{listing(agents)} gets the server `{name}` without these keys of {copy.file.path}: {keys}"
        yield warning("server-limitation", copy.at, message, "Add its own for them under `native`.")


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
