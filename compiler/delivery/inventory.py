"""The skills, subagents, commands and servers that an agent finds, by name."""

from collections.abc import Iterator
from contextlib import suppress

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.schemas.diagnostic import InputError
from instructc.schemas.kinds import DocumentType
from instructc.schemas.output import COMMENTED_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import LAUNCH
from instructc.targets.registry import AGENTS
from instructc.targets.shared.prompt_loads import holds_skills, names_in

KINDS = ("skill", "subagent", "command", "server")


def names_of(kind: str, agent: Agent, deliveries: Deliveries) -> list[str]:
    if kind == "server":
        return sorted({copy.name for copy in deliveries.servers if agent.name in copy.agents})
    tree, names = deliveries.tree, set()
    for skill in agent.reader.skills(tree, LAUNCH):
        if skill.text and kind == ("command" if COMMENTED_BANNER in skill.text else "skill"):
            names.add(paths.name(paths.parent(skill.path)))
    if kind != "skill":
        names.update(_prompts(agent, "command" if kind == "command" else "subagent", tree))
    return sorted(names)


def _prompts(agent: Agent, kind: DocumentType, tree: Tree) -> Iterator[str]:
    if agent.prompts is None:
        return
    format = agent.prompts.format_of(kind)
    names: dict[str, str] = {}
    places = [agent.prompts.folders[kind], *format.also_reads]
    if kind == "command" and agent.prompts.older_commands:
        places.append(agent.prompts.older_commands.place)
    for place in places:
        if not holds_skills(place):
            names = names_in(tree, place) | names
    for path, name in names.items():
        yield _subagent_called(tree, path, name) if kind == "subagent" else name


def _subagent_called(tree: Tree, path: str, name: str) -> str:
    """Its `name` beats that of its file."""
    for owner in AGENTS.values():
        if owner.prompts and paths.within(path, owner.prompts.folders["subagent"].folder):
            with suppress(InputError):
                return owner.prompts.format_of("subagent").read(tree.read_leniently(path), path, name).name
    return name
