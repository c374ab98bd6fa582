"""Who gets a person's own files. What they told one agent may contradict what they told another."""

from collections import defaultdict
from collections.abc import Sequence

from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit.sections import text_key
from instructc.targets.agent import Agent
from instructc.targets.loading import Session


def keep_with_their_readers(
    before: Deliveries, agents: Sequence[Agent], originals: Sequence[Original]
) -> None:
    """Equal files become one text, which stays with the agents that had it.

    An agent that had no file of its own gets the leading one, and the rules.
    """
    everything = Session(any_file=True)
    loaded = {
        agent.name: {before.tree.file(load.path) for load in before.loads(agent, everything)}
        for agent in agents
    }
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
