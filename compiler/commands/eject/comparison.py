"""Checks with the reader models that ejecting changes nothing that an agent gets."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from instructc.compiler.edit.moves import Relocation
from instructc.compiler.verify import budgets
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.loading import Arrival, Session

_PATH_WITH_SPACES = re.compile(r"(?<=\]\()<[^<>\n]*>")
_PATH = re.compile(r"/|\w\.\w|\]\(|\.instructions")


class _Delivery(NamedTuple):
    path: str
    arrives: Arrival
    words: tuple[str, ...]


def differences(
    before: Tree, after: Tree, agents: Sequence[Agent], relocation: Relocation
) -> Iterator[Diagnostic]:
    """An error for each agent that would get other text, and for each limit that would be passed."""
    entry_files = budgets.entry_files(before)
    folders = sorted({"", *map(paths.parent, entry_files)})
    sessions = [Session(any_file=True), *map(Session, folders)]
    for agent in agents:
        changed = (_first_change(before, after, agent, session, relocation) for session in sessions)
        path = next(filter(None, changed), "")
        if path:
            message = f"without instructc, {agent.name} would not get {path} as it does now"
            fix = f"Look for an import or a link there that names {paths.SOURCE}."
            yield error("changed-delivery", Location(path), message, fix)
    used = {
        (budget.agent, budget.key, budget.subject): budget.used
        for budget in budgets.measure(before, agents, entry_files)
    }
    for budget in budgets.measure(after, agents, entry_files):
        if budget.is_over and budget.used > used.get((budget.agent, budget.key, budget.subject), 0):
            yield error(
                "over-limit", Location(budget.files[-1]), budget.describe(), "Shorten the text first."
            )


def _first_change(before: Tree, after: Tree, agent: Agent, session: Session, relocation: Relocation) -> str:
    """The path of the first file that arrives differently; empty if there is none."""
    for old, new in zip_longest(_deliveries(before, agent, session), _deliveries(after, agent, session)):
        if old is None:
            return str(new.path)
        if old._replace(path=relocation.new_path(old.path)) != new:
            return str(old.path)
    return ""


def _deliveries(tree: Tree, agent: Agent, session: Session) -> Iterator[_Delivery]:
    for load in chain(agent.reader.load(tree, session), agent.reader.skills(tree, session)):
        if load.arrives != "never":
            yield _Delivery(load.path, load.arrives, _words(load.text + load.lost))


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    """The words of a text, without the banner and those that may be paths."""
    words = _PATH_WITH_SPACES.sub("", ANY_BANNER.sub("", text)).split()
    return tuple(word for word in words if not _PATH.search(word))
