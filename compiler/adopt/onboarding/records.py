"""Finds the folders of decision records that a repository already keeps."""

import re

from instructc.compiler.source.discovery import is_record_file
from instructc.compiler.source.finding import project_folders
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_RECORD_FOLDER = re.compile(
    r"(?i)adrs?|(architecture[_-]|architectural[_-]|design[_-])?decisions?([_-](records|log))?"
)
_NUMBERED = re.compile(r"(?i)(adr[_-]?)?\d")


def decision_folders(tree: Tree) -> list[str]:
    """Each folder with numbered records, if its name or `.adr-dir` says so. None lies inside another."""
    configured = tree.resolve(paths.join(tree.read_leniently(".adr-dir").strip() or ".."))
    found: list[str] = []
    for folder in filter(None, project_folders(tree)):
        is_named = folder == configured or _RECORD_FOLDER.fullmatch(paths.name(folder))
        if not is_named or any(paths.within(folder, outer) for outer in found):
            continue
        if any(_is_numbered_record(tree, path) for path in tree.walk(folder)):
            found.append(folder)
    return found


def _is_numbered_record(tree: Tree, path: str) -> bool:
    is_record = path.endswith(".md") and is_record_file(path)
    return bool(is_record and _NUMBERED.match(paths.name(path)) and tree.read_leniently(path))
