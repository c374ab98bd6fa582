"""The plan: for each document and agent, where it goes, how it arrives, and why. Nothing changes it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import Move, Outline, PlannedFile, StepDown
from instructc.compiler.plan.injection import Injection, own_loading
from instructc.compiler.plan.overflow import Overrun
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent, ServerFile
from instructc.targets.budget import Budget
from instructc.targets.loading import Arrival

if TYPE_CHECKING:
    from instructc.compiler.plan.prompts import PlannedPrompt

Why = Literal[
    "everywhere",
    "scope",
    "situation",
    "skill",
    "subagent",
    "command",
    "record",
    "stepped-down",
    "scope-not-loaded",
    "hook",
    "other-agents",
    "not-live",
    "no-place",
]


class Placement(NamedTuple):
    """What one agent gets of one document, when it starts at the root."""

    arrives: Arrival | Literal["pointer"]
    why: Why
    path: str = ""
    """The file that has its text or its pointer."""
    limit: Budget | None = None
    """The one that made it step down."""


class PlannedServer(NamedTuple):
    """An MCP server's entry in one file."""

    name: str
    file: ServerFile
    agents: Sequence[Agent]
    """Those that read the file."""
    entry: Mapping[str, object]


@dataclass(frozen=True)
class Plan:
    project: Project
    files: Mapping[str, PlannedFile]
    """By path: each AGENTS.md, entry, private file and rule."""
    skills: Mapping[str, Instruction]
    """By the folder that each is copied to."""
    moves: Mapping[Move, Budget]
    """Each with the limit that forced it."""
    overruns: Sequence[Overrun] = ()
    """The limits that no allowed move meets. With one, the build fails."""
    servers: Sequence[PlannedServer] = ()
    prompts: Mapping[Instruction, Sequence["PlannedPrompt"]] = field(default_factory=dict)
    """The files of each subagent and command."""

    @property
    def shared(self) -> list[PlannedFile]:
        """The AGENTS.md files."""
        return [file for file in self.files.values() if file.outline.agent is None]

    @property
    def injections(self) -> Mapping[Instruction, Injection]:
        """What the hook gives."""
        return self._injectable if self.project.source.config.inject else {}

    def servers_of(self, agent: str) -> dict[str, PlannedServer]:
        """By name."""
        return {each.name: each for each in self.servers if agent in (reader.name for reader in each.agents)}

    def gains_by_hook(self, agent: Agent) -> list[Instruction]:
        """The sections of which the agent has only a pointer without `inject`, and the text with it."""
        return [
            instruction
            for instruction, injection in self._injectable.items()
            if not instruction.document.is_record and _needs_hook(injection, agent)
        ]

    def placement(self, document: Document, agent: Agent) -> Placement:
        instruction = self.project.live.get(document.id)
        if instruction is None:
            return Placement("never", "not-live")
        for prompt in self.prompts.get(instruction, ()):
            if agent.name in prompt.readers:
                why: Why = "subagent" if document.type == "subagent" else "command"
                return Placement("on-request", why, prompt.path)
        section = instruction.carrier or instruction
        found = (
            self._as_skill(section, agent)
            or self._as_text(section, agent)
            or self._as_pointer(section, agent)
        )
        if found is None:
            return Placement("never", "no-place" if section.is_for(agent.name) else "other-agents")
        injection = found.arrives == "pointer" and not document.is_record and self.injections.get(section)
        if injection and _needs_hook(injection, agent):
            return Placement("on-read", "hook", paths.injected_text(section.id))
        return found

    @cached_property
    def _injectable(self) -> Mapping[Instruction, Injection]:
        found = {}
        for section in self.project.sections:
            if section.scope and not section.scope.is_everywhere:
                files = self._holding[section]
                loadings = {
                    agent.name: loading
                    for agent in self.project.audience(section)
                    if (loading := own_loading(agent, self._read_by(agent, files, section)))
                }
                if loadings:
                    found[section] = Injection(section, loadings, [each.path for each in files])
        return found

    def _read_by(self, agent: Agent, files: Iterable[Outline], section: Instruction) -> list[Outline]:
        """The files in which the agent can find the section. A copy of the root may leave it out."""
        is_left_out = any(each.leaves_out(section) for each in self._copies if _may_read(agent, each))
        return [each for each in files if _may_read(agent, each) and not (each.is_root and is_left_out)]

    def _as_skill(self, instruction: Instruction, agent: Agent) -> Placement | None:
        for top in agent.reader.skill_folders if instruction.document.skill else ():
            folder = f"{self.project.source.tree.resolve(top) or top}/{paths.name_in_id(instruction.id)}"
            if self.skills.get(folder) is instruction:
                return Placement("on-request", "skill", f"{folder}/{paths.SKILL_MD}")
        return None

    def _as_text(self, section: Instruction, agent: Agent) -> Placement | None:
        files = self._read_by(agent, self._holding[section], section)
        if not files or section.document.is_record:
            return None
        outline = files[-1]  # An agent's own files come after the shared ones.
        if outline.trigger and outline.trigger.scope:
            return Placement("on-read", "scope", outline.path)
        if outline.trigger and outline.trigger.when:
            return Placement("on-request", "situation", outline.path)
        if not outline.folder:
            return Placement("launch", "everywhere", outline.path)
        if agent.reader.nested == "everywhere":
            return Placement("launch", "scope", outline.path)
        if outline.nested_for(agent) == "on-read":
            return Placement("on-read", "scope", outline.path)
        return Placement("pointer", "scope-not-loaded", outline.path)

    def _as_pointer(self, section: Instruction, agent: Agent) -> Placement | None:
        files = self._read_by(agent, self._pointing_at[section], section)
        if not files:
            return None
        if section.document.is_record or not section.scope:
            return Placement(
                "pointer", "record" if section.document.is_record else "situation", files[0].path
            )
        for outline in files:
            if StepDown(outline, section) in self.moves:
                return Placement(
                    "pointer", "stepped-down", outline.path, self.moves[StepDown(outline, section)]
                )
        return Placement("pointer", "scope-not-loaded", files[0].path)

    @cached_property
    def _copies(self) -> list[Outline]:
        return [file.outline for file in self.files.values() if file.copy_of]

    @cached_property
    def _holding(self) -> Mapping[object, Sequence[Outline]]:
        """For each section, the files that have its text, or a record's line outside an index."""
        return self._files_by(
            lambda file: (*file.bodies, *(each.subject for each in file.pointers if each.is_of_record))
        )

    @cached_property
    def _pointing_at(self) -> Mapping[object, Sequence[Outline]]:
        return self._files_by(
            lambda file: (each.subject for each in chain(file.pointers, *file.folded.values()))
        )

    def _files_by(
        self, subjects_in: Callable[[PlannedFile], Iterable[object]]
    ) -> dict[object, list[Outline]]:
        found = defaultdict(list)
        for file in self.files.values():
            for subject in subjects_in(file):
                found[subject].append(file.outline)
        return found


def _needs_hook(injection: Injection, agent: Agent) -> bool:
    """Whether an agent that starts at the root never loads the text by itself."""
    return agent.name in injection.agents and not injection.agents[agent.name].on


def _may_read(agent: Agent, file: Outline) -> bool:
    owner = file.agent
    return owner is None or owner.name == agent.name or owner.name in agent.reader.reads_rules_of
