"""What each agent got before `init`, and gets after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.delivery.comparison import Difference
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import LAUNCH
from instructc.schemas.repo.tree import Tree


class AgentRow(NamedTuple):
    """One agent's row. `before` and `after` count the lines of the files that it loads at launch."""

    agent: str
    before: int
    after: int
    lost_at_launch: int
    doubled_at_launch: int
    lost_later: int
    """On a read, or when started in a folder."""


def agent_rows(differences: Sequence[Difference], before: Deliveries, after: Tree) -> Iterator[AgentRow]:
    now = Deliveries(after)
    for launch in (each for each in differences if each.session == LAUNCH):
        agent = launch.agent
        lost = set().union(*(each.lost for each in differences if each.agent is agent))
        sizes = before.lines_at_launch(agent), now.lines_at_launch(agent)
        yield AgentRow(agent.name, *sizes, len(launch.lost), len(launch.doubled), len(lost - launch.lost))
