"""The documents and hand-written files that reach an agent differently, and which changes are losses."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from instructc.compiler.delivery.coverage import Coverage, coverage, is_worse, keeps_all_files
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.denials import Denials
from instructc.compiler.delivery.pairing import Pair
from instructc.compiler.delivery.text_changes import Texts
from instructc.compiler.source.lines import lines_of
from instructc.schemas.patterns.scope import Scope
from instructc.targets.loading import Load

_ABSENT = Load("", "never", "removed")


class DocumentChange(NamedTuple):
    """A change in what one agent gets of one document, file, server or hook."""

    id: str
    agent: str
    before: str
    after: str
    text_changed: bool
    is_loss: bool
    reason: str
    """Why it arrives differently, or how its scope changed. Empty if only the text did."""
    scope_before: Sequence[str] = ()
    scope_after: Sequence[str] = ()


def changed_documents(
    before: Deliveries, after: Deliveries, pairs: Sequence[Pair], texts: Texts
) -> Iterator[DocumentChange]:
    agents = after.configured | before.configured
    denials = {agent: (Denials(before, agent), Denials(after, agent)) for agent in agents}
    still_arrives = _text_arrives_in(after)
    for pair in pairs:
        text_changed = texts.differ(pair)
        for agent, (denied, still_denied) in denials.items():
            old = coverage(before, pair.before or pair.cut_from, agent)
            new = coverage(after, pair.after, agent)
            lifted = still_denied.lifted(denied, pair.before.id) if pair.before else ""
            if old.arrives == new.arrives == "never" and not lifted:
                continue
            reason = "; ".join(filter(None, [_reason(before, after, pair, agent, old, new), lifted]))
            if not reason and not text_changed:
                continue
            is_less = old.is_more_than(new) and old.is_more_than(_successors_coverage(after, pair, agent))
            if is_less and pair.after is None and pair.latest.is_in_place and agent in after.configured:
                is_less = not still_arrives(pair.latest.body.text, agent, old.arrives)
            yield DocumentChange(
                id=pair.latest.id,
                agent=agent,
                before=old.arrives,
                after=new.arrives,
                text_changed=text_changed,
                is_loss=is_less or bool(lifted),
                reason=reason,
                scope_before=_patterns(old.scope),
                scope_after=_patterns(new.scope),
            )


def changed_files(before: Deliveries, after: Deliveries) -> Iterator[DocumentChange]:
    """A hand-written file that arrives worse is no loss if its lines now come from elsewhere."""
    still_arrives = _text_arrives_in(after)
    for name in filter(before.configured.__contains__, after.configured):
        old, new = _hand_written(before, name), _hand_written(after, name)
        for path in sorted(old | new):
            was, now = old.get(path, _ABSENT), new.get(path, _ABSENT)
            if was.arrives != now.arrives:
                is_loss = is_worse(now.arrives, was.arrives) and not still_arrives(
                    was.text, name, was.arrives
                )
                reason = f"hand-written; {now.reason if path in old else 'new'}"
                yield DocumentChange(path, name, was.arrives, now.arrives, False, is_loss, reason)


def _hand_written(deliveries: Deliveries, name: str) -> dict[str, Load]:
    loads = deliveries.overview(deliveries.configured[name]).loads
    return {load.path: load for load in loads if not load.hop and not deliveries.contents.blocks(load.path)}


def _text_arrives_in(deliveries: Deliveries) -> Callable[[str, str, str], bool]:
    """A test of whether an agent gets every line of a text, from any file, at least as early as stated."""

    @cache
    def lines(name: str, arrives: str) -> set[str]:
        loads = deliveries.overview(deliveries.configured[name]).loads
        return {line for load in loads if not is_worse(load.arrives, arrives) for line in lines_of(load.text)}

    return lambda text, name, arrives: lines_of(text).keys() <= lines(name, arrives)


def _successors_coverage(after: Deliveries, pair: Pair, agent: str) -> Coverage:
    successors = after.compiled.readable_project().successors
    return coverage(after, successors.get(pair.after.id) if pair.after else None, agent)


def _patterns(scope: Scope) -> list[str]:
    return [pattern for clause in scope.clauses for pattern in clause.written]


def _reason(
    before: Deliveries, after: Deliveries, pair: Pair, agent: str, old: Coverage, new: Coverage
) -> str:
    if new.obstacle and (new.obstacle != old.obstacle or old.arrives != new.arrives):
        return new.obstacle
    if new.arrives == "never":
        return _why_gone(after, pair, agent, new)
    if old.obstacle and not new.obstacle:
        return f"no longer: {old.obstacle}"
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


def _why_gone(after: Deliveries, pair: Pair, agent: str, new: Coverage) -> str:
    if pair.after is None:
        return "removed"
    if agent not in after.configured:
        return "the agent is no longer enabled"
    if pair.after.is_in_place:
        return after.overview(after.configured[agent]).by_id[pair.after.id].reason
    if new.planned.why == "not-live":
        return after.compiled.readable_project().describe_status(pair.after)
    if new.planned.why == "other-agents":
        return "only for other agents"
    return "in no file that this agent reads"


def _why_new(before: Deliveries, pair: Pair, agent: str, new: Coverage) -> str:
    reason = "new"
    if pair.before and agent not in before.configured:
        reason = "the agent is newly enabled"
    if new.scope and not new.scope.is_everywhere:
        reason += f", for {_scope_in_words(new.scope)}"
    return reason


def _why_it_arrives_so(old: Coverage, new: Coverage) -> str:
    limit = new.planned.limit
    if limit:
        return f"stepped down for {limit.agent}'s limit of {limit.limit:,} {limit.unit}"
    if new.planned.why == "hook":
        return "now by hook"
    if old.planned.why == "hook":
        return "no longer by hook"
    if old.planned.limit:
        return "no longer stepped down"
    if new.planned.why in ("skill", "subagent", "command", "record"):
        return f"now a {new.planned.why}"
    return ""


def _scope_change(old: Scope, new: Scope) -> str:
    """Empty if both hold the same files."""
    keeps_all, adds_none = keeps_all_files(old, new), keeps_all_files(new, old)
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
