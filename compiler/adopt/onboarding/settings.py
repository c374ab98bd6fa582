"""What `init` puts into config.yaml."""

import sys
from collections.abc import Iterable, Sequence

from instructc.compiler.edit.config import Values, config_with
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.source.finding import Found
from instructc.compiler.verify import budgets
from instructc.schemas.config import VERSION, Config, SourceFolder
from instructc.schemas.diagnostic import Location
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax.yaml_text import read_yaml, with_typed_scalars
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS, ENTRIES, configured

_ADVISORY = ("launch_lines", "rule_lines")
_UNLIMITED = 1_000_000
_ROOM_FOR_POINTERS = 10
"""In lines at launch. However many rules get a scope later, their pointers fold into this."""


def new_config(tree: Tree, agents: Sequence[str], skip: Sequence[str] = ()) -> dict[str, Content]:
    """The start of a config.yaml, unless there is one."""
    values: Values = {("version",): VERSION, ("agents",): agents, ("skip",): skip}
    if tree.kind(paths.CONFIG):
        return {}
    return config_with(tree, {keys: value for keys, value in values.items() if value})


def for_entry(entry: str, agents: Sequence[str], *, moves_root: bool) -> Values:
    """For a value of `--entry`. Without one, a link gives the root text to a start in a subfolder."""
    lines = []
    if entry:
        lines = [entries.styles[entry] for entries in ENTRIES if entries.styles]
    elif moves_root and sys.platform != "win32":  # Windows may not allow a link.
        linkable = (configured(name, Config(agents=tuple(agents))).entries for name in agents)
        lines = [
            each.styles["subfolders"] for each in linkable if each and each.styles and not each.private_file
        ]
    keys = with_typed_scalars(read_yaml("\n".join(lines), Location(paths.CONFIG)).value) or {}
    return {(agent, key): value for agent, own in keys.items() for key, value in own.items()}


def for_sources(sources: Iterable[SourceFolder]) -> list[dict[str, object]]:
    return [
        {"path": each.path, "type": each.type, **({} if each.listed else {"listed": False})}
        for each in sources
    ]


def no_advisory_limits(agents: Iterable[str]) -> Values:
    return {
        ("limits", name, key): _UNLIMITED
        for name in agents
        for key in _ADVISORY
        if key in AGENTS[name].limits
    }


def limits_for(measured: Iterable[Budget]) -> Values:
    """The least round advisory limits that hold, where the default does not."""
    limits: Values = {}
    for budget in budgets.fullest(each for each in measured if each.key in _ADVISORY):
        needed = budget.used + (_ROOM_FOR_POINTERS if budget.key == "launch_lines" else 0)
        if needed > AGENTS[budget.agent].limits[budget.key]:
            limits["limits", budget.agent, budget.key] = rounded_up(needed)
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
