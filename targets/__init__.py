"""One module for each agent. A new agent is a subclass of `Agent` and a line here."""

from collections.abc import Mapping

from instructc.schemas import paths
from instructc.targets.base import Agent
from instructc.targets.claude import Claude
from instructc.targets.codex import Codex
from instructc.targets.cursor import Cursor

AGENTS: Mapping[str, type[Agent]] = {
    agent.name: agent
    for agent in (
        Claude,
        Codex,
        Cursor,
    )
}

RULE_FILES = [agent.rules for agent in AGENTS.values() if agent.rules]
_ENTRY_NAMES = {paths.AGENTS_MD, *(name for agent in AGENTS.values() for name in agent.entry_names)}
_OWN_FOLDERS = (paths.GENERATED, *(rules.folder for rules in RULE_FILES))


def is_entry_path(path: str) -> bool:
    return paths.name(path) in _ENTRY_NAMES


def is_output_path(path: str, *, folder: bool = False) -> bool:
    """Whether some config makes instructc write such a file, or files in such a folder."""
    if folder:
        return any(paths.within(own, path) for own in _OWN_FOLDERS)
    return is_entry_path(path) or any(paths.within(path, own) for own in _OWN_FOLDERS)
