"""A Makefile or justfile together with the files that it includes."""

import re

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_HOLDS_NO_TASKS = re.compile(r"(?i)\benv\b|\.d\b|deps?\b")


def with_includes(tree: Tree, path: str, include: re.Pattern[str]) -> str | None:
    """Their text, with continued lines joined. None if one is not here. `include` finds their names."""
    texts, pending = {}, [path]
    while pending:
        file = pending.pop()
        if file in texts:
            continue
        texts[file] = tree.read_leniently(file).replace("\\\n", " ")
        for name in " ".join(include.findall(texts[file])).split():
            included = tree.file(paths.join(paths.parent(path), name))
            if included:
                pending.append(included)
            elif not _HOLDS_NO_TASKS.search(name):
                return None
    return "\n".join(texts.values())
