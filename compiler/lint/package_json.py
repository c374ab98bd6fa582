"""What `lint` needs of a package.json."""

import json
from typing import Any, NamedTuple

from instructc.schemas.repo.tree import Tree

_DEPENDENCIES = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")


class Package(NamedTuple):
    name: str
    scripts: dict[str, str]
    programs: list[str]
    dependencies: dict[str, list[str]]
    """The ranges of each: a library has one for its users, and one for its own tests."""
    engines: dict[str, str]
    pinned: dict[str, str]
    """By `packageManager` or Volta."""


def read_package(tree: Tree, path: str) -> Package | None:
    """None if the file cannot be understood."""
    try:
        data = json.loads(tree.read_leniently(path))
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict):
        return None
    dependencies: dict[str, list[str]] = {}
    for key in _DEPENDENCIES:
        for name, wanted in _strings(data.get(key)).items():
            dependencies.setdefault(name, []).append(wanted)
    fields = _strings(data)
    name = fields.get("name", "")
    programs = [name.rpartition("/")[2]] if "bin" in fields else list(_strings(data.get("bin")))
    manager, _, version = fields.get("packageManager", "").partition("@")
    pinned = _strings(data.get("volta")) | {manager: version.partition("+")[0]}
    scripts, engines = _strings(data.get("scripts")), _strings(data.get("engines"))
    return Package(name, scripts, programs, dependencies, engines, pinned)


def _strings(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        return {}
    return {key: text for key, text in value.items() if isinstance(text, str)}
