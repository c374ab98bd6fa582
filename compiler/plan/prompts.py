"""Gives each agent one file of each subagent and command, with the rules that it must carry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.relations import required_servers
from instructc.compiler.plan.plan import Plan
from instructc.compiler.source.ids import how_to_part
from instructc.schemas.diagnostic import Diagnostic, error, info, listing, suggest, warning
from instructc.schemas.document import Document
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.prompts import PromptFile, PromptFolder, PromptFormat


@dataclass(frozen=True)
class PlannedPrompt:
    """One file of a subagent or a command."""

    instruction: Instruction
    place: PromptFolder
    format: PromptFormat
    content: PromptFile
    """Without the body."""
    readers: tuple[str, ...]
    """The agent whose format it has, then those that share it."""
    carried: Sequence[Instruction]
    """What it requires, and its readers would not get otherwise."""

    @property
    def path(self) -> str:
        return self.place.path_of(self.content.name)

    @property
    def keeps_syntax(self) -> bool:
        """Whether the document is for this agent alone, and so means its syntax."""
        return set(self.instruction.document.meta.agents or ()) == {self.readers[0]}


def with_prompts(plan: Plan, faults: list[Diagnostic]) -> Plan:
    """The plan of the instructions, with the files of the subagents and commands."""
    faults += _name_clashes(plan)
    planned = {}
    for instruction in plan.project.prompts:
        agents = [agent for agent in plan.project.audience(instruction) if agent.prompts]
        own_files = [_own_file(plan, instruction, agent, faults) for agent in agents]
        faults += _rejected_names(instruction.document, own_files)
        for file in own_files:
            faults += _check_keys(file)
        planned[instruction] = _shared_where_possible(own_files)
        faults += _check_readers(plan, instruction, planned[instruction])
    return replace(plan, prompts=planned)


def _own_file(plan: Plan, instruction: Instruction, agent: Agent, faults: list[Diagnostic]) -> PlannedPrompt:
    document, prompt, source = instruction.document, instruction.document.prompt, plan.project.source
    assert prompt and agent.prompts
    place, format = agent.prompts.folders[document.type], agent.prompts.format_of(document.type)
    servers = []  # Those whose tools a read-only subagent keeps.
    needed = required_servers(source, document) if prompt.is_read_only else []
    for name in (each for each in needed if source.config.servers[each].is_for(agent.name)):
        if re.fullmatch(format.server_name_pattern, name):
            servers.append(name)
        else:
            lack = f"{agent.name} cannot name the tools of `{name}` in a subagent"
            message = f"{lack}, so there {document.id} lacks them"
            fix = f"Rename the server to `{name.replace('_', '-')}`."
            faults.append(warning("missing-server", document.at("requires"), message, fix))
    native = prompt.native.get(agent.name, {})
    content = PromptFile(
        prompt.name, prompt.description, is_read_only=prompt.is_read_only, native=native, servers=servers
    )
    required = _required_texts(plan, instruction)
    carried = [each for each in required if not plan.has_at_launch(each, agent)]
    return PlannedPrompt(instruction, place, format, content, (agent.name,), plan.project.in_order(carried))


def _required_texts(plan: Plan, prompt: Instruction) -> list[Instruction]:
    """The guides and rules that a prompt requires, at any remove, with their subsections."""
    project, found = plan.project, [prompt]
    for instruction in found:
        edges = project.graph.relations_from(instruction.document)
        targets = [project.live.get(edge.target.id) for edge in edges if edge.relation == "requires"]
        for each in (*targets, *instruction.parts):
            if each and each.document.type in ("guide", "rule") and each not in found:
                found.append(each)
    return found[1:]


def _shared_where_possible(own_files: Sequence[PlannedPrompt]) -> list[PlannedPrompt]:
    """The files, without those of agents that another's serves as well."""
    by_folder = {file.place.folder: file for file in own_files}
    for guest in own_files:
        for folder, keys in guest.format.shares.items():
            host = by_folder.get(folder)
            if host and _can_share(host, guest):
                format = replace(host.format, fixed_keys={**host.format.fixed_keys, **keys})
                by_folder[folder] = replace(host, format=format, readers=(*host.readers, *guest.readers))
                del by_folder[guest.place.folder]
                break
    return list(by_folder.values())


