"""What stands in the way of a write: links, other repositories, and names that differ only in letter case."""

import unicodedata
from collections.abc import Iterator, Mapping

from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree


def folded(path: str) -> str:
    """The form in which macOS and Windows compare names."""
    return unicodedata.normalize("NFC", path).casefold()


def obstacles(tree: Tree, changes: Mapping[str, Content]) -> Iterator[Diagnostic]:
    """Why these changes cannot be written."""
    parents = {paths.BACKUPS, paths.STAGING, *map(paths.parent, changes)}
    folders = sorted({folder for parent in parents for folder in paths.chain(parent)})
    files = [path for path, content in changes.items() if content is not None]
    yield from _blocked_folders(tree, folders, changes)
    for path in files:
        if tree.kind(path) in ("folder", "special"):
            yield _blocked(path, "instructc must write a file here", "Move this away.")
    yield from _case_clashes(tree, folders, files, changes)
    for path in tree.outside_checkout(changes):
        message = f"{path} must change, but it lies outside this sparse checkout"
        fix = f"Run `git sparse-checkout add {paths.parent(path)}`, or use a full checkout."
        yield error("incomplete-checkout", Location(path), message, fix)


def _blocked_folders(tree: Tree, folders: list[str], changes: Mapping[str, Content]) -> Iterator[Diagnostic]:
    for folder in folders:
        kind, parent = tree.kind(folder), paths.parent(folder)
        # The `.instructions/` in a backup holds copies of sources, and is no tree of its own.
        is_backup = parent == paths.BACKUPS or paths.name(parent) == paths.EJECTED_BACKUPS
        if tree.is_repository(folder) and not is_backup:
            what = "another repository"
        elif kind in (None, "folder") or folder in changes:
            continue
        else:
            what = "a link" if kind == "link" else "not a folder"
        message = f"instructc must write below {folder}, which is {what}"
        yield _blocked(folder, message, "Put an ordinary folder here.")


def _case_clashes(
    tree: Tree, folders: list[str], files: list[str], changes: Mapping[str, Content]
) -> Iterator[Diagnostic]:
    existing = (paths.child(folder, name) for folder in folders for name in tree.entries(folder))
    spellings = {folded(path): path for path in existing if path not in changes}
    for path in (*folders, *files):
        other = spellings.get(folded(path))
        if other and not tree.kind(path) and not _is_emptied(tree, other, changes):
            message = f"this differs only in letter case from {path}, which is one file on macOS and Windows"
            yield _blocked(other, message, "Rename it.")


def _is_emptied(tree: Tree, folder: str, changes: Mapping[str, Content]) -> bool:
    inside = list(tree.walk(folder, everything=True))
    return bool(inside) and all(path in changes and changes[path] is None for path in inside)


def _blocked(path: str, message: str, fix: str) -> Diagnostic:
    return error("blocked-output", Location(path), message, fix)
