"""The MCP servers and the team's hooks that one agent has, and why it lacks the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from instructc.compiler.delivery.rows import Row
from instructc.compiler.delivery.server_files import ListedServer
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.pipeline import Compiled
from instructc.compiler.render.hook_tables import runs_in
from instructc.schemas.repo import paths
from instructc.schemas.syntax.secrets import masked
from instructc.targets.agent import Agent

HOOK = "hook:"


def server_rows(compiled: Compiled, listed: Sequence[ListedServer], agent: Agent) -> Iterator[Row]:
    """Those in its files, then those of config.yaml that it lacks."""
    plan = compiled.plan
    ours = {(each.name, each.file.path) for each in plan.servers} if plan else set()
    found = [copy for copy in listed if agent.name in copy.agents]
    for copy in found:
        assert agent.servers
        reason = "from config.yaml" if (copy.name, copy.file.path) in ours else "written by hand"
        id = SERVER + masked(copy.name)
        yield Row(id, copy.file.path, "launch", reason, trust=agent.servers.trust, settings=copy.entry)
    if plan is None:
        return
    config, present = plan.project.source.config, {copy.name for copy in found}
    planned = plan.servers_of(agent.name)
    for name, server in config.servers.items():
        if name in present:
            continue
        if not server.is_for(agent.name) or agent.name not in config.agents:
            reason = "only for other agents"
        elif not agent.servers:
            reason = "instructc writes no servers for this agent"
        else:
            reason = "not built yet" if name in planned else "this agent cannot express it"
        yield Row(SERVER + name, None, "never", reason)


def hook_rows(compiled: Compiled, agent: Agent, no_hook: str) -> Iterator[Row]:
    """Our hook runs them. `no_hook` says why the agent does not run that, if it does not."""
    for name, hook in compiled.project.source.config.hooks.items() if compiled.project else ():
        if not hook.is_for(agent.name):
            yield Row(HOOK + name, None, "never", "only for other agents")
        elif no_hook or not runs_in(hook, agent):
            yield Row(HOOK + name, None, "never", no_hook or "this agent cannot express it")
        else:
            settings = vars(replace(hook, agents=()))
            yield Row(HOOK + name, paths.GUARDS, "launch", "from config.yaml", settings=settings)
