"""How and why each document reaches each agent, in plain words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from instructc.compiler.commands.report.relations import Relation
from instructc.compiler.delivery.deliveries import Delivery
from instructc.compiler.delivery.rows import Row
from instructc.compiler.delivery.servers import ServerRow
from instructc.compiler.plan.plan import Placement, Plan, Why

_SENTENCES: Mapping[Why, str] = {
    "everywhere": "It applies everywhere, so the agent has it in every session.",
    "scope": "It has a scope, so the agent loads it on opening a matching file.",
    "situation": "It is for a situation. The agent is told which, and decides whether to read it.",
    "skill": "The agent sees the skill's name and description, and reads the rest when it uses it.",
    "subagent": "The agent can hand a task to this subagent, which alone gets the text.",
    "command": "The text is sent when someone runs the command.",
    "record": "The agent gets one line about it, with a link to the rest.",
    "stepped-down": "Its text did not fit, so the agent gets one line with a link.",
    "scope-not-loaded": "This agent cannot load that scope by itself, so it gets a line with a link.",
    "hook": "The hook hands it over when the agent opens a matching file.",
    "other-agents": "It is meant for other agents.",
    "not-live": "It is not in force, so no agent gets it.",
    "no-place": "It is in no file that this agent reads.",
}


class Reach(NamedTuple):
    """What one agent gets of one document, over all the files that it could open."""

    arrives: str
    sentence: str
    """From the plan; empty without one."""
    reason: str
    """As `explain` has it."""
    file: str | None
    times: int = 1
    tokens: int = 0


def of_documents(plan: Plan | None, delivery: Delivery) -> Iterator[tuple[str, Reach]]:
    for row in delivery.rows:
        reach = Reach(row.arrives, "", row.reason, row.file, row.times, row.cost.tokens)
        if plan and row.id in plan.project.source.ids.exact:
            placement = plan.placement(plan.project.source.ids.exact[row.id], delivery.agent)
            reach = reach._replace(sentence=_sentence(placement, row))
        yield row.id, reach


def _sentence(placement: Placement, row: Row) -> str:
    if placement.arrives != row.arrives:  # The files on disk are not as planned, and they are what counts.
        return ""
    if placement.why == "scope" and placement.arrives == "launch":
        return "It has a scope, but this agent loads the files of all folders at launch."
    sentence = _SENTENCES[placement.why]
    if placement.limit:
        limit = placement.limit
        sentence += f" The limit is {limit.limit:,} {limit.unit} for {limit.subject}, in {limit.agent}."
    return sentence


def of_imported_files(reaches: Mapping[str, Reach], declared: Iterable[Relation]) -> dict[str, Reach]:
    """The files that are built into documents which reach the agent. `explain` has no rows for them."""
    imported_by = defaultdict(list)
    for relation in declared:
        if relation.kind == "imports":
            imported_by[relation.source].append(relation.target)
    found: dict[str, Reach] = {}
    importers = [id for id, reach in reaches.items() if reach.arrives != "never"]
    while importers:
        for path in imported_by.pop(importers.pop(), []):
            if path not in reaches:
                found[path] = Reach("imported", "", "", None)
                importers.append(path)
    return found


def of_server(row: ServerRow) -> Reach:
    if row.arrives == "never":
        return Reach(row.arrives, "", row.reason, row.file)
    sentence = f"The agent connects to it at launch. Steps to allow it: {row.trust}"
    return Reach(row.arrives, sentence, row.reason, row.file)
