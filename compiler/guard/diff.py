"""`guard --diff`: the denied paths that a branch has changed."""

from pathlib import Path

from instructc.compiler.disk.git import git
from instructc.compiler.enforcement import enforced
from instructc.compiler.plan.layout import Layout
from instructc.schemas.diagnostic import Diagnostic, Location, error


def changed_since(root: Path, base: str) -> list[str] | None:
    """Since the branch left `base`, with what is not yet committed. None if git does not know `base`."""
    fork = "".join(git(root, "merge-base", "--end-of-options", base, "HEAD") or ()).strip()
    changed = (
        git(root, "diff", "-z", "--name-only", "--no-renames", "--relative", fork, "--") if fork else None
    )
    untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard") or []
    return None if changed is None else sorted({*changed, *untracked})


def denied(layout: Layout, changed: list[str]) -> list[Diagnostic]:
    return [
        error(
            "denied-edit",
            Location(path),
            f"{rule.instruction.id} does not allow edits of {path}",
            " ".join(rule.reason.split()),
            rule.instruction.document.at("enforce"),
        )
        for rule in enforced(layout, [])
        for path in filter(rule.edits.matches, changed)
    ]
