"""`guard --diff`: the denied paths that a branch has changed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from instructc.compiler.pipeline import Compiled
from instructc.compiler.render.enforcement import enforced
from instructc.compiler.workspace.git.client import Git
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.survey import survey
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.scope import Clause, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.registry import SETTINGS_FILES, is_output_path, is_prompt_path


class _EditBan(NamedTuple):
    """The paths that one rule forbids to edit."""

    id: str
    edits: Scope
    reason: str


def denied(git: Git, compiled: Compiled, fork: str) -> Iterator[Diagnostic]:
    """The denied paths that differ from the commit `fork`, committed or not. Raises GitError."""
    project = compiled.readable_project()
    tree, changed = project.source.tree, git.changed_since(fork)
    rules = [_EditBan(each.instruction.id, each.edits, each.reason) for each in enforced(project, [])]
    # A branch cannot lift a rule for itself.
    rules += _rules_at(git, fork, [path for path in changed if paths.within(path, paths.GUARDS)])
    current = _current_outputs(tree, compiled)
    for path in changed:
        rule = _rule_against(tree, path, rules)
        if rule is None or path in current or paths.within(path, paths.GENERATED):
            continue
        if not _is_removed_output(git, tree, path, fork):
            message = f"{rule.id} does not allow edits of {path}"
            yield error("denied-edit", Location(path), message, " ".join(rule.reason.split()))


def _rule_against(tree: Tree, path: str, rules: list[_EditBan]) -> _EditBan | None:
    if tree.kind(path) == "folder":  # Git names a submodule, and not the files in it.
        path = f"{path}/*"
    return next((rule for rule in rules if rule.edits.matches(path)), None)


def _current_outputs(tree: Tree, compiled: Compiled) -> set[str]:
    """The files that are as a build writes them. A settings file is the user's too."""
    drifted = {change.path for change in survey(tree, compiled).changes}
    return {paths.LOCK, *compiled.outputs.keys() - drifted - set(SETTINGS_FILES)}


def _is_removed_output(git: Git, tree: Tree, path: str, fork: str) -> bool:
    if tree.kind(path) or not (is_output_path(path) or is_prompt_path(path)):
        return False
    return path in read_lock(Overlay(None, {paths.LOCK: git.text_at(fork, paths.LOCK)})).records


def _rules_at(git: Git, commit: str, files: list[str]) -> Iterator[_EditBan]:
    """The rules in these guard files, as they were at a commit. A malformed file is passed over."""
    for path in files:
        text = git.text_at(commit, path)
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            rule = json.loads(text)
            clauses = tuple(map(_clause, [rule, *rule.get("deny_again", ())]))
            id = paths.path_as_id(paths.relative(path, paths.GUARDS).removesuffix(".json"))
            yield _EditBan(id, Scope(clauses), str(rule["reason"]))


def _clause(fields: Mapping[str, list[object]]) -> Clause:
    denied = tuple(Glob(str(text)) for text in fields["deny_edit"])
    allowed = tuple(Glob(str(text)) for text in fields["allow_edit"])
    return Clause(denied, allowed)
