"""How one document reaches one agent that starts at the root, and for which files."""

from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths

NOT_ENABLED = "the agent is no longer enabled"
_WORST_FIRST = ("never", "pointer", "on-request", "on-read", "launch")


class Coverage(NamedTuple):
    reason: str
    arrives: str = "never"
    scope: Scope = NOWHERE
    obstacle: str = ""
    """Why an agent that has only a pointer does not get the text when it starts in its folder."""

    def is_more_than(self, other: "Coverage") -> bool:
        if is_worse(other.arrives, self.arrives) or (other.obstacle and not self.obstacle):
            return True
        return not keeps_all_files(self.scope, other.scope)


def coverage(deliveries: Deliveries, document: Document | None, name: str) -> Coverage:
    agent = deliveries.configured.get(name)
    if document is None or agent is None:
        return Coverage(NOT_ENABLED if document else "removed")
    row = deliveries.overview(agent).by_id[document.id]
    if row.arrives == "never":
        return Coverage(row.reason)
    scope = deliveries.compiled.readable_project().live[document.id].scope
    path = paths.child(scope.base, paths.AGENTS_MD)
    is_pointed_at = scope and row.arrives == "pointer" and path in deliveries.compiled.outputs
    other = is_pointed_at and agent.reader.hidden_by(deliveries.tree, path)
    return Coverage(row.reason, row.arrives, scope, f"{path} is hidden by {other}" if other else "")


def is_worse(arrives: str, than: str) -> bool:
    return _WORST_FIRST.index(arrives) < _WORST_FIRST.index(than)


def keeps_all_files(old: Scope, new: Scope) -> bool:
    # The same patterns give other globs once a path that they name exists.
    return old.describe() == new.describe() or new.covers(old)
