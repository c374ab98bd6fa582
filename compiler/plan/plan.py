"""The plan: the files to write, and the moves that limits forced. Nothing changes it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.plan.files import Move, Outline, PlannedFile, StepDown
from instructc.compiler.plan.injection import Injection, own_loading
from instructc.compiler.plan.overflow import Overrun
from instructc.schemas.immutable import immutable
from instructc.targets.agent import Agent, ServerFile
from instructc.targets.budget import Budget

if TYPE_CHECKING:
    from instructc.compiler.plan.prompts import PlannedPrompt


class PlannedServer(NamedTuple):
    """An MCP server's entry in one file."""

    name: str
    file: ServerFile
    agents: Sequence[Agent]
    """Those that read the file."""
    entry: Mapping[str, object]


@immutable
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

    def has_at_launch(self, instruction: Instruction, agent: Agent) -> bool:
        """Whether an agent that starts at the root has the text from the start."""
        section = instruction.carrier or instruction
        files = self._read_by(agent, self._holding[section], section)
        if not files or section.document.is_record:
            return False
        last = files[-1]  # An agent's own files come after the shared ones.
        return last.loads_at_launch and (not last.folder or agent.reader.nested == "everywhere")

    def limit_on(self, instruction: Instruction, agent: Agent) -> Budget | None:
        """The limit that put a pointer in the place of the text, in a file that the agent reads."""
        section = instruction.carrier or instruction
        files = self._read_by(agent, self._stepped_down[section], section)
        return self.moves[StepDown(files[0], section)] if files else None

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

    @cached_property
    def _copies(self) -> list[Outline]:
        return [file.outline for file in self.files.values() if file.copy_of]

    @cached_property
    def _holding(self) -> Mapping[object, Sequence[Outline]]:
        """For each section, the files that have its text, or a record's line outside an index."""
        found = defaultdict[object, list[Outline]](list)
        for file in self.files.values():
            for subject in (*file.bodies, *(each.subject for each in file.pointers if each.is_of_record)):
                found[subject].append(file.outline)
        return found

    @cached_property
    def _stepped_down(self) -> Mapping[object, Sequence[Outline]]:
        """For each section, the files that its text has left."""
        found = defaultdict[object, list[Outline]](list)
        for outline, subject in self.moves:
            found[subject].append(outline)
        return found


def _needs_hook(injection: Injection, agent: Agent) -> bool:
    """Whether an agent that starts at the root never loads the text by itself."""
    return agent.name in injection.agents and not injection.agents[agent.name].on


def _may_read(agent: Agent, file: Outline) -> bool:
    owner = file.agent
    return owner is None or owner.name == agent.name or owner.name in agent.reader.reads_rules_of
