"""`diff`: what each agent gets now, against what it got at a git revision."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.delivery.document_changes import Delivery, changed_deliveries
from instructc.compiler.delivery.pairing import Pair, pair_documents
from instructc.compiler.delivery.setup_changes import changed_servers
from instructc.compiler.delivery.side import Side
from instructc.compiler.delivery.text_changes import TextChange, Texts
from instructc.compiler.pipeline import compile_source
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.git.client import Git, GitError
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error
from instructc.schemas.outcome import Outcome
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.budget import Budget


class UnknownRevisionError(Exception):
    """The base names no commit of this clone."""


class Rename(NamedTuple):
    before: str
    after: str


class BudgetChange(NamedTuple):
    """The fullest use of one limit of one agent. None where that side has nothing to measure."""

    agent: str
    limit_name: str
    unit: str
    before: int | None
    after: int | None
    limit_before: int | None
    limit_after: int | None

    @property
    def has_changed(self) -> bool:
        return self.before != self.after or self.limit_before != self.limit_after


@dataclass(frozen=True)
class Comparison:
    """What differs. If the working source has errors, they are all that it holds."""

    diagnostics: Sequence[Diagnostic]
    commit: str = ""
    """Empty before the first commit."""
    base_has_source: bool = False
    deliveries: Sequence[Delivery] = ()
    renames: Sequence[Rename] = ()
    texts: Sequence[TextChange] = ()
    budgets: Sequence[BudgetChange] = ()

    @property
    def losses(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if delivery.is_loss]


def diff(workspace: Workspace, base: str) -> Comparison:
    """Raises UnknownRevisionError, and InputError if git fails or the base does not compile."""
    git = Git(Path(workspace.root))
    commit = _commit_of(git, base)
    with transaction(workspace, read_only=True) as recovery, ExitStack() as processes:
        tree = Checkout(workspace)
        compiled = compile_source(tree)
        diagnostics = recovery.added_to(Outcome(compiled.errors)).diagnostics
        if compiled.errors:
            return Comparison(diagnostics)
        base_tree: Tree = Overlay()
        if commit:
            base_tree = RevisionTree(git, commit, processes)
        comparison = compare(_base_side(base_tree, base), Side(tree, compiled))
        _require_whole(base_tree)
    return replace(comparison, diagnostics=diagnostics, commit=commit)


def compare(before: Side, after: Side) -> Comparison:
    pairs = pair_documents(before.documents, after.documents)
    texts = Texts(before, after, pairs)
    return Comparison(
        [],
        base_has_source=before.project is not None,
        deliveries=[*changed_deliveries(before, after, pairs, texts), *changed_servers(before, after)],
        renames=_renames(pairs),
        texts=texts.changes(),
        budgets=_budget_changes(before, after),
    )


def _commit_of(git: Git, base: str) -> str:
    """The commit that `base` names. Empty for HEAD before the first commit."""
    if not git.is_repository:
        raise GitError(
            "this is no git repository, so there is no revision to compare with", "Run `git init`."
        )
    commit = git.commit_of(base)
    if commit or (base == "HEAD" and git.is_unborn()):
        return commit
    if git.is_shallow():
        raise UnknownRevisionError(f"this shallow clone lacks `{base}`. Run `git fetch --unshallow`.")
    raise UnknownRevisionError(f"git knows no commit `{base}`. Correct the name, or fetch it.")


def _base_side(tree: Tree, base: str) -> Side:
    if tree.kind(paths.SOURCE) is None:
        return Side(tree, None)
    compiled = compile_source(tree)
    _require_whole(tree)
    if compiled.errors:
        first = compiled.errors[0]
        message = f"the source at `{base}` does not compile: {first.path}:{first.line}: {first.message}"
        fix = "Compare with a revision at which `instructc build` succeeds."
        raise InputError(error("invalid-base", Location(paths.SOURCE), message, fix))
    return Side(tree, compiled)


def _require_whole(tree: Tree) -> None:
    """Some readers take a file that cannot be read for an empty one, which here would be a wrong answer."""
    gaps = tree.gaps()
    if gaps:
        raise InputError(gaps[0])


def _renames(pairs: Sequence[Pair]) -> list[Rename]:
    return [Rename(old.id, new.id) for old, new, _ in pairs if old and new and old.id != new.id]


def _budget_changes(before: Side, after: Side) -> list[BudgetChange]:
    # A base without a source tree is measured as the present agents read its hand-written files.
    old = _by_limit(before.budgets(list((before.agents or after.agents).values())))
    new = _by_limit(after.budgets(list(after.agents.values())))
    changes = []
    for key, budget in (new | old).items():
        change = BudgetChange(budget.agent, budget.key, budget.unit, None, None, None, None)
        if key in old:
            change = change._replace(before=old[key].used, limit_before=old[key].limit)
        if key in new:
            change = change._replace(after=new[key].used, limit_after=new[key].limit)
        changes.append(change)
    return changes


def _by_limit(budgets: Sequence[Budget]) -> dict[tuple[str, str], Budget]:
    return {(budget.agent, budget.key): budget for budget in budgets}
