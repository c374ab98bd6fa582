"""Our entries in Claude Code's settings: its own denials where they are exact, and the hook."""

import json
import re
from collections.abc import Iterable, Iterator

from instructc.schemas.output import Output, SettingsEntry, SettingsPatch
from instructc.schemas.patterns.scope import Scope
from instructc.targets.agents.claude import patterns, personal
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.shared.hook_command import hook_command
from instructc.targets.shared.hook_entries import TEAM_EVENTS, group_entry, needed_events, seconds_needed
from instructc.targets.shared.hook_protocol import EVENT_NAMES, TOOL_FAILED

_CHANGING_TOOLS = "Bash|Edit|Monitor|MultiEdit|NotebookEdit|PowerShell|Write"
_DEFAULT_SECONDS = 60
_LAUNCH_FOLDER = "${CLAUDE_PROJECT_DIR:-.}"
"""The hook's own folder follows the model's `cd`, which may lead into a stranger's repository."""


def _emit(needs: HookNeeds) -> list[SettingsPatch]:
    return [SettingsPatch(personal.PROJECT_SETTINGS, (*_denials(needs), *_hooks(needs)))]


def _in_package(folder: str, needs: HookNeeds) -> list[Output]:
    return [SettingsPatch(f"{folder}/{personal.PROJECT_SETTINGS}", tuple(_hooks(needs)))]


def _denials(needs: HookNeeds) -> Iterator[SettingsEntry]:
    denied = [
        *(f"Edit({pattern})" for pattern in _exact_patterns(needs.deny_edit)),
        *(f"Read({pattern})" for pattern in _exact_patterns(needs.deny_read)),
        *(f"Bash({command} *)" for command in needs.deny_command),
    ]
    for rule in denied:
        has_inner_brackets = re.search(r"\(.*[()].", rule)
        if not has_inner_brackets:
            yield SettingsEntry(("permissions", "deny"), json.dumps(rule))


def _exact_patterns(scopes: Iterable[Scope]) -> Iterator[str]:
    """A wider entry would refuse harmless neighbours too; there the hook alone decides."""
    for scope in scopes:
        translated, is_exact = patterns.translate(scope)
        if is_exact and not scope.has_exclusions:
            yield from translated


def _hooks(needs: HookNeeds) -> Iterator[SettingsEntry]:
    matchers = {"PreToolUse": _CHANGING_TOOLS, "PostToolUse": f"{_CHANGING_TOOLS}|Read"}
    if needs.deny_read:
        matchers["PreToolUse"] += "|Grep|Read"
    names = dict.fromkeys(EVENT_NAMES[event] for event in needed_events(needs))
    if "PostToolUse" in names:
        names[TOOL_FAILED] = None  # A command that fails may have written first.
        matchers[TOOL_FAILED] = "Bash|PowerShell"
    for name in names:
        command = hook_command("claude", at_start=name == "SessionStart", folder=_LAUNCH_FOLDER)
        handler: dict[str, object] = {"command": command}
        if seconds_needed(needs) > _DEFAULT_SECONDS:
            handler["timeout"] = seconds_needed(needs)
        yield group_entry(name, handler, matchers.get(name, ""))


HOOKS = Hooks(
    [personal.PROJECT_SETTINGS],
    _emit,
    events=TEAM_EVENTS,
    can_inject=True,
    trust="Claude Code runs the hook when it is started at the root, or in a folder with settings of ours.",
    loads_rules_on=("read", "edit", "create"),
    only_at_root=True,
    in_package=_in_package,
    off_switches=[(personal.PROJECT_SETTINGS, ("disableAllHooks",), True)],
)
