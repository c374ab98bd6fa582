"""Which places of a repository a text may speak of."""

import re
from collections.abc import Collection

from instructc.compiler.lint.subjects import Subject
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


def nearest(folder: str, folders: Collection[str]) -> str | None:
    """The deepest of `folders` that is this folder or holds it."""
    return next((each for each in reversed(paths.chain(folder)) if each in folders), None)


def spoken_of(subject: Subject, folders: Collection[str]) -> list[str]:
    """Of `folders`, the one nearest to a text, then those below it and those that it names."""
    home = nearest(subject.folder, folders)
    words = set(re.findall(r"[\w-]+", subject.text.lower()))
    others = (
        folder
        for folder in folders
        if paths.within(folder, subject.folder) or paths.name(folder).lower() in words
    )
    return list(dict.fromkeys([*([] if home is None else [home]), *sorted(others)]))


def is_unseen(tree: Tree, path: str) -> bool:
    """Whether only some checkouts have a file or folder: it is in a submodule, or git ignores its files."""
    if not path:
        return False
    if any(map(tree.is_repository, paths.chain(path))) or any(map(tree.is_ignored, (path, f"{path}/x"))):
        return True
    return not tree.kind(path) and any(
        re.search(
            rf"(?m)^/?(\*\*/)?{re.escape(paths.relative(path, above))}/",
            tree.read_leniently(paths.child(above, ".gitignore")),
        )
        for above in paths.chain(paths.parent(path))
    )
