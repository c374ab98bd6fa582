"""What `init` puts into the project's own files: config.yaml, the Makefile and .gitignore."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from instructc.compiler.edit.config import Values, config_with
from instructc.compiler.plan.overflow import rounded_up
from instructc.compiler.source.finding import Found
from instructc.compiler.verify import budgets
from instructc.compiler.workspace.git import unignoring
from instructc.schemas.config import VERSION, Config
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree, is_personal
from instructc.schemas.syntax.editing import appended
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import with_typed_scalars
from instructc.targets.budget import Budget
from instructc.targets.registry import AGENTS, ENTRIES, configured

_ADVISORY = ("launch_lines", "rule_lines")
_UNLIMITED = 1_000_000
_ROOM_FOR_POINTERS = 10
"""In lines at launch. However many rules get a scope later, their pointers fold into this."""
_TARGETS = {"instructions": "instructc build", "instructions-check": "instructc check"}
_RECIPE = "the recipe `instructions:` with the indented line `instructc build`"
_TASK_RUNNERS = {
    "package.json": '`"instructions": "instructc build"` to its scripts',
    "justfile": _RECIPE,
    ".justfile": _RECIPE,
}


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


def no_advisory_limits(agents: Iterable[str]) -> Values:
    limits = ((name, key) for name in agents for key in _ADVISORY if key in AGENTS[name].limits)
    return {("limits", name, key): _UNLIMITED for name, key in limits}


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


def makefile(tree: Tree, faults: list[Diagnostic], *, may_create: bool) -> dict[str, Content]:
    """The Makefile with the targets that it lacks; nothing if there are none to add."""
    path = next((name for name in ("GNUmakefile", "makefile") if tree.kind(name)), "Makefile")
    if not (may_create or tree.kind(path)):
        return {}
    text = tree.read_leniently(path)
    is_editable = tree.kind(path) in (None, "file")
    recipe_start = " ; " if ".RECIPEPREFIX" in text else "\n\t"
    rules = {}
    for target, command in _TARGETS.items():
        has_target = re.search(rf"(?m)^([\w./-]+ +)*{target}( [\w./ -]*)?:(?!=)", text)
        if is_editable and not has_target:
            rules[target] = f"\n{target}:{recipe_start}{command}\n"
        elif command not in text:
            message = f"{path} is a link or has its own `{target}`, so that target is not added"
            faults.append(warning("skipped-file", Location(path), message, f"Call `{command}` from it."))
    if not rules:
        return {}
    return {path: appended(tree, path, f".PHONY: {' '.join(rules)}\n{''.join(rules.values())}")}


def exceptions(
    tree: Tree, files: list[str], personal: Iterable[str], faults: list[Diagnostic]
) -> dict[str, Content]:
    """Each .gitignore that would hide some of these files, with exceptions for them."""
    added = unignoring.exceptions(tree, files, personal)
    view = Overlay(tree, unignoring.with_lines(tree, added))
    for file in filter(view.is_ignored, files):  # Such as a skill's `notes.local.md.example`.
        gitignore = view.ignoring_file(file, False)
        if gitignore in added and not is_personal(file):
            added[gitignore].append(f"!/{globs.escape(paths.relative(file, paths.parent(gitignore)))}")
    for path, lines in added.items():
        shown = listing((line[1:] for line in lines if line[0] == "!" and not line.endswith("*")), 6)
        faults.append(info("unignored-output", Location(path), f"{path} has new exceptions, for {shown}"))
    return unignoring.with_lines(tree, added)


def task_runner_hints(tree: Tree) -> Iterator[Diagnostic]:
    """The line to add to each task runner that the repository uses. Their files are left alone."""
    for name in tree.entries(""):
        addition = _TASK_RUNNERS.get(name.lower())
        text = tree.read_leniently(name) if addition else ""
        is_in_use = text and (name != "package.json" or '"scripts"' in text)
        if is_in_use and "instructc" not in text:
            fix = "`init --no-makefile` leaves the Makefile alone."
            yield info("task-runner", Location(name), f"to build from {name} too, add {addition}", fix)
