"""Our entries in Gemini CLI's settings."""

from instructc.schemas.output import SettingsPatch
from instructc.targets.agents.gemini.events import EVENT_NAMES, SUBAGENT_TOOL
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, COMPACTED
from instructc.targets.shared.hook_command import hook_command_for
from instructc.targets.shared.hook_entries import TEAM_EVENTS, group_entry, needed_events, seconds_needed

_FILE = ".gemini/settings.json"
_TOOLS = f"{SUBAGENT_TOOL}|read_file|read_many_files|replace|run_shell_command|write_file"
_MATCHERS = {BEFORE_TOOL: f"^(grep_search|{_TOOLS})$", AFTER_TOOL: f"^({_TOOLS})$", COMPACTED: "manual"}
_DEFAULT_SECONDS = 60


def _emit(needs: HookNeeds) -> list[SettingsPatch]:
    handler: dict[str, object] = {"command": hook_command_for("gemini")}
    if seconds_needed(needs) > _DEFAULT_SECONDS:
        handler["timeout"] = 1000 * seconds_needed(needs)
    matchers = {event: _MATCHERS.get(event, "") for event in needed_events(needs)}
    if needs.injects:
        matchers.setdefault(BEFORE_TOOL, f"^{SUBAGENT_TOOL}$")
    entries = [group_entry(EVENT_NAMES[event], handler, matcher) for event, matcher in matchers.items()]
    return [SettingsPatch(_FILE, tuple(entries))]


HOOKS = Hooks(
    [_FILE],
    _emit,
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Trust the folder in Gemini CLI, and start it at the repository's root.",
    only_at_root=True,
    off_switches=[(_FILE, ("hooksConfig", "enabled"), False)],
    loads_rules_on=(),
    loads_nested_on=("read", "edit", "create"),
)
