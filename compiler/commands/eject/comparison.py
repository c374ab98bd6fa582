"""Refuses an eject that would change what an agent gets."""

from collections.abc import Iterator, Sequence

from instructc.compiler.delivery.comparison import Comparison, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.moves import Relocation
from instructc.compiler.verify import budgets
from instructc.schemas.diagnostic import Diagnostic, Location, error, listing
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import LAUNCH, Session

_MOST_STARTS_WITH_RULES = 20
"""An agent reads all its rule files at each start, and it may have one for every folder."""


def refusals(before: Tree, after: Tree, agents: Sequence[Agent], relocation: Relocation) -> list[Diagnostic]:
    """An error for each limit that would be passed, or else for each agent that would get other text."""
    passed = list(_passed_limits(before, after, agents))
    return passed or list(_changed_deliveries(before, after, agents, relocation))


def _passed_limits(before: Tree, after: Tree, agents: Sequence[Agent]) -> Iterator[Diagnostic]:
    entries = budgets.entry_files(before)
    old, new = (budgets.measure(tree, agents, entries) for tree in (before, after))
    used = {(each.agent, each.key, each.subject): each.used for each in old}
    for each in new:
        if each.is_over and each.used > used.get((each.agent, each.key, each.subject), 0):
            yield error("over-limit", Location(each.files[-1]), each.describe(), "Shorten the text first.")


def _changed_deliveries(
    before: Tree, after: Tree, agents: Sequence[Agent], relocation: Relocation
) -> Iterator[Diagnostic]:
    moving = (relocation.origin, relocation.folder)
    comparison = compare(Deliveries(before, moving=moving), Deliveries(after, moving=moving))
    folders = sorted(set(map(paths.parent, comparison.before.entries)))
    for agent in agents:
        sessions = _sessions(agent, folders)
        path = next(filter(None, (_changed_file(comparison, agent, session) for session in sessions)), "")
        if path:
            message = f"without instructc, {agent.name} would not get {path} as it does now"
            fix = f"Look for an import or a link there that names {paths.SOURCE}."
            yield error("changed-delivery", Location(path), message, fix)
    inventories = comparison.inventories(agents)
    # Without its banner, a command that is written as a skill counts as one.
    kept = {(each.agent, name) for each in inventories for name in each.after}
    for each in inventories:
        if lost := [name for name in each.lost if (each.agent, name) not in kept]:
            message = f"without instructc, {each.agent} would lose the {each.kind} {listing(lost)}"
            fix = "Move its file out of the source tree."
            yield error("changed-delivery", Location(paths.SOURCE), message, fix)


def _sessions(agent: Agent, folders: Sequence[str]) -> Iterator[Session]:
    """The launch at the root, a session that opens a file in every folder, and starts in the folders."""
    yield LAUNCH
    yield Session(files=tuple(paths.child(folder, "*") for folder in folders), any_file=True)
    yield from map(Session, folders[:_MOST_STARTS_WITH_RULES] if agent.rules else folders)


def _changed_file(comparison: Comparison, agent: Agent, session: Session) -> str:
    """The first file with a line that arrives differently; empty if there is none."""
    difference = comparison.lines(agent, session)
    changed = difference.lost | difference.doubled | difference.moved
    is_cut_off = any(load.lost for load in comparison.before.loads(agent, session))
    if not is_cut_off:  # Else shorter paths make room for more lines.
        changed |= difference.gained
    for side in (comparison.before, comparison.after) if changed else ():
        for load in side.loads(agent, session):
            if not changed.isdisjoint(side.lines_in(load)):
                return load.path
    return ""
