"""`guard --diff` and `guard --all`: the rules' `enforce`, outside any agent."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from instructc.compiler.hook.changes import Changes
from instructc.compiler.hook.checks import Checker, Finding
from instructc.compiler.hook.rules import CompiledRule
from instructc.compiler.pipeline import Compiled, load_project
from instructc.compiler.render.enforcement import Enforced, enforced, rule_fields
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.survey import survey
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.registry import is_output_path, is_prompt_path, is_settings_path

_RUN_SECONDS = 600


def has_checks(compiled: Compiled) -> bool:
    return any(rule.checked for rule in enforced(compiled.readable_project(), []))


def violations(
    tree: Checkout, compiled: Compiled, fork: str, *, only_checks: bool, only_tracked: bool
) -> Iterator[Diagnostic]:
    """In what differs from the commit `fork`, or without one, in every file. Raises InputError."""
    changed = tree.git.changed_since(fork) if tree.git.is_repository else list(tree.walk())
    rules = list(enforced(compiled.readable_project(), []))
    rules = [*_lifted_rules(tree, compiled, fork, changed, rules), *rules]
    if only_tracked:
        changed = sorted(set(changed) - set(tree.git.untracked()))
    if fork and not only_checks:
        yield from _denied_edits(tree, compiled, fork, changed, rules)
    root, index = str(tree.git.root), FileIndex(changed)
    checker = Checker(root, Changes(root, fork).file)
    for rule in rules if not compiled.errors else ():
        files = sorted(set(index.matching(rule.checked)))
        if files:
            checks = CompiledRule(rule.instruction.id, rule_fields(rule))
            yield from map(_as_error, checker.denied_text(checks, files))
            yield from map(_as_error, checker.failed_run(checks, files, "", time.monotonic() + _RUN_SECONDS))


def _as_error(finding: Finding) -> Diagnostic:
    fix = " ".join(finding.rule.reason.split())
    if finding.could_not_run:
        fix = f"Mend the check, or leave the file out of the rule's scope with a `!` pattern. {fix}"
    return error(finding.code, Location(finding.path, finding.line or 1), finding.message, fix)


def _lifted_rules(
    tree: Checkout, compiled: Compiled, fork: str, changed: list[str], now: list[Enforced]
) -> list[Enforced]:
    """A branch cannot lift a rule for itself. Only a `run` goes with the branch, as its script does."""
    has_rules_elsewhere = compiled.readable_project().source.config.in_place
    if not fork or not (has_rules_elsewhere or any(paths.within(path, paths.SOURCE) for path in changed)):
        return []
    current = set(map(_denials, now))  # Under any id, as a rule may be renamed.
    with ExitStack() as processes:
        try:
            earlier = load_project(
                RevisionTree(tree.git, fork, processes), [], compiled.readable_project().source
            )
        except InputError:  # It had no source tree.
            return []
        rules = [rule._replace(run="", is_lifted=True) for rule in enforced(earlier, [])]
    return [rule for rule in rules if _denials(rule) not in current]


def _denials(rule: Enforced) -> object:
    return rule.edits, rule.checked, tuple(rule.patterns)


def _denied_edits(
    tree: Checkout, compiled: Compiled, fork: str, changed: list[str], rules: list[Enforced]
) -> Iterator[Diagnostic]:
    # Git names a submodule, and not the files in it.
    index = FileIndex(f"{path}/*" if tree.kind(path) == "folder" else path for path in changed)
    denied = {
        path.removesuffix("/*"): rule for rule in reversed(rules) for path in index.matching(rule.edits)
    }
    current = _current_outputs(tree, compiled) if denied.keys() & {paths.LOCK, *compiled.outputs} else set()
    for path, rule in sorted(denied.items()):
        if not (
            path in current or paths.within(path, paths.GENERATED) or _is_removed_output(tree, path, fork)
        ):
            message = f"{rule.instruction.id} does not allow edits of {path}"
            yield error("denied-edit", Location(path), message, " ".join(rule.reason.split()))


def _current_outputs(tree: Tree, compiled: Compiled) -> set[str]:
    """The files that are as a build writes them. A settings file is the user's too."""
    drifted = {change.path for change in survey(tree, compiled).changes}
    return {paths.LOCK, *(path for path in compiled.outputs.keys() - drifted if not is_settings_path(path))}


def _is_removed_output(tree: Checkout, path: str, fork: str) -> bool:
    if tree.kind(path) or not (is_output_path(path) or is_prompt_path(path)):
        return False
    return path in read_lock(Overlay(None, {paths.LOCK: tree.git.text_at(fork, paths.LOCK)})).records
