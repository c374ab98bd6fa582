"""`guard --diff`: the denied paths that a branch has changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.disk.git import git, text_at
from instructc.compiler.disk.lock import read_lock
from instructc.compiler.disk.survey import survey
from instructc.compiler.enforcement import enforced
from instructc.compiler.pipeline import Compiled
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.globs import Glob
from instructc.schemas.scope import Clause, Scope
from instructc.schemas.tree import Overlay, Tree
from instructc.targets import SETTINGS_FILES, is_output_path


class _Rule(NamedTuple):
    id: str
    edits: Scope
    reason: str


def fork_point(root: Path, base: str) -> str:
    """The commit at which the branch left `base`; empty if git knows none."""
    return "".join(git(root, "merge-base", "--end-of-options", base, "HEAD") or ()).strip()


def denied(root: Path, compiled: Compiled, fork: str) -> Iterator[Diagnostic]:
    """Also for what is not yet committed."""
    layout = compiled.readable_layout()
    edited = git(root, "diff", "-z", "--name-only", "--no-renames", "--relative", fork, "--") or []
    added = git(root, "ls-files", "-z", "--others", "--exclude-standard") or []
    rules = [_Rule(each.instruction.id, each.edits, each.reason) for each in enforced(layout, [])]
    # A branch cannot lift a rule for itself.
    rules += _rules_at(root, fork, [path for path in edited if paths.within(path, paths.GUARDS)])
    ours = _rebuilt(root, layout.source.tree, compiled, fork)
    for path in sorted({*edited, *added} - ours):
        rule = next((each for each in rules if each.edits.matches(path)), None)
        if rule and not paths.within(path, paths.GENERATED):
            message = f"{rule.id} does not allow edits of {path}"
            yield error("denied-edit", Location(path), message, " ".join(rule.reason.split()))


def _rebuilt(root: Path, tree: Tree, compiled: Compiled, fork: str) -> set[str]:
    """What a build has written or removed. A settings file is the user's too."""
    drifted = {change.path for change in survey(tree, compiled).changes}
    before = read_lock(Overlay(None, {paths.LOCK: text_at(root, fork, paths.LOCK)})).records
    gone = (path for path in before if is_output_path(path) and not tree.kind(path))
    return {paths.LOCK, *gone, *compiled.outputs.keys() - drifted - set(SETTINGS_FILES)}


def _rules_at(root: Path, commit: str, files: list[str]) -> Iterator[_Rule]:
    for path in files:
        with suppress(ValueError, KeyError, TypeError):
            rule = json.loads(text_at(root, commit, path))
            deny, allow = (tuple(Glob(str(text)) for text in rule[k]) for k in ("deny_edit", "allow_edit"))
            id = paths.relative(path, paths.GUARDS).removesuffix(".json")
            yield _Rule(id, Scope((Clause(deny, allow),)), str(rule["reason"]))
