"""How one document reaches one agent that starts at the root, for which files, and with which denials."""

from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.plan.plan import Placement
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent

_WORST_FIRST = ("never", "pointer", "on-request", "on-read", "launch")


class Coverage(NamedTuple):
    arrives: str = "never"
    scope: Scope = NOWHERE
    planned: Placement = Placement("never", "no-place")
    obstacle: str = ""
    """Why the agent does not get it as planned, at the root or in its folder."""

    def is_more_than(self, other: "Coverage") -> bool:
        if is_worse(other.arrives, self.arrives) or (other.obstacle and not self.obstacle):
            return True
        return not keeps_all_files(self.scope, other.scope)


def coverage(deliveries: Deliveries, document: Document | None, name: str) -> Coverage:
    """The reader model says how it arrives. The plan only says why."""
    plan, agent = deliveries.compiled.plan, deliveries.configured.get(name)
    if document is None or plan is None or agent is None:
        return Coverage()
    row, planned = deliveries.overview(agent).by_id[document.id], plan.placement(document, agent)
    obstacle = ""
    if is_worse(row.arrives, planned.arrives) and not document.is_in_place:
        obstacle = row.reason
    elif document.id in plan.project.live and planned.arrives == "pointer":
        obstacle = _hidden_in_its_folder(deliveries, agent, plan.project.live[document.id].scope)
    if row.arrives == "never":
        return Coverage("never", NOWHERE, planned, obstacle)
    return Coverage(row.arrives, plan.project.live[document.id].scope, planned, obstacle)


def is_worse(arrives: str, than: str) -> bool:
    return _WORST_FIRST.index(arrives) < _WORST_FIRST.index(than)


def keeps_all_files(old: Scope, new: Scope) -> bool:
    # The same patterns give other globs once a path that they name exists.
    return old.describe() == new.describe() or new.covers(old)


def _hidden_in_its_folder(deliveries: Deliveries, agent: Agent, scope: Scope) -> str:
    path = paths.child(scope.base, paths.AGENTS_MD) if scope else ""
    other = path in deliveries.compiled.outputs and agent.reader.hidden_by(deliveries.tree, path)
    return f"{path} is hidden by {other}" if other else ""
