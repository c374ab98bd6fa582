"""`diff`: what each agent gets now, against what it got at a git revision."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.delivery.comparison import Review, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.unbuilt import as_built
from instructc.compiler.pipeline import compile_source
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.git.client import Git, GitError, UnknownRevisionError
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree


class Diffed(NamedTuple):
    diagnostics: Sequence[Diagnostic]
    review: Review | None = None
    """None if the working source has errors."""
    commit: str = ""
    """Empty before the first commit."""


def diff(workspace: Workspace, base: str) -> Diffed:
    """Raises UnknownRevisionError, and InputError if git fails or the base does not compile."""
    git = Git(Path(workspace.root))
    commit = _commit_of(git, base)
    with transaction(workspace, read_only=True) as recovery, ExitStack() as processes:
        tree = Checkout(workspace)
        compiled = compile_source(tree)
        diagnostics = recovery.added_to(Outcome(compiled.errors)).diagnostics
        if compiled.errors:
            return Diffed(diagnostics)
        base_tree = RevisionTree(git, commit, processes) if commit else Overlay()
        review = compare(_base_side(base_tree, base), as_built(tree, compiled)).review()
        _require_whole(base_tree)
    return Diffed(diagnostics, review, commit)


def _commit_of(git: Git, base: str) -> str:
    """The commit that `base` names. Empty for HEAD before the first commit."""
    if not git.is_repository:
        message = "this is no git repository, so there is no revision to compare with"
        raise GitError(message, "Run `git init`.")
    commit = git.commit_of(base)
    if commit or (base == "HEAD" and git.is_unborn()):
        return commit
    if git.is_shallow:
        raise UnknownRevisionError(f"this shallow clone lacks `{base}`", "Run `git fetch --unshallow`.")
    raise UnknownRevisionError(f"git knows no commit `{base}`", "Correct the name, or fetch it.")


def _base_side(tree: Tree, base: str) -> Deliveries:
    if tree.kind(paths.SOURCE) is None:
        return as_built(tree, None)
    compiled = compile_source(tree)
    _require_whole(tree)
    if compiled.errors:
        first = compiled.errors[0]
        message = f"the source at `{base}` does not compile: {first.path}:{first.line}: {first.message}"
        fix = "Compare with a revision at which `instructc build` succeeds."
        raise InputError(error("invalid-base", Location(paths.SOURCE), message, fix))
    return as_built(tree, compiled)


def _require_whole(tree: Tree) -> None:
    """Some readers take a file that cannot be read for an empty one, which here would be a wrong answer."""
    if gaps := tree.gaps():
        raise InputError(gaps[0])
