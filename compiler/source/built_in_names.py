"""Subagents, commands, skills and servers that have the name of one of a client's own."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from instructc.schemas.diagnostic import Diagnostic, listing, warning
from instructc.schemas.document import Document
from instructc.schemas.kinds import LIVE, DocumentType
from instructc.targets.agent import Agent

if TYPE_CHECKING:
    from instructc.compiler.source.loading import Source


def clients_with_its_name(document: Document, agents: Iterable[Agent]) -> list[str]:
    """Of these agents, those that get the document. A skill is called as a command is."""
    called = document.prompt or document.skill
    kind: DocumentType = "subagent" if document.type == "subagent" else "command"
    return [
        agent.name
        for agent in agents
        if called and agent.prompts and agent.name in (document.meta.agents or (agent.name,))
        if called.name in agent.prompts.format_of(kind).built_in_names
    ]


def taken_names(source: "Source") -> Iterator[Diagnostic]:
    fix = "Rename it; `lint: {ignore: [built-in-name]}` accepts this."
    for document in source.documents:
        clients = (
            document.is_called_by_name
            and document.status in LIVE
            and clients_with_its_name(document, source.agents)
        )
        if clients:
            message = f"{listing(clients)} has its own of the name of {document.id}, so one hides the other"
            yield warning("built-in-name", document.at("name"), message, fix)
    for name, server in source.config.servers.items():
        for agent in source.agents:
            if agent.servers and name in agent.servers.reserved_names and server.is_for(agent.name):
                message = f"{agent.name} keeps the name `{name}` for a server of its own"
                yield warning("built-in-name", source.config_at[f"servers.{name}"], message, fix)
