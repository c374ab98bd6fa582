"""What the hook gives to whom, and when an agent loads the same text by itself."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.files import Outline
from instructc.targets.agent import Agent
from instructc.targets.hooks import Touch


class OwnLoading(NamedTuple):
    """When an agent gets a text without the hook. The defaults say never."""

    on: Sequence[Touch] = ()
    folder: str = ""
    """That of the AGENTS.md with the text, which an agent started there has at launch."""


class Injection(NamedTuple):
    """A scoped section, with its parts, that the hook gives to an agent which has not loaded it."""

    instruction: Instruction
    agents: Mapping[str, OwnLoading]
    files: Sequence[str]
    """The generated files that hold it."""


def own_loading(agent: Agent, holders: Sequence[Outline]) -> OwnLoading | None:
    """`holders` are the files with a text that the agent may read.

    None if it has the text at launch, or if no hook can give it text.
    """
    if not agent.hooks:
        return None
    found = OwnLoading()
    for outline in holders:
        if outline.trigger and outline.trigger.scope:
            found = found._replace(on=(*found.on, *agent.hooks.loads_rules_on))
        elif not outline.folder or agent.reader.nested == "everywhere":
            return None
        elif outline.nested_for(agent) == "on-read":
            found = OwnLoading((*found.on, *agent.hooks.loads_nested_on), outline.folder)
        elif agent.reader.nested == "if-started-there":
            found = found._replace(folder=outline.folder)
    return found
