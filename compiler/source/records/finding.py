"""Finds the folders of decision records and specs that a repository already keeps."""

import re
from collections.abc import Iterator

from instructc.compiler.source.discovery import holds_outputs, is_record_file
from instructc.compiler.source.finding import project_folders
from instructc.compiler.source.records.layouts import LAYOUTS
from instructc.schemas.config import SourceFolder
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_RECORD_FOLDER = re.compile(
    r"(?i)adrs?|(architecture[_-]|architectural[_-]|design[_-]|technical[_-])?decisions?([_-](records|log))?"
)
_NUMBERED = re.compile(r"(?i)([a-z]{2,10}[_-]|adr)?\d")


def find_sources(tree: Tree) -> list[SourceFolder]:
    """None lies inside another."""
    configured = tree.resolve(paths.join(tree.read_leniently(".adr-dir").strip() or ".."))
    found: list[SourceFolder] = []
    for folder in sorted(filter(None, _folders(tree))):
        if any(paths.within(folder, outer.path) for outer in found):
            continue
        if _holds_decisions(tree, folder, configured):
            found.append(SourceFolder(folder, "decision"))
        elif _holds_features(tree, folder):
            found.append(SourceFolder(folder, "spec"))
    return found


def _folders(tree: Tree) -> Iterator[str]:
    """With the top two levels of hidden folders, such as `.decisions` and `.kiro/specs`."""
    for folder in project_folders(tree):
        yield folder
        for top in (paths.child(folder, name) for name in tree.entries(folder) if name.startswith(".")):
            inner = [paths.child(top, name) for name in tree.entries(top)] if tree.is_ours(top) else []
            yield from (each for each in (top, *inner) if tree.is_ours(each) and not holds_outputs(each))


def _holds_decisions(tree: Tree, folder: str, configured: str | None) -> bool:
    """By its own name or `.adr-dir`, or else by a file whose name says that it is one."""
    if folder == configured or _RECORD_FOLDER.fullmatch(paths.name(folder).lstrip(".")):
        records = (path for path in tree.walk(folder) if is_record_file(path))
        return any(_NUMBERED.match(paths.name(path)) and tree.read_leniently(path) for path in records)
    names = [name for name in tree.entries(folder) if is_record_file(name)]
    return bool(names) and all(re.match(r"(?i)adr[_-]?\d", name) for name in names)


def _holds_features(tree: Tree, folder: str) -> bool:
    layout = next((each for each in LAYOUTS if each.is_home(tree, folder)), None)
    if layout is None:
        return False
    features = (each for each in tree.folders(folder) if layout.is_feature(tree, each))
    return any(
        is_record_file(path) and tree.read_leniently(path) for each in features for path in tree.walk(each)
    )
