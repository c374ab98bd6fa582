"""Our entries in Cursor's hook file. It runs Claude Code's too, and the hook then answers only through these.

It may append its input to the command, so nothing can follow that. Only status 2 would refuse a call.
"""

from instructc.schemas.output import SettingsPatch
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, COMPACTED, SESSION_START, STOP
from instructc.targets.shared.hook_command import git_command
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
    matchers = {BEFORE_TOOL: "Write|Delete", AFTER_TOOL: "Write|Delete|Read|Shell"}
    if needs.deny_read:
        matchers[BEFORE_TOOL] += "|Read|Grep"
    entries = []
    for event in needed_events(needs):
        handler: dict[str, object] = {"command": git_command("", at_start=event == SESSION_START)}
        if needs.events or needs.checks:
            handler["timeout"] = seconds_needed(needs)
        if event == AFTER_TOOL:
            entries.append(entry("postToolUseFailure", handler, "Shell"))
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
