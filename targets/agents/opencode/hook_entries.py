"""Our plugin for opencode, which has no hooks that run a command."""

import json

from instructc.schemas.output import FileOutput
from instructc.schemas.repo.tree import Verbatim
from instructc.targets.emitters import HookNeeds, Hooks
from instructc.targets.shared.hook_command import alias
from instructc.targets.shared.hook_entries import TEAM_EVENTS, needed_events, seconds_needed

_FILE = ".opencode/plugins/instructc.js"


def _emit(needs: HookNeeds) -> list[FileOutput]:
    from importlib import resources  # Deferred: slow to import.

    template = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")
    text = template.replace("__EVENTS__", json.dumps(needed_events(needs)))
    text = text.replace("__SECONDS__", str(seconds_needed(needs)))
    text = text.replace("__AT_START__", json.dumps(alias(at_start=True)))
    text = text.replace("__LATER__", json.dumps(alias(at_start=False)))
    return [FileOutput(_FILE, Verbatim(text.encode()))]


HOOKS = Hooks(
    [_FILE],
    _emit,
    whole_files=[_FILE],
    events=TEAM_EVENTS,
    can_inject=True,
    trust="opencode loads the plugin without asking, unless it is started with `--pure`.",
    loads_rules_on=(),
)
