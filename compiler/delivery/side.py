"""One side of a comparison: a compiled source tree, and what each agent gets of it."""

from collections.abc import Sequence
from typing import NamedTuple

from instructc.compiler.pipeline import Compiled
from instructc.compiler.plan.plan import Placement, PlannedServer
from instructc.compiler.verify import budgets
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.schemas.document import Document
from instructc.schemas.output import SettingsPatch
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.registry import SETTINGS_FILES


class Coverage(NamedTuple):
    """How a document comes to one agent, and for which files."""

    placement: Placement
    scope: Scope

    @property
    def arrives(self) -> str:
        return self.placement.arrives


_NO_COVERAGE = Coverage(Placement("never", "no-place"), NOWHERE)


class Side:
    """`compiled` is None for a repository without a source tree."""

    def __init__(self, tree: Tree, compiled: Compiled | None) -> None:
        self.tree = tree
        self._compiled = compiled or Compiled([])
        self.project = self._compiled.project
        self.documents: Sequence[Document] = ()
        self.agents: dict[str, Agent] = {}
        if self.project:
            self.documents = self.project.source.documents
            self.agents = {agent.name: agent for agent in self.project.source.agents}

    def coverage(self, document: Document | None, agent: str) -> Coverage:
        plan = self._compiled.plan
        if document is None or plan is None or agent not in self.agents:
            return _NO_COVERAGE
        placement = plan.placement(document, self.agents[agent])
        if placement.arrives == "never":
            return Coverage(placement, NOWHERE)
        return Coverage(placement, plan.project.live[document.id].scope)

    def servers_of(self, agent: str) -> dict[str, PlannedServer]:
        plan = self._compiled.plan
        return plan.servers_of(agent) if plan else {}

    def delivers(self, document: Document | None) -> bool:
        """Whether any agent gets it."""
        return any(self.coverage(document, agent).arrives != "never" for agent in self.agents)

    def budgets(self, agents: Sequence[Agent]) -> list[Budget]:
        """The fullest use of each limit, as it would be after a build."""
        contents: dict[str, Content] = {
            path: None for path in read_lock(self.tree).records if path not in SETTINGS_FILES
        }
        for path, output in self._compiled.outputs.items():
            if not isinstance(output, SettingsPatch):
                contents[path] = output.content
        built = Overlay(self.tree, contents)
        return budgets.fullest(budgets.measure(built, agents, budgets.entry_files(built)))
