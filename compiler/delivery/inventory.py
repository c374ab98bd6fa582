"""The skills, subagents, commands and servers that an agent finds, by name."""

from collections.abc import Iterator

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.schemas.diagnostic import InputError
from instructc.schemas.kinds import DocumentType
from instructc.schemas.output import COMMENTED_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.prompts import PromptFormat
from instructc.targets.registry import AGENTS
from instructc.targets.shared.prompt_loads import holds_skills, names_in

KINDS = ("skill", "subagent", "command", "server")


def names_of(kind: str, agent: Agent, deliveries: Deliveries) -> list[str]:
    tree = deliveries.tree
    if kind == "skill":
        return sorted({name for name, is_command in _skills(agent, tree) if not is_command})
    if kind == "subagent":
        return sorted(set(_prompts(agent, "subagent", tree)))
    if kind == "command":
        as_skills = {name for name, is_command in _skills(agent, tree) if is_command}
        return sorted(as_skills.union(_prompts(agent, "command", tree)))
    return sorted({copy.name for copy in deliveries.servers if agent.name in copy.agents})


def _skills(agent: Agent, tree: Tree) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is one of our commands."""
    for top in agent.reader.skill_folders:
        for name in tree.entries(tree.resolve(top) or top):
            text = tree.read_leniently(f"{top}/{name}/{paths.SKILL_MD}")
            if text:
                yield name, COMMENTED_BANNER in text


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
        yield _called(tree, path, name, kind)


def _called(tree: Tree, path: str, name: str, kind: DocumentType) -> str:
    """A subagent's `name` beats that of its file."""
    format = _format_of_folder(path, kind)
    if format is None or kind == "command":
        return name
    try:
        return format.read(tree.read_leniently(path), path, name).name
    except InputError:
        return name


def _format_of_folder(path: str, kind: DocumentType) -> PromptFormat | None:
    for agent in AGENTS.values():
        if agent.prompts and paths.within(path, agent.prompts.folders[kind].folder):
            return agent.prompts.format_of(kind)
    return None
