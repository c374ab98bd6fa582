"""The MCP servers and the team's hooks that reach an agent differently."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.document_changes import DocumentChange
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.render.hook_tables import runs_in
from instructc.schemas.diagnostic import listing
from instructc.schemas.syntax.secrets import masked

_Settings = Mapping[str, Mapping[str, object]]
"""By the id of a server or a hook."""
_HOOK = "hook:"


def changed_setup(before: Deliveries, after: Deliveries) -> Iterator[DocumentChange]:
    """A reason names the keys that changed, and never their values."""
    for agent in after.configured | before.configured:
        old, new = _setup_of(before, agent), _setup_of(after, agent)
        for id in {**new, **old}:
            if id not in new:
                reason = _why_gone(after, id, agent)
                yield DocumentChange(id, agent, "launch", "never", reason == "removed", True, reason)
            elif id not in old:
                yield DocumentChange(id, agent, "never", "launch", True, False, "new")
            elif old[id] != new[id]:
                keys = [key for key in {**old[id], **new[id]} if old[id].get(key) != new[id].get(key)]
                yield DocumentChange(id, agent, "launch", "launch", True, False, f"changed: {listing(keys)}")


def _setup_of(deliveries: Deliveries, name: str) -> _Settings:
    if deliveries.configured and name not in deliveries.configured:
        return {}
    found = {SERVER + masked(copy.name): copy.entry for copy in deliveries.servers if name in copy.agents}
    agent, project = deliveries.configured.get(name), deliveries.compiled.project
    if agent and project and not deliveries.why_no_hook(agent, ""):
        hooks = project.source.config.hooks.items()
        found |= {_HOOK + key: vars(replace(hook, agents=())) for key, hook in hooks if runs_in(hook, agent)}
    return found


def _why_gone(after: Deliveries, id: str, agent: str) -> str:
    config = after.compiled.readable_project().source.config
    is_hook = id.startswith(_HOOK)
    declared = (
        config.hooks.get(id.removeprefix(_HOOK)) if is_hook else config.servers.get(id.removeprefix(SERVER))
    )
    if declared is None:
        return "removed"
    if agent not in after.configured:
        return "the agent is no longer enabled"
    if not declared.is_for(agent):
        return "only for other agents"
    return (is_hook and after.why_no_hook(after.configured[agent], "")) or "this agent cannot express it"
