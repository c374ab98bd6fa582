"""`guard --diff`: the denied paths that a branch has changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.disk.git import git
from instructc.compiler.enforcement import enforced
from instructc.compiler.plan.layout import Layout
from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.globs import Glob
from instructc.schemas.scope import Clause, Scope


class _Rule(NamedTuple):
    id: str
    edits: Scope
    reason: str


def fork_point(root: Path, base: str) -> str:
    """The commit at which the branch left `base`; empty if git knows none."""
    return "".join(git(root, "merge-base", "--end-of-options", base, "HEAD") or ()).strip()


def denied(root: Path, layout: Layout, fork: str) -> Iterator[Diagnostic]:
    """Also for what is not yet committed."""
    edited = git(root, "diff", "-z", "--name-only", "--no-renames", "--relative", fork, "--") or []
    added = git(root, "ls-files", "-z", "--others", "--exclude-standard") or []
    rules = [_Rule(each.instruction.id, each.edits, each.reason) for each in enforced(layout, [])]
    # A branch cannot lift a rule for itself.
    rules += _rules_at(root, fork, [path for path in edited if paths.within(path, paths.GUARDS)])
    for path in sorted({*edited, *added}):
        is_ours = path == paths.LOCK or paths.within(path, paths.GENERATED)
        if not is_ours and (rule := next((each for each in rules if each.edits.matches(path)), None)):
            message = f"{rule.id} does not allow edits of {path}"
            yield error("denied-edit", Location(path), message, " ".join(rule.reason.split()))


def _rules_at(root: Path, commit: str, files: list[str]) -> Iterator[_Rule]:
    for path in files:
        with suppress(ValueError, KeyError, TypeError):
            rule = json.loads("".join(git(root, "cat-file", "blob", f"{commit}:./{path}") or ()))
            deny, allow = (tuple(Glob(str(text)) for text in rule[k]) for k in ("deny_edit", "allow_edit"))
            id = paths.relative(path, paths.GUARDS).removesuffix(".json")
            yield _Rule(id, Scope((Clause(deny, allow),)), str(rule["reason"]))
