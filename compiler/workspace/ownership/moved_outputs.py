"""Notices a folder that was renamed, with its AGENTS.md, while the scopes still have the old name."""

from collections.abc import Iterable, Iterator

from instructc.compiler.graph.project import Project
from instructc.compiler.workspace.ownership.alignment import BlockFinder
from instructc.compiler.workspace.ownership.lock import Lock
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


def renamed_folders(tree: Tree, project: Project, lock: Lock, strays: Iterable[str]) -> Iterator[Diagnostic]:
    """An error for each such scope: a build would leave the rule matching nothing, and forget the rename."""
    gone = [path for path in lock.records if paths.name(path) == paths.AGENTS_MD and not tree.kind(path)]
    for stray in strays if gone else ():
        finder = BlockFinder(tree.read_leniently(stray))
        for old in gone:
            bodies = (mark for mark in lock.records[old][-1] if mark.role == "body")
            ids = [mark.id for mark in bodies if finder.place_of(mark) is not None]
            for instruction in filter(None, map(project.live.get, ids)):
                if instruction.document.scope.folder == paths.parent(old) != "":
                    yield _outdated_scope(instruction.document, paths.parent(old), stray)


def _outdated_scope(document: Document, old: str, stray: str) -> Diagnostic:
    new = paths.parent(stray)
    message = f"{old}/ was renamed to {new}/, but this scope still has the old name"
    fix = (
        f"Write `{new}/` for `{old}/` in the scopes, as `instructc lint --fix` does after `git mv`. "
        f"Then build. If the scope is right, delete {stray}."
    )
    return error("renamed-folder", document.at("scope"), message, fix)