def _can_share(host: PlannedPrompt, guest: PlannedPrompt) -> bool:
    """Not if either has keys of its own: a model's name, or a server's tools, mean nothing to the other."""
    has_own_keys = any(each.content.native or each.content.servers for each in (host, guest))
    return not has_own_keys and host.carried == guest.carried


def _name_clashes(plan: Plan) -> Iterator[Diagnostic]:
    """Skills and commands are called in one way, so they share their names."""
    taken = {("command", paths.name_in_id(each.id)): each for each in plan.project.skills}
    for instruction in plan.project.prompts:
        document = instruction.document
        assert document.prompt
        first = taken.setdefault((document.type, document.prompt.name), instruction)
        if first is not instruction:
            message = f"{first.id} and {document.id} would both be called `{document.prompt.name}`"
            fix = how_to_part(first.document, document)
            yield error("duplicate-id", document.at("name"), message, fix, first.document.at())


def _rejected_names(document: Document, files: Sequence[PlannedPrompt]) -> Iterator[Diagnostic]:
    for file in files:
        name = file.content.name
        if not re.fullmatch(file.format.name_pattern, name):
            message = f"for {file.readers[0]}, a {document.type}'s name has {file.format.name_rule}"
            fix = "Rename the file, or set `name`."
            yield error("invalid-prompt", document.at("name"), f"{message}, unlike `{name}`", fix)
            return


def _check_keys(file: PlannedPrompt) -> Iterator[Diagnostic]:
    document, format, agent = file.instruction.document, file.format, file.readers[0]
    at = document.at("native")
    for key in file.content.native:
        if key in ("name", format.syntax.body_key):
            message = f"`native` cannot set `{key}`, which instructc writes"
            yield error("invalid-prompt", at, message, "Use the document's own `name` and body.")
        elif format.known_keys and key not in format.known_keys:
            message = f"{agent} drops a {document.type} with the key `{key}`"
            yield warning("invalid-prompt", at, message, suggest(key, format.known_keys))
    if not file.content.is_read_only:
        return
    if not format.read_only_keys:
        message = f"{agent} cannot keep a subagent from writing, so there {document.id} is only asked not to"
        fix = f"Leave {agent} out of `agents`; `lint: {{ignore: [not-read-only]}}` accepts this."
        yield warning("not-read-only", document.at("access"), message, fix)
    elif not format.is_read_only(format.keys(file.content._replace(servers=()))):
        message = f"`native` replaces the keys that make {document.id} read-only for {agent}"
        fix = "Check that they allow no writing; `lint: {ignore: [not-read-only]}` accepts this."
        yield warning("not-read-only", at, message, fix)


def _check_readers(plan: Plan, prompt: Instruction, files: Sequence[PlannedPrompt]) -> Iterator[Diagnostic]:
    """Reports the agents that do not get it although they should, and those that do although not."""
    document, source = prompt.document, plan.project.source
    without = [agent.name for agent in plan.project.audience(prompt) if agent.prompts is None]
    if without:
        message = f"instructc writes no {document.type}s for {listing(without)}"
        yield info("no-reader", source.config_at["agents"], message)
    for agent in source.agents:
        if agent.prompts is None or prompt.is_for(agent.name):
            continue
        for file in files:
            if file.place in agent.prompts.format_of(document.type).also_reads:
                message = f"{agent.name} can read {document.id} too, with all its keys, in {file.path}"
                fix = f"Add {agent.name} to `agents`; `lint: {{ignore: [agent-leak]}}` accepts this."
                yield warning("agent-leak", document.at("agents"), message, fix)
                break
    for file in files:
        yield from _hiding_skills(plan, file)


def _hiding_skills(plan: Plan, file: PlannedPrompt) -> Iterator[Diagnostic]:
    """A warning for each hand-written skill that has the name of a command."""
    document, source = file.instruction.document, plan.project.source
    if document.type != "command":
        return
    readers = (agent for agent in source.agents if agent.name in file.readers)
    for top in (top for agent in readers for top in agent.reader.skill_folders):
        path = f"{top}/{file.content.name}/{paths.SKILL_MD}"
        text = source.tree.read_leniently(path)
        if text and path != file.path and not ANY_BANNER.search(text):
            message = f"the skill {path} has the name of {document.id}, so only one of them runs"
            yield warning("hidden-file", document.at("name"), message, "Rename one.")
