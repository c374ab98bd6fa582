"""Which agent gets each MCP server, from which file, and as what entry."""

from collections.abc import Iterator, Sequence

from instructc.compiler.graph.project import Project
from instructc.compiler.graph.relations import required_servers
from instructc.compiler.plan.plan import PlannedServer
from instructc.compiler.source.loading import Source
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import Diagnostic, error, info, listing, warning
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, ServerFile, Servers
from instructc.targets.servers import Entry, with_native


def plan_servers(project: Project, faults: list[Diagnostic]) -> list[PlannedServer]:
    source = project.source
    readers = readers_by_file(source.tree, source.agents)
    planned = []
    for name, server in source.config.servers.items():
        if server == Server():  # Its fault is reported.
            continue
        faults += _unreached(source, name)
        for file, agents in readers:
            if any(server.is_for(agent.name) for agent in agents):
                entry = _entry(source, name, agents, faults)
                if entry is not None:
                    planned.append(PlannedServer(name, file, tuple(agents), entry))
    faults += _unmet_needs(project, planned)
    faults += _hidden_files(source, planned)
    return planned


def file_of(tree: Tree, servers: Servers) -> ServerFile:
    return next((file for file in servers.files if tree.kind(file.path)), servers.files[0])


def readers_by_file(tree: Tree, agents: Sequence[Agent]) -> list[tuple[ServerFile, list[Agent]]]:
    """The files that our servers go into, each with the agents that read it."""
    readers: dict[str, tuple[ServerFile, list[Agent]]] = {}
    for agent in agents:
        if agent.servers:
            file = file_of(tree, agent.servers)
            readers.setdefault(file.path, (file, []))[1].append(agent)
    return list(readers.values())


def _entry(source: Source, name: str, agents: Sequence[Agent], faults: list[Diagnostic]) -> Entry | None:
    """The one entry for the agents that share a file. None if it could not work."""
    server, at = source.config.servers[name], source.config_at[f"servers.{name}"]
    native: Entry = {}
    for agent in agents:
        for key, value in server.native.get(agent.name, {}).items():
            if native.setdefault(key, value) != value:
                names = " and ".join(each.name for each in agents)
                message = f"{names} share one entry for `{name}`, but differ in the native key `{key}`"
                faults.append(error("invalid-value", at, message, "Give both the same value."))
    entry: Entry | None = None
    for agent in agents:
        assert agent.servers
        file = file_of(source.tree, agent.servers)
        limitations = [each for each in file.format().limitations(server) if each.key not in native]
        for each in limitations:
            message = f"the server `{name}`: {agent.name} {each.what}"
            if each.is_fatal:
                message += ", so it does not get the server"
            fix = f"{each.fix}, or set `native.{agent.name}.{each.key}`."
            faults.append(warning("server-limitation", at, message, fix))
        if any(each.is_fatal for each in limitations):
            return None
        if not server.is_for(agent.name):
            message = f"{agent.name} gets the server `{name}` too, as it also reads {file.path}"
            fix = f"Add {agent.name} to the server's `agents`, or turn the server off in that client."
            faults.append(warning("shared-server", at, message, fix))
        entry = with_native(file.format().write(server), native)
    return entry


def _unreached(source: Source, name: str) -> Iterator[Diagnostic]:
    server, at = source.config.servers[name], source.config_at[f"servers.{name}"]
    audience = [agent for agent in source.agents if server.is_for(agent.name)]
    if not audience:
        message = f"the server `{name}` is for no agent that config.yaml enables"
        yield info("no-reader", at, message, "Add the agent to `agents` there.")
    lacking = [agent.name for agent in audience if not agent.servers]
    if lacking:
        message = f"the server `{name}` does not reach {listing(lacking)}: instructc writes no servers there"
        yield warning("server-limitation", at, message, "Name the other agents in the server's `agents`.")


def _unmet_needs(project: Project, planned: Sequence[PlannedServer]) -> Iterator[Diagnostic]:
    """Unlike a document, a server is not widened by what requires it: it runs a program."""
    reached = {(each.name, agent.name) for each in planned for agent in each.agents}
    for instruction in project.live.values():
        for name in required_servers(project.source, instruction.document):
            audience = (agent.name for agent in project.audience(instruction) if agent.servers)
            lacking = [agent for agent in audience if (name, agent) not in reached]
            if lacking:
                message = f"{instruction.id} requires the server `{name}`, which misses {listing(lacking)}"
                fix = "Give the document and the server the same `agents`."
                yield warning("missing-server", instruction.document.at("requires"), message, fix)


def _hidden_files(source: Source, planned: Sequence[PlannedServer]) -> Iterator[Diagnostic]:
    written = {each.file.path for each in planned}
    for agent in source.agents:
        for file in agent.servers.other_files if agent.servers else ():
            if file.hidden_by in written and source.tree.kind(file.path):
                message = f"{agent.name} reads {file.hidden_by} in place of {file.path}"
                fix = f"Move the servers of {file.path} into config.yaml, and remove the file."
                yield warning("hidden-file", source.config_at["servers"], message, fix)
