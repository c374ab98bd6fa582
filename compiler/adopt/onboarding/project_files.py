"""What `init` adds to the files that a project already has."""

import re
from collections.abc import Iterable, Iterator

from instructc.compiler.workspace.git import unignoring
from instructc.schemas.diagnostic import Diagnostic, Location, info, listing, warning
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Tree, is_personal
from instructc.schemas.syntax.editing import appended

_TARGETS = {"instructions": "instructc build", "instructions-check": "instructc check"}
_RECIPE = "the recipe `instructions:` with the indented line `instructc build`"
_TASK_RUNNERS = {
    "package.json": '`"instructions": "instructc build"` to its scripts',
    "justfile": _RECIPE,
    ".justfile": _RECIPE,
}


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
