"""The file that `eject` leaves in the new folder, from which `init` can bring the source tree back."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from instructc.compiler.edit.moves import Relocation
from instructc.compiler.workspace.ownership.lock import format_lock
from instructc.schemas.output import Output, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

NAME = ".origin"
FOLDERS = ("docs/agents", "agent-docs", *(f"agent-docs-{number}" for number in range(2, 10)))
"""None is longer than `.instructions`, so that no text grows."""
_KEY_IN_SOURCE = f'\n  "{paths.SOURCE}/'
_KEY_IN_FOLDER = '\n  "./'


class Origin(NamedTuple):
    way_back: Relocation
    lock: str
    """The record of the outputs as they were, which tells later edits from them."""


def format_origin(
    relocation: Relocation, outputs: Mapping[str, Output], servers: Iterable[SettingsPatch]
) -> str:
    """`servers` stay in the agents' settings, and are ours again when the source tree comes back."""
    files = {
        paths.relative(new, relocation.folder): paths.relative(old, paths.SOURCE)
        for old, new in relocation.files.items()
        if not paths.within(old, paths.STATE)
    }
    staying = [
        output
        for path, output in outputs.items()
        if not isinstance(output, SettingsPatch)
        if path in relocation.files or not paths.within(path, paths.SOURCE)
    ]
    _, _, lock = format_lock([*staying, *servers]).partition("\n")
    fields = {
        "about": "Where these files came from. No agent reads this, and it may be deleted.",
        "files": files,
        "lock": lock.replace(_KEY_IN_SOURCE, _KEY_IN_FOLDER),
    }
    return json.dumps(fields, indent=2) + "\n"


def find_origin(tree: Tree) -> Origin | None:
    """The first one that can be read, and whose files are all still there."""
    for folder in FOLDERS:
        try:
            fields = json.loads(tree.read_leniently(f"{folder}/{NAME}"))
            lock = fields["lock"].replace(_KEY_IN_FOLDER, _KEY_IN_SOURCE)
            return Origin(_way_back(tree, folder, fields["files"]), lock)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            continue
    return None


def _way_back(tree: Tree, folder: str, origins: Mapping[str, str]) -> Relocation:
    """Files that people have added to the folder stay there. Raises ValueError if a file would be lost."""
    files = {}
    for path in tree.walk(folder, everything=True):
        inner = paths.relative(path, folder)
        if tree.kind(path) == "special":
            continue
        if inner in origins:
            files[path] = paths.join(paths.SOURCE, origins[inner])
            if not paths.within(paths.parent(files[path]), paths.SOURCE) or _is_reserved(files[path]):
                raise ValueError(inner)
        elif paths.within(inner, paths.EJECTED_BACKUPS) and inner.endswith(".bak"):
            files[path] = paths.BACKUPS + inner.removeprefix(paths.EJECTED_BACKUPS)
    if len(set(files.values())) < len(files) or any(f"{folder}/{inner}" not in files for inner in origins):
        raise ValueError(folder)
    return Relocation(folder, paths.SOURCE, files)


def _is_reserved(path: str) -> bool:
    names = path.lower().replace("\\", "/").split("/")
    is_ours = path == paths.LOCK or paths.within(path, paths.STATE)
    return is_ours or "\0" in path or not {".git", ".."}.isdisjoint(names)
