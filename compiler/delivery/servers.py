"""The MCP servers that each agent finds in the files on disk."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.pipeline import Compiled
from instructc.schemas.syntax.secrets import masked
from instructc.targets.agent import Agent


class ServerRow(NamedTuple):
    id: str
    file: str | None
    arrives: str
    reason: str
    trust: str = ""
    """What a person must do before the server works."""


def server_rows(deliveries: Deliveries, agents: Sequence[Agent]) -> dict[str, list[ServerRow]]:
    """For each agent: the servers in its files, then those of config.yaml that it lacks."""
    compiled = deliveries.compiled
    ours = set()
    if compiled.plan:
        ours = {(each.name, each.file.path) for each in compiled.plan.servers}
    rows: dict[str, list[ServerRow]] = {agent.name: [] for agent in agents}
    for agent in agents:
        found = [copy for copy in deliveries.servers if agent.name in copy.agents]
        for copy in found:
            assert agent.servers
            reason = "from config.yaml" if (copy.name, copy.file.path) in ours else "written by hand"
            id = SERVER + masked(copy.name)
            rows[agent.name].append(ServerRow(id, copy.file.path, "launch", reason, agent.servers.trust))
        rows[agent.name] += _absent(compiled, agent, {copy.name for copy in found})
    return rows


def _absent(compiled: Compiled, agent: Agent, present: set[str]) -> Iterator[ServerRow]:
    if compiled.plan is None:
        return
    config = compiled.plan.project.source.config
    for name, server in config.servers.items():
        if name in present:
            continue
        if not server.is_for(agent.name) or agent.name not in config.agents:
            reason = "only for other agents"
        elif not agent.servers:
            reason = "instructc writes no servers for this agent"
        elif name in compiled.plan.servers_of(agent.name):
            reason = "not built yet"
        else:
            reason = "this agent cannot express it"
        yield ServerRow(SERVER + name, None, "never", reason)
