"""The MCP servers that come to an agent differently."""

from collections.abc import Iterator

from instructc.compiler.delivery.document_changes import Delivery
from instructc.compiler.delivery.side import Side
from instructc.compiler.graph.relations import SERVER
from instructc.schemas.diagnostic import listing


def changed_servers(before: Side, after: Side) -> Iterator[Delivery]:
    """A reason names the keys that changed, and never their values."""
    for agent in after.agents | before.agents:
        old, new = before.servers_of(agent), after.servers_of(agent)
        for name in new | old:
            if name not in new:
                yield _delivery(name, agent, "launch", "never", _why_gone(after, name, agent))
            elif name not in old:
                yield _delivery(name, agent, "never", "launch", "new")
            elif old[name].entry != new[name].entry:
                was, now = old[name].entry, new[name].entry
                keys = [key for key in {**was, **now} if was.get(key) != now.get(key)]
                yield _delivery(name, agent, "launch", "launch", f"changed: {listing(keys)}")


def _delivery(name: str, agent: str, before: str, after: str, reason: str) -> Delivery:
    return Delivery(
        id=SERVER + name,
        agent=agent,
        before=before,
        after=after,
        text_changed=before == after or reason in ("new", "removed"),
        is_loss=after == "never",
        reason=reason,
        scope_before=[],
        scope_after=[],
    )


def _why_gone(after: Side, name: str, agent: str) -> str:
    assert after.project
    server = after.project.source.config.servers.get(name)
    if server is None:
        return "removed"
    if agent not in after.agents:
        return "the agent is no longer enabled"
    if not server.is_for(agent):
        return "only for other agents"
    return "this agent cannot express it"
