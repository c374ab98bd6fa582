"""Names for new documents, which are free and valid on every system."""

import re
from collections.abc import Sequence

from instructc.compiler.edit import prose
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


class Names:
    """Gives out ids that no file has, in any letter case."""

    def __init__(self, tree: Tree) -> None:
        files = tree.walk(paths.SOURCE, everything=True)
        self._taken = {path.casefold().replace("/skill.md", ".md") for path in files}

    def is_free(self, *parts: str) -> bool:
        return _file_of(_id_of(parts)) not in self._taken

    def free(self, *parts: str) -> str:
        """Takes the id of these parts, or else the first free one with a number."""
        wanted = _id_of(parts)
        id, number = wanted, 1
        while _file_of(id) in self._taken:
            number += 1
            id = f"{wanted}-{number}"
        self._taken.add(_file_of(id))
        return id


def _id_of(parts: Sequence[str]) -> str:
    return "/".join(safe_name(name) for part in parts for name in part.split("/") if name)


def _file_of(id: str) -> str:
    return f"{paths.SOURCE}/{id}.md".casefold()


def safe_name(name: str) -> str:
    """The name itself, if it can be a file's on every system and means nothing to an agent; else its slug."""
    is_reserved = prose.slug(name.split(".")[0]).endswith("-notes") or name.endswith(".local")
    if re.fullmatch(r"\w([\w.-]{0,78}\w)?", name) and not is_reserved:
        return name
    return prose.slug(name)
