"""What the agents' hook entries have in common: when the hook must run, for how long, and their shape."""

import json
import math
from collections.abc import Mapping
from typing import get_args

from instructc.schemas.config import HookEvent
from instructc.schemas.output import SettingsEntry
from instructc.targets.emitters import HookNeeds
from instructc.targets.hook_call import AFTER_TOOL, BEFORE_TOOL, CHECK_SECONDS, COMPACTED, SESSION_START, STOP
from instructc.targets.shared.hook_command import GUARD_COMMAND

TEAM_EVENTS = get_args(HookEvent)
_OWN_SECONDS = 10
"""Allowed for the hook's own work, on top of the team's commands."""


def needed_events(needs: HookNeeds) -> list[str]:
    """The events of `hook_call` on which the hook has work to do."""
    is_needed = {
        SESSION_START: True,  # There, a hook that cannot run says so.
        BEFORE_TOOL: True,  # It guards its own files.
        AFTER_TOOL: needs.injects or needs.checks or "after-edit" in needs.events,
        COMPACTED: needs.injects,
        STOP: "stop" in needs.events,
    }
    return [event for event in is_needed if is_needed[event]]


def seconds_needed(needs: HookNeeds) -> int:
    """How long a call may take. It is in whole minutes, so that an entry seldom changes."""
    return 60 * math.ceil((needs.timeout + CHECK_SECONDS * needs.checks + _OWN_SECONDS) / 60)


def entry(event: str, handler: Mapping[str, object], matcher: str = "") -> SettingsEntry:
    """An entry of a file that lists handlers under each event."""
    if matcher:
        handler = {**handler, "matcher": matcher}
    return SettingsEntry(("hooks", event), json.dumps(handler), GUARD_COMMAND)


def group_entry(event: str, handler: Mapping[str, object], matcher: str = "") -> SettingsEntry:
    """An entry of a file that lists groups of handlers under each event, as Claude Code's does."""
    group: dict[str, object] = {}
    if matcher:
        group["matcher"] = matcher
    group["hooks"] = [{"type": "command", **handler}]
    return SettingsEntry(("hooks", event), json.dumps(group), GUARD_COMMAND)
