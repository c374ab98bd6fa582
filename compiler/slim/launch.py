"""What each agent loads at launch, by its reader model, and the limits on that in config.yaml."""

from collections.abc import Mapping
from functools import cached_property

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.config import REMOVED, Values
from instructc.compiler.plan.files import StepDown
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.survey import survey
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS

LAUNCH_LINES = "launch_lines"
_UNLIMITED = 1_000_000_000


class Launch:
    """A build in memory, and the text at launch after it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.surveyed = survey(tree)

    @property
    def source(self) -> Source:
        return self.surveyed.compiled.readable_project().source

    @property
    def has_stepped_down(self) -> bool:
        plan = self.surveyed.compiled.plan
        return plan is not None and any(isinstance(move, StepDown) for move in plan.moves)

    @cached_property
    def built(self) -> Deliveries:
        return Deliveries(Overlay(self.tree, self.surveyed.writes), self.surveyed.compiled)

    @cached_property
    def lines(self) -> dict[str, int]:
        """By agent. They are counted as for `launch_lines`, with comments and front matter."""
        return {agent.name: self.built.lines_at_launch(agent, uncut=True) for agent in self.source.agents}

    @cached_property
    def budgets(self) -> list[Budget]:
        """The limits on the size of the text at launch. Room that is reserved counts as used."""
        compiled = self.surveyed.compiled
        own_files: dict[str, Content] = {path: each.text for path, each in self.source.imports.files.items()}
        own_files |= {path: output.content for path, output in compiled.outputs.items()}
        ours = Overlay(None, own_files)
        budgets = []
        for agent in self.source.agents:
            own = {each.key: each.used for each in agent.reader.launch_budgets(ours, "")}
            for budget in agent.reader.launch_budgets(self.built.tree, ""):
                if budget.unit in ("lines", "bytes"):
                    budgets.append(
                        budget._replace(used=max(budget.used, own.get(budget.key, 0) + budget.reserved))
                    )
        return budgets


def lifted(source: Source) -> Values:
    """Limits under which all text stays where the source puts it."""
    budgets = (
        (agent, each) for agent in source.agents for each in agent.reader.launch_budgets(source.tree, "")
    )
    return {
        ("limits", agent.name, each.key): _UNLIMITED for agent, each in budgets if each.key in agent.limits
    }


def tightened(source: Source, lines: Mapping[str, int]) -> Values:
    """For each raised `launch_lines` that can come down, the least that holds an agent's lines."""
    limits: Values = {}
    for name, used in lines.items():
        written = source.config.limits.get(name, {}).get(LAUNCH_LINES, 0)
        default = AGENTS[name].limits.get(LAUNCH_LINES, _UNLIMITED)
        if used <= default < written:
            limits["limits", name, LAUNCH_LINES] = REMOVED
        elif default < rounded_up(used) < written:
            limits["limits", name, LAUNCH_LINES] = rounded_up(used)
    return limits
