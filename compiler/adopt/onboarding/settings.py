"""The `config.yaml` that fits a repository."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from instructc.compiler.edit.changeset import Preview
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.verify import budgets
from instructc.schemas.config import VERSION
from instructc.schemas.repo.tree import Overlay
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS, ENTRIES

_ADVISORY = ("launch_lines", "rule_lines")
_UNLIMITED = 1_000_000


@dataclass
class Settings:
    """What `init` writes into config.yaml."""

    agents: Sequence[str]
    sources: Sequence[str]
    entry: str
    """A value of `--entry`; empty for the default."""
    skip: Sequence[str]
    title: str = ""
    limits: dict[str, dict[str, int]] = field(default_factory=dict)
    is_personal: bool = False

    def text(self) -> str:
        lines = [f"version: {VERSION}"]
        if self.title:
            lines.append(f"title: {json.dumps(self.title, ensure_ascii=False)}")
        lines.append(f"agents: [{', '.join(self.agents)}]")
        if self.entry:
            lines += (entries.styles.setting_for(self.entry) for entries in ENTRIES if entries.styles)
        if self.sources:
            lines += [
                "sources:",
                *(f"  - {{path: {_scalar(path)}, type: decision}}" for path in self.sources),
            ]
        if self.skip:
            lines += ["skip:", *(f"  - {_scalar(pattern)}" for pattern in self.skip)]
        if self.limits:
            lines += ["limits:", *self._limit_lines()]
        return "\n".join(lines) + "\n"

    def _limit_lines(self) -> Iterator[str]:
        for agent, limits in self.limits.items():
            yield f"  {agent}:"
            for key, value in limits.items():
                why = "room for text that other tools keep"
                if key in _ADVISORY:
                    why = f"today's size; {AGENTS[agent].limits[key]} is advised"
                    if not self.is_personal:
                        why += " (`instructc slim`)"
                yield f"    {key}: {value} # {why}"

    def lift_advisory_limits(self) -> None:
        self.limits = {}
        for name in self.agents:
            for key in AGENTS[name].limits.keys() & _ADVISORY:
                self.limits.setdefault(name, {})[key] = _UNLIMITED

    def record_sizes(self, measured: Iterable[Budget]) -> None:
        """Sets each of these advisory limits to the least round one that holds, but not below its default."""
        for budget in budgets.fullest(measured):
            if budget.key not in _ADVISORY:
                continue
            limits = self.limits.setdefault(budget.agent, {})
            limits[budget.key] = rounded_up(budget.used)
            if budget.used <= AGENTS[budget.agent].limits[budget.key]:
                del limits[budget.key]
        self._drop_unused()

    def _drop_unused(self) -> None:
        kept = {
            agent: {key: value for key, value in sorted(limits.items()) if value != _UNLIMITED}
            for agent, limits in self.limits.items()
        }
        self.limits = {agent: limits for agent, limits in kept.items() if limits}

    def reserve_room(self, preview: Preview) -> bool:
        """For text that stays in the agents' files without being ours. Returns whether more is needed."""
        compiled = preview.compiled
        tight = [budget for budget in preview.survey.budgets if _is_past_its_default(budget)]
        if not tight or compiled.project is None:
            return False
        source = compiled.project.source
        files = {path: output.content for path, output in compiled.outputs.items()}
        files |= {path: source.tree.read_leniently(path) for path in source.imports.files}
        ours = budgets.measure(Overlay(None, files), source.agents, compiled.outputs)
        own_use = {(each.agent, each.key, each.subject): each.used for each in ours}
        is_needed = False
        for budget in tight:
            key = f"reserved_{budget.unit}"
            foreign = budget.used - own_use.get((budget.agent, budget.key, budget.subject), budget.used)
            can_reserve = key in AGENTS[budget.agent].limits and budget.key != "rule_lines"
            if can_reserve and budget.reserved < foreign < 0.8 * budget.limit:
                limits = self.limits.setdefault(budget.agent, {})
                limits[key] = max(foreign, limits.get(key, 0))
                is_needed = True
        return is_needed


def _is_past_its_default(budget: Budget) -> bool:
    return budget.used > AGENTS[budget.agent].limits.get(budget.key, budget.limit)


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w/][\w./-]*", text):
        return text
    return json.dumps(text, ensure_ascii=False)
