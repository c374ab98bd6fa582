"""Our file of hooks for Copilot. People may add to it, as to any settings file."""

from instructc.schemas.output import SettingsPatch
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, COMPACTED, SESSION_START, STOP
from instructc.targets.shared.hook_command import hook_command
from instructc.targets.shared.hook_entries import TEAM_EVENTS, entry, needed_events, seconds_needed

_FILE = ".github/hooks/instructc.json"
_EVENT_NAMES = {
    SESSION_START: "sessionStart",
    BEFORE_TOOL: "preToolUse",
    AFTER_TOOL: "postToolUse",
    COMPACTED: "preCompact",
    STOP: "agentStop",
}
_TOOLS = "apply_patch|bash|create|edit|powershell|view"
_MATCHERS = {BEFORE_TOOL: f"{_TOOLS}|grep|rg", AFTER_TOOL: _TOOLS}


def _emit(needs: HookNeeds) -> list[SettingsPatch]:
    entries = []
    for event in needed_events(needs):
        command = hook_command("copilot", at_start=event == SESSION_START)
        handler: dict[str, object] = {"type": "command", "command": command}
        if needs.events or needs.checks:
            handler["timeoutSec"] = seconds_needed(needs)
        entries.append(entry(_EVENT_NAMES[event], handler, _MATCHERS.get(event, "")))
    return [SettingsPatch(_FILE, tuple(entries), frame='{"version": 1}')]


HOOKS = Hooks(
    [_FILE],
    _emit,
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Trust the repository's root in Copilot.",
    also_runs="claude",
    off_switches=[(path, ("disableAllHooks",), True) for path in (_FILE, ".github/copilot/settings.json")],
)
