"""Our entries in Gemini CLI's settings."""

from functools import partial

from instructc.schemas.output import SettingsPatch
from instructc.schemas.repo import paths
from instructc.targets.agents.gemini.events import EVENT_NAMES, SUBAGENT_TOOL
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, COMPACTED, SESSION_START
from instructc.targets.shared.hook_command import hook_command
from instructc.targets.shared.hook_entries import TEAM_EVENTS, group_entry, needed_events, seconds_needed

_FILE = ".gemini/settings.json"
_TOOLS = f"{SUBAGENT_TOOL}|read_file|read_many_files|replace|run_shell_command|write_file"
_MATCHERS = {BEFORE_TOOL: f"^(grep_search|{_TOOLS})$", AFTER_TOOL: f"^({_TOOLS})$", COMPACTED: "manual"}
_DEFAULT_SECONDS = 60


def _emit(folder: str, needs: HookNeeds) -> list[SettingsPatch]:
    entries = []
    for event in needed_events(needs):
        handler: dict[str, object] = {"command": hook_command("gemini", at_start=event == SESSION_START)}
        if seconds_needed(needs) > _DEFAULT_SECONDS:
            handler["timeout"] = 1000 * seconds_needed(needs)
        entries.append(group_entry(EVENT_NAMES[event], handler, _MATCHERS.get(event, "")))
    return [SettingsPatch(paths.child(folder, _FILE), tuple(entries))]


HOOKS = Hooks(
    [_FILE],
    partial(_emit, ""),
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Trust the folder in Gemini CLI, and start it at the root, or in a folder with settings of ours.",
    only_at_root=True,
    in_package=_emit,
    off_switches=[(_FILE, ("hooksConfig", "enabled"), False)],
    loads_rules_on=(),
    loads_nested_on=("read", "edit", "create"),
)
