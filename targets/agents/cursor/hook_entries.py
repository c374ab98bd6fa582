"""Our entries in Cursor's hook file. From its docs and its SDK; not run.

Cursor also runs Claude Code's hooks, but drops one whose command equals one of its own.
"""

from instructc.schemas.output import SettingsPatch
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, COMPACTED, SESSION_START, STOP
from instructc.targets.shared.hook_command import HOOK_COMMAND
from instructc.targets.shared.hook_entries import TEAM_EVENTS, entry, needed_events, seconds_needed

_FILE = ".cursor/hooks.json"
_EVENT_NAMES = {
    SESSION_START: "sessionStart",
    BEFORE_TOOL: "preToolUse",
    AFTER_TOOL: "postToolUse",
    COMPACTED: "preCompact",
    STOP: "stop",
}


def _emit(needs: HookNeeds) -> list[SettingsPatch]:
    handler: dict[str, object] = {"command": HOOK_COMMAND}
    if needs.events:
        handler["timeout"] = seconds_needed(needs)
    matchers = {BEFORE_TOOL: "Write|Delete", AFTER_TOOL: "Write|Delete|Read|Shell"}
    if needs.deny_read:
        matchers[BEFORE_TOOL] += "|Read"
    entries = []
    for event in needed_events(needs):
        if event == BEFORE_TOOL:
            entries.append(entry("beforeShellExecution", handler))
        entries.append(entry(_EVENT_NAMES[event], handler, matchers.get(event, "")))
    return [SettingsPatch(_FILE, tuple(entries), frame='{"version": 1}')]


HOOKS = Hooks(
    [_FILE],
    _emit,
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Trust the workspace in Cursor.",
    also_runs="claude",
)
