"""What each agent got before `init`, and gets after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.adopt.onboarding.receipts import LAUNCH, Difference, Receipts
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import Agent


class Comparison(NamedTuple):
    """One agent's row. `before` and `after` count the lines of the files that it loads at launch."""

    agent: str
    before: int
    after: int
    lost_at_launch: int
    doubled_at_launch: int
    lost_later: int
    """On a read, or when started in a folder."""


def compare(differences: Sequence[Difference], before: Receipts, after: Tree) -> Iterator[Comparison]:
    receipts = Receipts(after)
    for launch in (each for each in differences if each.session == LAUNCH):
        agent = launch.agent
        lost = set().union(*(each.lost for each in differences if each.agent is agent))
        sizes = _launch_lines(before, agent), _launch_lines(receipts, agent)
        yield Comparison(agent.name, *sizes, len(launch.lost), len(launch.doubled), len(lost - launch.lost))


def _launch_lines(receipts: Receipts, agent: Agent) -> int:
    return sum(count_lines(load.text) for load in receipts.loads(agent, LAUNCH))
