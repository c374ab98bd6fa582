"""Our entries in Codex's hook file. A person approves each one again when it changes, so they hardly vary."""

from instructc.schemas.output import SettingsPatch
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import STOP
from instructc.targets.shared.hook_command import hook_command
from instructc.targets.shared.hook_entries import TEAM_EVENTS, group_entry, needed_events, seconds_needed
from instructc.targets.shared.hook_protocol import EVENT_NAMES

_FILE = ".codex/hooks.json"
_MATCHERS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash|apply_patch"}
_DEFAULT_SECONDS = 600
_MOST_TOKENS = 20_000
"""By default Codex cuts added text at about 10,000 bytes, which few letters of some scripts fill."""


def _emit(needs: HookNeeds) -> list[SettingsPatch]:
    entries = []
    for name in dict.fromkeys(EVENT_NAMES[event] for event in needed_events(needs)):
        handler: dict[str, object] = {"command": hook_command("codex", at_start=name == "SessionStart")}
        if name != EVENT_NAMES[STOP]:
            handler["additionalContextLimit"] = _MOST_TOKENS
        if seconds_needed(needs) > _DEFAULT_SECONDS:
            handler["timeout"] = seconds_needed(needs)
        entries.append(group_entry(name, handler, _MATCHERS.get(name, "")))
    return [SettingsPatch(_FILE, tuple(entries))]


HOOKS = Hooks(
    [_FILE],
    _emit,
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Trust the project in Codex, and approve each hook with `/hooks`.",
    off_switches=[(".codex/config.toml", ("features", key), False) for key in ("hooks", "codex_hooks")],
    loads_rules_on=(),
    loads_nested_on=(),
    from_main_checkout=True,
)
