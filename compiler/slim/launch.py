"""What each agent loads at launch, by its reader model, and the limits on that in config.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.plan.files import StepDown
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.survey import Survey, survey
from instructc.schemas.diagnostic import Location
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.text import split_lines
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS

LAUNCH_LINES = "launch_lines"
_OUR_COMMENT = re.compile(r"\s*#.*`(init|instructc slim|slim)`")
_UNLIMITED = 1_000_000_000

Limits = Mapping[tuple[str, str], int | None]
"""By agent and key. None stands for the default."""


@dataclass(frozen=True)
class Launch:
    """A build in memory, and the text at launch after it."""

    tree: Tree
    surveyed: Survey

    @classmethod
    def of(cls, tree: Tree) -> "Launch":
        return cls(tree, survey(tree))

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

    @property
    def room_for_skills(self) -> int:
        """The characters that are left in the shortest list of skills."""
        listings = (each for each in self.surveyed.budgets if each.key == "skill_characters")
        limits = (agent.limits.get("skill_characters", _UNLIMITED) for agent in self.source.agents)
        return min([*(each.limit - each.used for each in listings), *limits], default=_UNLIMITED)


def lifted(source: Source) -> Limits:
    """Limits under which all text stays where the source puts it."""
    limits = {}
    for agent in source.agents:
        for budget in agent.reader.launch_budgets(source.tree, ""):
            if budget.unit in ("lines", "bytes") and budget.key in agent.limits:
                limits[agent.name, budget.key] = _UNLIMITED
    return limits


def tightened(source: Source, lines: Mapping[str, int]) -> Limits:
    """For each raised `launch_lines` that can come down, the least that holds an agent's lines."""
    limits: dict[tuple[str, str], int | None] = {}
    for agent in source.agents:
        written = source.config.limits.get(agent.name, {}).get(LAUNCH_LINES, 0)
        default = AGENTS[agent.name].limits.get(LAUNCH_LINES, _UNLIMITED)
        if written <= default:
            continue
        if lines[agent.name] <= default:
            limits[agent.name, LAUNCH_LINES] = None
        elif rounded_up(lines[agent.name]) < written:
            limits[agent.name, LAUNCH_LINES] = rounded_up(lines[agent.name])
    return limits


def config_with(tree: Tree, limits: Limits) -> dict[str, Content]:
    """The edit of config.yaml that sets these limits, if there are any. Raises InputError."""
    if not limits:
        return {}

    def change(data: Any) -> None:
        for (agent, key), value in limits.items():
            _set(data, ["limits", agent, key], value)

    old = tree.read_source(paths.CONFIG) if tree.file(paths.CONFIG) else ""
    text = editing.edit_yaml(old, change, Location(paths.CONFIG))
    # What `init` noted beside a limit goes with it. The editor keeps each such comment as a line of its own.
    orphans = set(split_lines(text)) - set(split_lines(old))
    text = "".join(line for line in split_lines(text) if line not in orphans or not _OUR_COMMENT.match(line))
    return {paths.CONFIG: editing.as_saved(tree, paths.CONFIG, text)}


def _set(data: Any, keys: list[str], value: int | None) -> None:
    """Sets a nested key. None removes it, and the mappings that are then empty."""
    key = editing.key_in(data, keys[0])
    if len(keys) == 1:
        data[key] = value
    else:
        data[key] = data.get(key) or {}
        _set(data[key], keys[1:], value)
    if not data[key]:
        del data[key]
