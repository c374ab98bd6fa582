"""The plan: for each document and agent, where it goes, how it arrives, and why. Nothing changes it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import Move, PlannedFile, StepDown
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

    @cached_property
    def injections(self) -> Mapping[Instruction, Injection]:
        """What the hook gives."""
        if not self.project.source.config.inject:
            return {}
        return self._injectable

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
        placement = self._without_hook(document, agent)
        if placement.arrives != "pointer" or document.is_record:
            return placement
        instruction = self.project.live[document.id]
        injection = self.injections.get(instruction.carrier or instruction)
        if injection and _needs_hook(injection, agent):
            return Placement("on-read", "hook", paths.injected_text(injection.instruction.id))
        return placement

    @cached_property
    def _injectable(self) -> Mapping[Instruction, Injection]:
        agents = [agent for agent in self.project.source.agents if agent.hooks]
        found = {}
        for instruction in self.project.sections:
            if instruction.scope and not instruction.scope.is_everywhere:
                injection = self._injection(instruction, agents)
                if injection.agents:
                    found[instruction] = injection
        return found

    def _injection(self, instruction: Instruction, agents: Sequence[Agent]) -> Injection:
        files = self._holding.get(instruction, ())
        if instruction.document.is_record:
            files = self._listing.get(instruction, ())
        loadings = {}
        for agent in agents:
            if instruction.is_for(agent.name):
                holders = [file.outline for file in files if self._reaches(agent, file, instruction)]
                loading = own_loading(agent, holders)
                if loading is not None:
                    loadings[agent.name] = loading
        return Injection(instruction, loadings, [file.outline.path for file in files])

    def _without_hook(self, document: Document, agent: Agent) -> Placement:
        instruction = self.project.live.get(document.id)
        if instruction is None:
            return Placement("never", "not-live")
        for prompt in self.prompts.get(instruction, ()):
            if agent.name in prompt.readers:
                why: Why = "subagent" if document.type == "subagent" else "command"
                return Placement("on-request", why, prompt.path)
        instruction = instruction.carrier or instruction
        found = self._as_skill(instruction, agent) or self._as_text(instruction, agent)
        if found:
            return found
        for file in self._pointing_at.get(instruction, ()):
            if self._reaches(agent, file, instruction):
                return self._as_pointer(instruction, agent, file)
        if not instruction.is_for(agent.name):
            return Placement("never", "other-agents")
        return Placement("never", "no-place")

    def _reaches(self, agent: Agent, file: PlannedFile, instruction: Instruction) -> bool:
        if file.outline.is_root:
            copies = (each for each in self._copies if _may_read(agent, each))
            return not any(copy.outline.leaves_out(instruction) for copy in copies)
        return _may_read(agent, file)

    @cached_property
    def _copies(self) -> list[PlannedFile]:
        return [file for file in self.files.values() if file.copy_of]

    def _as_skill(self, instruction: Instruction, agent: Agent) -> Placement | None:
        if not instruction.document.skill:
            return None
        for top in agent.reader.skill_folders:
            folder = f"{self.project.source.tree.resolve(top) or top}/{paths.name_in_id(instruction.id)}"
            if self.skills.get(folder) is instruction:
                return Placement("on-request", "skill", f"{folder}/{paths.SKILL_MD}")
        return None

    def _as_text(self, instruction: Instruction, agent: Agent) -> Placement | None:
        files = [
            file for file in self._holding.get(instruction, ()) if self._reaches(agent, file, instruction)
        ]
        if not files:
            return None
        outline = files[-1].outline  # An agent's own files come after the shared ones.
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

    def _as_pointer(self, instruction: Instruction, agent: Agent, file: PlannedFile) -> Placement:
        path = file.outline.path
        if instruction.document.is_record:
            return Placement("pointer", "record", path)
        if not instruction.scope:
            return Placement("pointer", "situation", path)
        for each in self._pointing_at[instruction]:
            limit = self.moves.get(StepDown(each.outline, instruction))
            if limit and _may_read(agent, each):
                return Placement("pointer", "stepped-down", each.outline.path, limit)
        return Placement("pointer", "scope-not-loaded", path)

    @cached_property
    def _holding(self) -> Mapping[object, Sequence[PlannedFile]]:
        return self._files_by(lambda file: file.bodies)

    @cached_property
    def _listing(self) -> Mapping[object, Sequence[PlannedFile]]:
        """For each subject of a pointer, the files that have its line itself, not folded into an index."""
        return self._files_by(lambda file: (each.subject for each in file.pointers))

    @cached_property
    def _pointing_at(self) -> Mapping[object, Sequence[PlannedFile]]:
        return self._files_by(
            lambda file: (each.subject for each in chain(file.pointers, *file.folded.values()))
        )

    def _files_by(
        self, subjects_in: Callable[[PlannedFile], Iterable[object]]
    ) -> dict[object, list[PlannedFile]]:
        found: dict[object, list[PlannedFile]] = {}
        for file in self.files.values():
            for subject in subjects_in(file):
                found.setdefault(subject, []).append(file)
        return found


def _needs_hook(injection: Injection, agent: Agent) -> bool:
    """Whether an agent that starts at the root never loads the text by itself."""
    return agent.name in injection.agents and not injection.agents[agent.name].on


def _may_read(agent: Agent, file: PlannedFile) -> bool:
    owner = file.outline.agent
    return owner is None or owner.name == agent.name or owner.name in agent.reader.reads_rules_of
