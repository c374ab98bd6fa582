"""Outlines an agent's own rule files: one for each scoped text that no AGENTS.md gives that agent."""

from collections.abc import Iterator

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.plan.files import Moves, Outline, Pointer, StepDown
from instructc.compiler.plan.layout import Layout, has_when_rule
from instructc.schemas.repo import paths
from instructc.targets import templates
from instructc.targets.agent import Agent
from instructc.targets.emitters import RuleFiles, Trigger


def rule_outlines(layout: Layout, moves: Moves, agent: Agent) -> Iterator[Outline]:
    if agent.rules is None or not agent.rules.has_scopes:
        return
    taken = {path.casefold() for path in (agent.private_file or "", *layout.project.source.in_place.paths)}
    for group in sorted(_groups(layout, moves, agent), key=_claim_on_name):
        first = group[0]
        name = _name(group, agent.rules.files)
        if first.scope:
            trigger = Trigger(first.scope)
        else:
            trigger = Trigger(when="; or ".join(first.whens), name=paths.name(name))
        bodies = [each for each in group if not each.document.is_record]
        pointers = [Pointer.to(each, "scoped") for each in group if each.document.is_record]
        path, folder = free_path(agent.rules.files, name, taken), first.scope.folder or ""
        yield Outline(path, templates.RULE, folder, agent, layout.project.in_order(bodies), pointers, trigger)


def _groups(layout: Layout, moves: Moves, agent: Agent) -> list[list[Instruction]]:
    """The instructions of each file. An agent that reads no nested AGENTS.md gets one file a folder."""
    groups: dict[Instruction | str, list[Instruction]] = {}
    for instruction in layout.project.sections:
        if not (instruction.is_for(agent.name) and _needs_rule(layout, moves, instruction, agent)):
            continue
        folder = instruction.scope.folder
        if folder and agent.reader.nested == "never" and layout.takes_agents_md(folder):
            groups.setdefault(folder, []).append(instruction)
        else:
            groups[instruction] = [instruction]
    return list(groups.values())


def _needs_rule(layout: Layout, moves: Moves, instruction: Instruction, agent: Agent) -> bool:
    if instruction.scope.is_everywhere:
        return False
    if not instruction.scope:
        return has_when_rule(instruction, agent)
    host = layout.host_of(instruction)
    if host is None or (host.folder and host.nested_for(agent) == "never"):
        return True
    if instruction.document.is_in_index and not host.folder:
        return True
    has_body = instruction.scope.folder == host.folder and StepDown(host, instruction) not in moves.causes
    return not (has_body or instruction.document.is_record)


def _claim_on_name(group: list[Instruction]) -> tuple[bool, bool, int, str]:
    """A document's own name comes before a folder's, and the repository's before a pack's."""
    first = group[0].document
    return bool(first.pack), len(group) > 1, first.id.count("/"), first.id


def _name(group: list[Instruction], files: RuleFiles) -> str:
    first = group[0]
    if len(group) > 1 or (first.scope.folder and first.document.type == "guide"):
        return first.scope.base.replace("/", "-").lstrip(".")
    name = paths.child(first.document.pack, first.document.id_in_tree.removeprefix("rules/"))
    return name if files.has_subfolders else name.replace("/", "-")


def free_path(files: RuleFiles, name: str, taken: set[str]) -> str:
    name = name.replace(".part", "-part")  # Kept for the parts of a long rule.
    path, number = f"{files.folder}/{name}{files.suffix}", 1
    while path.casefold() in taken:
        number += 1
        path = f"{files.folder}/{name}-{number}{files.suffix}"
    taken.add(path.casefold())
    return path
