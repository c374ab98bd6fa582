"""Sets keys of config.yaml or of a document. Comments and other lines stay as they are."""

import re
from typing import Any

from instructc.schemas.diagnostic import Location
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.targets.registry import AGENTS

Values = dict[tuple[str, ...], Any]
"""By the keys that lead to it, each new value."""
REMOVED = object()
"""The value that removes a key, and the mappings that are then empty."""
_NOTE_OF_INIT = "# the size at `init`"
_ORPHANED_NOTE = re.compile(rf"(?m)^[ \t]*{_NOTE_OF_INIT}.*\n")


def config_with(tree: Tree, values: Values, *, notes_limits: bool = False) -> dict[str, Content]:
    """The edit that sets the values, if there are any. The file need not exist. Raises InputError."""
    if not values:
        return {}

    def change(data: Any) -> None:
        for keys, value in values.items():
            _set(data, keys, value)

    old = tree.read_source(paths.CONFIG) if tree.file(paths.CONFIG) else ""
    # The editor keeps the comment of a removed key as a line of its own.
    text = _ORPHANED_NOTE.sub("", editing.edit_yaml(old, change, Location(paths.CONFIG)))
    limits = {keys: value for keys, value in values.items() if notes_limits and keys[0] == "limits"}
    for (_, agent, key), value in limits.items():
        note = f"{_NOTE_OF_INIT}; {AGENTS[agent].limits[key]} is advised"
        text = re.sub(rf"(?m)^ +{key}: {value}$", rf"\g<0> {note}", text, count=1)
    return {paths.CONFIG: editing.as_saved(tree, paths.CONFIG, text)}


def document_with(tree: Tree, path: str, keys: dict[str, Any]) -> dict[str, Content]:
    """The edit that sets keys of a document's front matter. Raises InputError."""
    text = editing.edit_front_matter(tree.read_source(path), editing.setting(keys), path)
    return {path: editing.as_saved(tree, path, text)}


def _set(data: Any, keys: tuple[str, ...], value: Any) -> None:
    key = keys[0] if keys[0] in data else editing.key_in(data, keys[0])
    if len(keys) > 1:
        data[key] = data.get(key) or {}
        _set(data[key], keys[1:], value)
    if value is not REMOVED and len(keys) == 1:
        data[key] = editing.as_typed(value)
    elif value is REMOVED and (len(keys) == 1 or not data[key]):
        data.pop(key, None)
