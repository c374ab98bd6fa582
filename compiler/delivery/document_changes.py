"""What reaches an agent differently, and which of the changes are losses."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.pairing import Pair
from instructc.compiler.delivery.rows import STEPPED_DOWN, Row
from instructc.compiler.delivery.text_changes import Texts
from instructc.compiler.render.enforcement import enforced
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import listing
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import NOWHERE, Scope, union
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.loading import Load

_ABSENT = Load("", "never", "removed")
_NOT_ENABLED = "the agent is no longer enabled"
_WORST_FIRST = ("never", "pointer", "on-request", "on-read", "launch")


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


class _Coverage(NamedTuple):
    reason: str
    arrives: str = "never"
    scope: Scope = NOWHERE
    obstacle: str = ""
    """Why an agent that has only a pointer does not get the text when it starts in its folder."""

    def is_more_than(self, other: "_Coverage") -> bool:
        if _is_worse(other.arrives, self.arrives) or (other.obstacle and not self.obstacle):
            return True
        return not _keeps_all_files(self.scope, other.scope)


def changed_documents(
    before: Deliveries, after: Deliveries, pairs: Sequence[Pair], texts: Texts
) -> Iterator[DocumentChange]:
    agents = after.configured | before.configured
    denials = {agent: (_Denials(before, agent), _Denials(after, agent)) for agent in agents}
    still_arrives = _text_arrives_in(after)
    for pair in pairs:
        text_changed = texts.differ(pair)
        successor = pair.after and after.compiled.readable_project().successors.get(pair.after.id)
        for agent, (denied, still_denied) in denials.items():
            old = _coverage(before, pair.before or pair.cut_from, agent)
            new = _coverage(after, pair.after, agent)
            lifted = still_denied.lifted(denied, pair.before.id) if pair.before else ""
            if old.arrives == new.arrives == "never" and not lifted:
                continue
            reason = "; ".join(filter(None, [_reason(pair, old, new), lifted]))
            if not reason and not text_changed:
                continue
            is_less = old.is_more_than(new) and old.is_more_than(_coverage(after, successor, agent))
            if is_less and pair.after is None and pair.latest.is_in_place and agent in after.configured:
                is_less = not still_arrives(pair.latest.body.text, agent, old.arrives)
            arrivals, scopes = (old.arrives, new.arrives), (_patterns(old.scope), _patterns(new.scope))
            is_loss = is_less or bool(lifted)
            yield DocumentChange(pair.latest.id, agent, *arrivals, text_changed, is_loss, reason, *scopes)


def changed_files(before: Deliveries, after: Deliveries) -> Iterator[DocumentChange]:
    """A hand-written file that arrives worse is no loss if its lines now come from elsewhere."""
    still_arrives = _text_arrives_in(after)
    for name in filter(before.configured.__contains__, after.configured):
        old, new = _hand_written(before, name), _hand_written(after, name)
        for path in sorted(old | new):
            was, now = old.get(path, _ABSENT), new.get(path, _ABSENT)
            if was.arrives != now.arrives:
                is_less = _is_worse(now.arrives, was.arrives)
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
        absent = Row("", None, "never", "removed" if name in after.configured else _NOT_ENABLED)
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
    return {row.id: row for row in (*delivery.servers, *delivery.hooks())}


def _text_arrives_in(deliveries: Deliveries) -> Callable[[str, str, str], bool]:
    """A test of whether an agent gets every line of a text, from any file, at least as early as stated."""

    @cache
    def lines(name: str, arrives: str) -> set[str]:
        loads = deliveries.overview(deliveries.configured[name]).loads
        return {
            line for load in loads if not _is_worse(load.arrives, arrives) for line in lines_of(load.text)
        }

    return lambda text, name, arrives: lines_of(text).keys() <= lines(name, arrives)


def _patterns(scope: Scope) -> list[str]:
    return [pattern for clause in scope.clauses for pattern in clause.written]


def _reason(pair: Pair, old: _Coverage, new: _Coverage) -> str:
    """In the words of `explain`, unless the scope says all."""
    if new.arrives == "never":
        return new.reason
    if old.obstacle != new.obstacle:
        return new.obstacle or f"no longer: {old.obstacle}"
    if old.arrives == "never":
        reason = "the agent is newly enabled" if old.reason == _NOT_ENABLED else "new"
        is_scoped = new.scope and not new.scope.is_everywhere
        return f"{reason}, for {_scope_in_words(new.scope)}" if is_scoped else reason
    rescoped = _scope_change(old.scope, new.scope)
    reasons = [f"split off {pair.cut_from.id}" if pair.cut_from else "", rescoped]
    if old.arrives != new.arrives and (not rescoped or new.reason.startswith(STEPPED_DOWN)):
        reasons.append(f"no longer: {old.reason}" if new.arrives == "launch" else new.reason)
    return "; ".join(filter(None, reasons))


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


def _coverage(deliveries: Deliveries, document: Document | None, name: str) -> _Coverage:
    agent = deliveries.configured.get(name)
    if document is None or agent is None:
        return _Coverage(_NOT_ENABLED if document else "removed")
    row = deliveries.overview(agent).by_id[document.id]
    if row.arrives == "never":
        return _Coverage(row.reason)
    scope = deliveries.compiled.readable_project().live[document.id].scope
    path = paths.child(scope.base, paths.AGENTS_MD)
    is_pointed_at = scope and row.arrives == "pointer" and path in deliveries.compiled.outputs
    other = is_pointed_at and agent.reader.hidden_by(deliveries.tree, path)
    return _Coverage(row.reason, row.arrives, scope, f"{path} is hidden by {other}" if other else "")


def _is_worse(arrives: str, than: str) -> bool:
    return _WORST_FIRST.index(arrives) < _WORST_FIRST.index(than)


def _keeps_all_files(old: Scope, new: Scope) -> bool:
    # The same patterns give other globs once a path that they name exists.
    return old.describe() == new.describe() or new.covers(old)


class _Denials:
    """The denials of one tree for one agent."""

    def __init__(self, deliveries: Deliveries, name: str) -> None:
        project, agent = deliveries.compiled.project, deliveries.configured.get(name)
        rules = enforced(project, []) if project and agent else ()
        self.rules = {rule.instruction.id: rule for rule in rules if rule.instruction.is_for(name)}
        self.why_no_hook = deliveries.why_no_hook(agent, "") if agent and self.rules else ""
        self._edits = cache(lambda: union(rule.edits for rule in self.rules.values()))
        self._reads = cache(lambda: union(rule.reads for rule in self.rules.values()))
        self._commands = {command for rule in self.rules.values() for command in rule.commands}

    def lifted(self, before: "_Denials", id: str) -> str:
        """What a rule denied before and no rule denies here, in words. Empty if that is nothing."""
        old = before.rules.get(id)
        if old is None:
            return ""
        same = self.rules.get(id)
        lifted = []
        if not (same and same.edits == old.edits) and not self._edits().covers(old.edits):
            lifted.append(f"edits of {old.edits.describe()}")
        if not (same and same.reads == old.reads) and not self._reads().covers(old.reads):
            lifted.append(f"reading {old.reads.describe()}")
        lifted += (f"`{command}`" for command in old.commands if not self._denies(command))
        checks = {*same.patterns, same.run} if same and same.checked.covers(old.checked) else set()
        dropped = (check for check in (*old.patterns, old.run) if check and check not in checks)
        lifted += (f"what `{check}` finds in {old.checked.describe()}" for check in dropped)
        if lifted:
            return f"no longer denies {listing(lifted)}"
        if self.why_no_hook and not before.why_no_hook:
            return f"no longer enforced, as {self.why_no_hook}"
        return ""

    def _denies(self, command: str) -> bool:
        words = command.split()
        return any(" ".join(words[:end]) in self._commands for end in range(1, len(words) + 1))
