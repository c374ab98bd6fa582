"""The emitter of an agent's hook entries: when the hook must run, for how long, and their shape."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from instructc.schemas.config import HookEvent
from instructc.schemas.output import Output, SettingsEntry, SettingsPatch
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.signs import GUARD_COMMAND
from instructc.targets.hook_call import CHECK_SECONDS, Event
from instructc.targets.shared.hook_command import hook_command

Touch = Literal["read", "edit", "create"]
"""What an agent does to a file with one of its own tools."""
_OWN_SECONDS = 10
"""Allowed for the hook's own work, on top of the team's commands."""


class HookNeeds(NamedTuple):
    """What a source tree asks of one agent's hooks."""

    deny_edit: Sequence[Scope] = ()
    deny_read: Sequence[Scope] = ()
    deny_command: Sequence[str] = ()
    injects: bool = False
    """Whether the hook gives text. It then runs after each read, edit and command, and on compaction."""
    checks: bool = False
    """Whether a rule has `deny_text` or `run`. The hook then also runs after each edit and command."""
    events: Sequence[HookEvent] = ()
    """Those on which the team has a hook for this agent."""
    timeout: int = 0
    """In seconds, the longest that the team's hooks may take on one event."""

    @property
    def moments(self) -> list[str]:
        """Each `Event` on which the hook has work to do."""
        is_needed = {
            Event.SESSION_START: True,  # There, a hook that cannot run says so.
            Event.BEFORE_TOOL: True,  # It guards its own files.
            Event.AFTER_TOOL: self.injects or self.checks or "after-edit" in self.events,
            Event.COMPACTED: self.injects,
            Event.STOP: "stop" in self.events,
        }
        return [event for event in is_needed if is_needed[event]]

    @property
    def seconds(self) -> int:
        """How long a call may take. It is in whole minutes, so that an entry seldom changes."""
        return 60 * math.ceil((self.timeout + CHECK_SECONDS * self.checks + _OWN_SECONDS) / 60)


class Listener(NamedTuple):
    """An entry that runs the hook on an `Event`, under the agent's name for that."""

    event: str
    name: str
    matcher: str = ""
    for_reads: str = ""
    """Added to the matcher where a rule denies reading."""
    fields: Mapping[str, object] = {}


class Hooks:
    """How an agent comes to run the hook. A subclass sets `files`, `agent` and `listeners`."""

    files: Sequence[str]
    """Every path that `emit` may write."""
    whole_files: Sequence[str] = ()
    """Those of `files` that are ours alone."""
    frame = "{}"
    agent = ""
    """What its command passes as `--agent`."""
    listeners: Sequence[Listener] = ()
    has_type = True
    """Whether a handler says that it is a command."""
    is_grouped = True
    """Whether its file lists groups of handlers under each event, as Claude Code's does, or handlers."""
    default_seconds: int | None = None
    """The agent's own time limit. If it is not known, an entry has one wherever the hook runs commands."""
    timeout_key = "timeout"
    timeout_units = 1
    """How many of them make a second."""
    trust = ""
    """One sentence: what a person must trust or approve before the hook runs."""
    only_at_root = False
    """Whether the agent reads only the settings of the folder in which it starts."""
    from_main_checkout = False
    """Whether, in a linked worktree, it reads the entries of the main checkout."""
    also_runs = ""
    """Another agent whose entries it runs too."""
    off_switches: Sequence[tuple[str, tuple[str, ...], bool]] = ()
    """The settings that turn all hooks off: a file, its keys and the value."""
    loads_rules_on: Sequence[Touch] = ("read",)
    """When the agent loads a scoped rule file of its own."""
    loads_nested_on: Sequence[Touch] = ("read",)
    """When it loads an AGENTS.md below its launch folder, if its reader's `nested` is "on-read"."""

    def emit(self, needs: HookNeeds) -> Output:
        """A patch for a person's settings file; a whole file for one that is ours alone."""
        return SettingsPatch(self.files[0], tuple(self.entries(needs)), self.frame)

    def in_package(self, folder: str, needs: HookNeeds) -> list[Output]:
        """What holds an agent that reads `only_at_root`, when it starts in that folder."""
        patch = SettingsPatch(f"{folder}/{self.files[0]}", tuple(self.entries(needs)), self.frame)
        return [patch] if self.only_at_root else []

    def command(self, at_start: bool) -> str:
        return hook_command(self.agent, at_start=at_start)

    def entries(self, needs: HookNeeds) -> Iterator[SettingsEntry]:
        runs_commands = needs.events or needs.checks
        has_limit = needs.seconds > self.default_seconds if self.default_seconds else runs_commands
        for event, name, matcher, for_reads, fields in self.listeners:
            if event not in needs.moments:
                continue
            handler: dict[str, object] = {"type": "command"} if self.has_type else {}
            handler.update(command=self.command(event == Event.SESSION_START), **fields)
            if has_limit:
                handler[self.timeout_key] = self.timeout_units * needs.seconds
            matching = {"matcher": matcher + (for_reads if needs.deny_read else "")} if matcher else {}
            entry = {**matching, "hooks": [handler]} if self.is_grouped else {**handler, **matching}
            yield SettingsEntry(("hooks", name), json.dumps(entry), GUARD_COMMAND)
