"""The documents that come to an agent differently, and which of those changes are losses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instructc.compiler.delivery.pairing import Pair
from instructc.compiler.delivery.side import Coverage, Side
from instructc.compiler.delivery.text_changes import Texts
from instructc.schemas.patterns.scope import Scope

_WORST_FIRST = ("never", "pointer", "on-request", "on-read", "launch")


class Delivery(NamedTuple):
    """A change in what one agent gets of one document."""

    id: str
    agent: str
    before: str
    after: str
    text_changed: bool
    is_loss: bool
    reason: str
    """Why it arrives differently, or how its scope changed. Empty if only the text did."""
    scope_before: list[str]
    scope_after: list[str]


def changed_deliveries(before: Side, after: Side, pairs: Sequence[Pair], texts: Texts) -> Iterator[Delivery]:
    agents = after.agents | before.agents
    for pair in pairs:
        text_changed = texts.differ(pair)
        for agent in agents:
            old, new = before.coverage(pair.before or pair.cut_from, agent), after.coverage(pair.after, agent)
            if old.arrives == new.arrives == "never":
                continue
            reason = _reason(before, after, pair, agent, old, new)
            if not reason and not text_changed:
                continue
            yield Delivery(
                id=pair.latest.id,
                agent=agent,
                before=old.arrives,
                after=new.arrives,
                text_changed=text_changed,
                is_loss=_is_less(old, new) and _is_less(old, _successors_coverage(after, pair, agent)),
                reason=reason,
                scope_before=_patterns(old.scope),
                scope_after=_patterns(new.scope),
            )


def _is_less(old: Coverage, new: Coverage) -> bool:
    if _WORST_FIRST.index(new.arrives) < _WORST_FIRST.index(old.arrives):
        return True
    return not _keeps_all_files(old.scope, new.scope)


def _keeps_all_files(old: Scope, new: Scope) -> bool:
    # The same patterns give other globs once a path that they name exists.
    return old.describe() == new.describe() or new.covers(old)


def _successors_coverage(after: Side, pair: Pair, agent: str) -> Coverage:
    successor = None
    if after.project and pair.after:
        successor = after.project.successors.get(pair.after.id)
    return after.coverage(successor, agent)


def _patterns(scope: Scope) -> list[str]:
    return [pattern for clause in scope.clauses for pattern in clause.written]


def _reason(before: Side, after: Side, pair: Pair, agent: str, old: Coverage, new: Coverage) -> str:
    if new.arrives == "never":
        return _why_gone(after, pair, agent, new)
    if old.arrives == "never":
        return _why_new(before, pair, agent, new)
    reasons = [_scope_change(old.scope, new.scope)]
    if pair.cut_from:
        reasons.insert(0, f"split off {pair.cut_from.id}")
    if old.arrives != new.arrives:
        reasons.append(_why_it_arrives_so(old, new))
    reason = "; ".join(filter(None, reasons))
    if not reason and old.arrives != new.arrives:
        return "its place changed"
    return reason


def _why_gone(after: Side, pair: Pair, agent: str, new: Coverage) -> str:
    if pair.after is None:
        return "removed"
    if agent not in after.agents:
        return "the agent is no longer enabled"
    if new.placement.why == "not-live" and after.project:
        return after.project.describe_status(pair.after)
    if new.placement.why == "other-agents":
        return "only for other agents"
    return "in no file that this agent reads"


def _why_new(before: Side, pair: Pair, agent: str, new: Coverage) -> str:
    reason = "new"
    if pair.before and agent not in before.agents:
        reason = "the agent is newly enabled"
    if new.scope and not new.scope.is_everywhere:
        reason += f", for {_scope_in_words(new.scope)}"
    return reason


def _why_it_arrives_so(old: Coverage, new: Coverage) -> str:
    limit = new.placement.limit
    if limit:
        return f"stepped down for {limit.agent}'s limit of {limit.limit:,} {limit.unit}"
    if new.placement.why == "hook":
        return "now by hook"
    if old.placement.why == "hook":
        return "no longer by hook"
    if old.placement.limit:
        return "no longer stepped down"
    if new.placement.why in ("skill", "subagent", "command", "record"):
        return f"now a {new.placement.why}"
    return ""


def _scope_change(old: Scope, new: Scope) -> str:
    """Empty if both hold the same files."""
    keeps_all, adds_none = _keeps_all_files(old, new), _keeps_all_files(new, old)
    if keeps_all and adds_none:
        return ""
    verb = "changed"
    if keeps_all:
        verb = "widened"
    elif adds_none:
        verb = "narrowed"
    return f"scope {verb} from {_scope_in_words(old)} to {_scope_in_words(new)}"


def _scope_in_words(scope: Scope) -> str:
    if not scope:
        return "a situation"
    if scope.is_everywhere:
        return "everywhere"
    return ", ".join(_patterns(scope))
