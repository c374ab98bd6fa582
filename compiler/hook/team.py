"""The team's own hooks: which of them an event runs, and what their results mean."""

import json
import os

from instructc.compiler.hook.effects import Effects
from instructc.compiler.hook.tables import MALFORMED, CompiledScope, Tables, texts
from instructc.schemas.repo import paths
from instructc.targets.hook_call import RUNNING, Answer, Call, Event

_REFUSES = 2


class _Hook:
    """One row of the index. Raises one of MALFORMED if it has another shape."""

    def __init__(self, row: str) -> None:
        fields = json.loads(row)
        self.run, self.script = texts([fields["run"], fields.get("script", "")])
        self.scope = CompiledScope(fields["scope"])
        self.agents = texts(fields["agents"])
        self.timeout = float(fields["timeout"])


def run_hooks(call: Call, effects: Effects, tables: Tables) -> Answer:
    """`tables` are those of the repository in which the agent was started."""
    if os.environ.get(RUNNING):
        return Answer()
    edited = _edited(call, effects, tables)
    event = _event(call, edited)
    reasons, outputs = [], []
    for hook in _hooks(tables, event, call.agent):
        files = list(filter(hook.scope.matches, edited))
        if event == "after-edit" and not files:
            continue
        message = {"event": event, "agent": call.agent, "paths": files, "command": call.script}
        reason, output = _run(hook, message, tables)
        reasons.append(reason)
        outputs.append(output)
    refusal = _joined(reasons)
    if event == Event.STOP and not _may_ask_for_more(call, tables, bool(refusal)) and refusal:
        tables.warnings.append(f"a `stop` hook still asks for more, but the agent may stop: {refusal[:500]}")
        refusal = ""
    if event == Event.SESSION_START and refusal:
        tables.warnings.append(f"a `session-start` hook has nothing to refuse: {refusal[:500]}")
        refusal = ""
    if refusal:
        return Answer(refusal=_joined([refusal, *outputs]))
    return Answer(context=_joined(outputs))


def _edited(call: Call, effects: Effects, tables: Tables) -> list[str]:
    """The files that a finished tool has written or removed. A failed script may have got that far."""
    if call.event != Event.AFTER_TOOL or (call.has_failed and not call.script):
        return []
    names = [tables.names_of(file) for file in [*effects.written, *effects.removed]]
    return list(dict.fromkeys(found[0] for found in names if found and found[0]))


def _event(call: Call, edited: list[str]) -> str:
    """The team's name for the call's event; empty if there is none."""
    if call.event in (Event.SESSION_START, Event.STOP):
        return call.event
    if call.event == Event.BEFORE_TOOL and call.script:
        return "before-command"
    if edited:
        return "after-edit"
    return ""


def _hooks(tables: Tables, event: str, agent: str) -> list[_Hook]:
    hooks = []
    for row in tables.rows("hooks"):
        try:
            its_event, fields, _ = row
            if its_event == event:
                hooks.append(_Hook(fields))
        except MALFORMED:
            tables.warn_unreadable(paths.HOOK_INDEX, "one of the team's hooks does not run")
    return [hook for hook in hooks if agent in hook.agents]


def _run(hook: _Hook, message: object, tables: Tables) -> tuple[str, str]:
    """The hook's reason to refuse, and its text for the model. Any failure is a warning."""
    from instructc.compiler.hook.process import run

    name = f"the hook `{hook.run[:200]}`"
    try:
        result = run(hook.run, hook.script, json.dumps(message), tables.root, hook.timeout)
    except (OSError, ValueError) as fault:
        tables.warnings.append(f"{name} was passed over: {fault}")
        return "", ""
    if result.status == _REFUSES:
        return result.errors or f"Refused by {name}.", result.output
    if result.status:
        tables.warnings.append(f"{name} failed with status {result.status}: {result.errors[-500:]}")
    return "", result.output


def _may_ask_for_more(call: Call, tables: Tables, wants_to: bool) -> bool:
    """No two stops in a row are refused. Not every agent says that it was, so we remember it too."""
    from instructc.compiler.hook.state import Memory

    try:
        memory = Memory(tables.root, call.agent, call.conversation)
        if memory.drop("asked-for-more") or call.is_continuation:
            return False
        return wants_to and memory.claim("asked-for-more")
    except OSError as fault:
        if wants_to:
            tables.warnings.append(f"it cannot remember that it refused a stop, so it refuses none: {fault}")
        return False


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts))
