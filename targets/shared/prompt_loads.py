"""Which subagents and commands an agent finds in a repository, and what they cost at launch."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from instructc.schemas.diagnostic import InputError
from instructc.schemas.kinds import DocumentType
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.loading import Load
from instructc.targets.prompts import PromptFolder
from instructc.targets.shared.rule_header import read_header


class FoundPrompt(NamedTuple):
    kind: DocumentType
    name: str
    """By its path, with hyphens for subfolders."""
    path: str


def names_in(tree: Tree, place: PromptFolder) -> dict[str, str]:
    """By each file's path, that path in its folder without the suffix."""
    top = tree.resolve(place.folder)
    if not top:
        return {}
    inside = (paths.relative(path, top) for path in sorted(tree.walk(top, everything=True)))
    matching = (inner for inner in inside if inner.endswith(place.suffix))
    return {f"{place.folder}/{inner}": inner.removesuffix(place.suffix) for inner in matching}


def found_by(agent: Agent, tree: Tree) -> Iterator[FoundPrompt]:
    """One file for each name. Where commands are skills, the other skills of those folders are among them."""
    if agent.prompts is None:
        return
    for kind, own in agent.prompts.folders.items():
        names: set[str] = set()
        seen: set[str] = set()
        for place in (own, *agent.prompts.format_of(kind).also_reads):
            for path, inner in names_in(tree, place).items():
                name = inner.replace("/", "-")
                if name not in names and path not in seen:
                    names.add(name)
                    yield FoundPrompt(kind, name, path)
                seen.add(path)


def load_prompts(agent: Agent, tree: Tree) -> Iterator[Load]:
    """The subagents and commands that the agent offers, each with the approval that it needs."""
    if agent.prompts is None:
        return
    for found in found_by(agent, tree):
        text = tree.read_leniently(found.path)
        is_skill = paths.name(found.path) == paths.SKILL_MD
        if is_skill and read_header(text).word("disable-model-invocation") != "true":
            continue
        trust = agent.prompts.format_of(found.kind).trust
        reason = f"a {found.kind}; {trust}" if trust else f"a {found.kind}"
        yield Load(found.path, "on-request", reason, text)


def subagent_budgets(agent: Agent, tree: Tree) -> Iterator[Budget]:
    """The size of the list of subagents, whose names and descriptions the model gets at launch."""
    subagents = [found for found in found_by(agent, tree) if found.kind == "subagent"]
    if not subagents or agent.prompts is None:
        return
    used = 0
    for _, name, path in subagents:
        with suppress(InputError):  # The agent does not list it either.
            read = agent.prompts.subagent.read(tree.read_source(path), path, name)
            used += len(f"- {read.name}: {read.description}\n")
    key, subject = "subagent_characters", "the list of subagents"
    files = tuple(found.path for found in subagents)
    yield Budget(agent.name, key, subject, used, agent.limits[key], "characters", files, only_warns=True)


def holds_skills(place: PromptFolder) -> bool:
    return paths.name(place.suffix) == paths.SKILL_MD
