"""What reaches an agent differently, and which of the changes are losses."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from instructc.compiler.delivery.coverage import NOT_ENABLED, Coverage, coverage, is_worse, keeps_all_files
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.denials import Denials
from instructc.compiler.delivery.pairing import Pair
from instructc.compiler.delivery.rows import STEPPED_DOWN, Row
from instructc.compiler.delivery.text_changes import Texts
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import listing
from instructc.schemas.patterns.scope import Scope
from instructc.targets.agent import Agent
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
        successor = pair.after and after.compiled.readable_project().successors.get(pair.after.id)
        for agent, (denied, still_denied) in denials.items():
            old = coverage(before, pair.before or pair.cut_from, agent)
            new = coverage(after, pair.after, agent)
            lifted = still_denied.lifted(denied, pair.before.id) if pair.before else ""
            if old.arrives == new.arrives == "never" and not lifted:
                continue
            reason = "; ".join(filter(None, [_reason(pair, old, new), lifted]))
            if not reason and not text_changed:
                continue
            is_less = old.is_more_than(new) and old.is_more_than(coverage(after, successor, agent))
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
                is_less = is_worse(now.arrives, was.arrives)
                is_loss = is_less and not still_arrives(was.text, name, was.arrives)
                reason = f"hand-written; {now.reason if path in old else 'new'}"
                yield DocumentChange(path, name, was.arrives, now.arrives, False, is_loss, reason)


def _hand_written(deliveries: Deliveries, name: str) -> dict[str, Load]:
    loads = deliveries.overview(deliveries.configured[name]).loads
    return {load.path: load for load in loads if not load.hop and not deliveries.contents.blocks(load.path)}


def changed_setup(before: Deliveries, after: Deliveries) -> Iterator[DocumentChange]:
    """The servers and the team's hooks. A reason names the keys that changed, and never their values."""
    for name, agent in (after.configured | before.configured).items():
        old, new = _setup(before, agent), _setup(after, agent)
        absent = Row("", None, "never", "removed" if name in after.configured else NOT_ENABLED)
        for id in new | old:
            was, now = old.get(id, absent), new.get(id, absent)
            if was.file and not now.file:
                yield DocumentChange(id, name, "launch", "never", now.reason == "removed", True, now.reason)
            elif now.file and not was.file:
                yield DocumentChange(id, name, "never", "launch", True, False, "new")
            elif was.settings != now.settings:
                keys = {**was.settings, **now.settings}
                changed = listing(key for key in keys if was.settings.get(key) != now.settings.get(key))
                yield DocumentChange(id, name, "launch", "launch", True, False, f"changed: {changed}")


def _setup(deliveries: Deliveries, agent: Agent) -> dict[str, Row]:
    if deliveries.configured and agent.name not in deliveries.configured:
        return {}
    delivery = deliveries.overview(deliveries.configured.get(agent.name, agent))
    return {row.id: row for row in (*delivery.servers, *delivery.hooks)}


def _text_arrives_in(deliveries: Deliveries) -> Callable[[str, str, str], bool]:
    """A test of whether an agent gets every line of a text, from any file, at least as early as stated."""

    @cache
    def lines(name: str, arrives: str) -> set[str]:
        loads = deliveries.overview(deliveries.configured[name]).loads
        return {line for load in loads if not is_worse(load.arrives, arrives) for line in lines_of(load.text)}

    return lambda text, name, arrives: lines_of(text).keys() <= lines(name, arrives)


def _patterns(scope: Scope) -> list[str]:
    return [pattern for clause in scope.clauses for pattern in clause.written]


def _reason(pair: Pair, old: Coverage, new: Coverage) -> str:
    """In the words of `explain`, unless the scope says all."""
    if new.arrives == "never":
        return new.reason
    if old.obstacle != new.obstacle:
        return new.obstacle or f"no longer: {old.obstacle}"
    if old.arrives == "never":
        reason = "the agent is newly enabled" if old.reason == NOT_ENABLED else "new"
        is_scoped = new.scope and not new.scope.is_everywhere
        return f"{reason}, for {_scope_in_words(new.scope)}" if is_scoped else reason
    rescoped = _scope_change(old.scope, new.scope)
    reasons = [f"split off {pair.cut_from.id}" if pair.cut_from else "", rescoped]
    if old.arrives != new.arrives and (not rescoped or new.reason.startswith(STEPPED_DOWN)):
        reasons.append(f"no longer: {old.reason}" if new.arrives == "launch" else new.reason)
    return "; ".join(filter(None, reasons))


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
