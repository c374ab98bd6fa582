"""What `init` puts into config.yaml."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.source.config import load_config
from instructc.compiler.source.finding import Found
from instructc.compiler.verify import budgets
from instructc.schemas.config import VERSION, Config, SourceFolder
from instructc.schemas.diagnostic import Location
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.yaml_text import read_yaml, with_typed_scalars
from instructc.targets.agent import Agent
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS, ENTRIES, configured

_ADVISORY = ("launch_lines", "rule_lines")
_UNLIMITED = 1_000_000
_ROOM_FOR_POINTERS = 10
"""In lines at launch. However many rules get a scope later, their pointers fold into this."""
Limits = dict[str, dict[str, int]]


@dataclass
class Settings:
    agents: Sequence[str]
    sources: Sequence[SourceFolder]
    entry: str
    """A value of `--entry`; empty for the default."""
    skip: Sequence[str]
    title: str = ""
    in_place: Sequence[str] = ()
    limits: Limits = field(default_factory=dict)
    flags: Sequence[str] = ()
    """Further lines, for the default entry."""

    def text(self) -> str:
        """A new config.yaml."""
        lines = [f"version: {VERSION}"]
        if self.title:
            lines.append(f"title: {json.dumps(self.title, ensure_ascii=False)}")
        lines.append(f"agents: [{', '.join(self.agents)}]")
        lines += self._entry_lines()
        if self.sources:
            lines += ["sources:", *map(_source_line, self.sources)]
        for key, patterns in (("in_place", self.in_place), ("skip", self.skip)):
            if patterns:
                lines += [f"{key}:", *(f"  - {_scalar(pattern)}" for pattern in patterns)]
        if self.limits:
            lines += ["limits:", *self._limit_lines()]
        return "\n".join(lines) + "\n"

    def _entry_lines(self) -> list[str]:
        if self.entry:
            return [entries.styles.setting_for(self.entry) for entries in ENTRIES if entries.styles]
        return list(self.flags)

    def _limit_lines(self) -> Iterator[str]:
        for agent, limits in self.limits.items():
            yield f"  {agent}:"
            for key, value in limits.items():
                advised = AGENTS[agent].limits[key]
                yield f"    {key}: {value} # the size at `init`; {advised} is advised"

    def edits(self, tree: Tree) -> dict[str, Content]:
        """A config that is there only gains patterns, an entry and higher limits. Raises InputError."""
        if not tree.kind(paths.CONFIG):
            return {paths.CONFIG: self.text()}
        config, _ = load_config(tree, [])
        patterns = list(dict.fromkeys([*config.in_place, *self.in_place]))
        raised = [
            (agent, key, value)
            for agent, limits in self.limits.items()
            for key, value in limits.items()
            if value > config.limits.get(agent, {}).get(key, 0)
        ]

        def change(keys: Any) -> None:
            if patterns != list(config.in_place):
                editing.setting({"in_place": patterns})(keys)
            for line in self._entry_lines():
                for outer, inner in with_typed_scalars(read_yaml(line, Location(paths.CONFIG)).value).items():
                    editing.setting(inner)(editing.mapping_at(keys, outer))
            for agent, key, value in raised:
                editing.setting({key: value})(editing.mapping_at(editing.mapping_at(keys, "limits"), agent))

        if patterns == list(config.in_place) and not (raised or self._entry_lines()):
            return {}
        return {paths.CONFIG: editing.edited_config(tree, change)}


def no_advisory_limits(agents: Iterable[str]) -> Limits:
    lifted = {
        name: dict.fromkeys(sorted(AGENTS[name].limits.keys() & _ADVISORY), _UNLIMITED) for name in agents
    }
    return {name: limits for name, limits in lifted.items() if limits}


def limits_for(measured: Iterable[Budget]) -> Limits:
    """The least round advisory limits that hold, where the default does not."""
    limits: Limits = {}
    for budget in budgets.fullest(each for each in measured if each.key in _ADVISORY):
        needed = budget.used + (_ROOM_FOR_POINTERS if budget.key == "launch_lines" else 0)
        if needed > AGENTS[budget.agent].limits[budget.key]:
            limits.setdefault(budget.agent, {})[budget.key] = rounded_up(needed)
    return limits


def patterns_for(files: Iterable[Found], *, by_name: bool) -> list[str]:
    """For `in_place`. `by_name` takes in the files of the same kinds that people add later."""
    if not by_name:
        return [f"/{globs.escape(found.path)}" for found in files]
    patterns = {paths.AGENTS_MD}
    for found in files:
        inner = paths.relative(found.path, found.folder)
        if found.kind == "rule":
            inner = "/".join(inner.split("/")[: -found.name.count("/") - 1]) + "/"
        is_anchored = "/" in inner.rstrip("/") and found.folder
        patterns.add(globs.escape(paths.child(found.folder, inner) if is_anchored else inner))
    return sorted(patterns, key=lambda pattern: (pattern != paths.AGENTS_MD, pattern))


def _source_line(source: SourceFolder) -> str:
    listed = "" if source.listed else ", listed: false"
    return f"  - {{path: {_scalar(source.path)}, type: {source.type}{listed}}}"


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w/][\w./-]*|\.[a-z]{2,}[\w.-]*/[\w./-]*", text):
        return text
    return json.dumps(text, ensure_ascii=False)


def links_for_subfolders(agents: Sequence[Agent]) -> list[str]:
    """The lines of config.yaml that give the root text to an agent started in a subfolder, by a link."""
    if sys.platform == "win32":  # It may not allow a link.
        return []
    config = Config(agents=tuple(agent.name for agent in agents))
    linkable = (
        configured(agent.name, config).entries for agent in agents if agent.entries and agent.entries.styles
    )
    return [each.styles.for_subfolders for each in linkable if each and each.styles and not each.private_file]
