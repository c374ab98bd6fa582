"""Which agents get a text that not all of them had."""

from collections import defaultdict
from collections.abc import Sequence

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.sections import text_key
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.loading import Session


def add_other_readers(before: Deliveries, agents: Sequence[Agent], originals: Sequence[Original]) -> None:
    """One agent's own text also goes to the others that read its file, as Cursor reads CLAUDE.md."""
    for original in (each for each in originals if each.agents):
        session = Session(files=(paths.child(original.found.folder, "*"),))
        readers = {agent.name for agent in agents if original.real in _loaded(before, agent, session)}
        original.agents = tuple(agent.name for agent in agents if agent.name in (*original.agents, *readers))


def _loaded(before: Deliveries, agent: Agent, session: Session) -> set[str | None]:
    return {before.tree.file(load.path) for load in before.loads(agent, session)}


def keep_with_their_readers(
    before: Deliveries, agents: Sequence[Agent], originals: Sequence[Original]
) -> None:
    """For a home, where what a person told one agent may contradict what they told another.

    Equal files become one text, which stays with the agents that had it.
    An agent that had no file of its own gets the leading one, and the rules.
    """
    loaded = {agent.name: _loaded(before, agent, Session(any_file=True)) for agent in agents}
    entries = [each for each in originals if each.found.kind == "entry"]
    newcomers = {name for name, files in loaded.items() if files.isdisjoint(each.real for each in entries)}
    equal: dict[str, list[Original]] = defaultdict(list)
    for original in originals:
        if original.activation.scope.is_everywhere:
            equal[text_key(original.written)].append(original)
    for copies in equal.values():
        names = {each.found.agent for each in copies}
        names.update(name for name, files in loaded.items() if any(each.real in files for each in copies))
        if any(each.is_primary or each.found.kind == "rule" for each in copies):
            names |= newcomers
        for each in copies:
            each.agents = () if names >= loaded.keys() else tuple(name for name in loaded if name in names)
