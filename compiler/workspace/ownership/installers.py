"""Which files another tool has installed, by its own lock. It will update them, so they stay its own."""

import re
from functools import cached_property

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_LOCK_NAME = re.compile(r"(?i)(^|[._-])lock([._-]|$)|^boost\.json$")
_OF_PACKAGES = re.compile(
    r"(?i)package|yarn|pnpm|bun|cargo|poetry|pdm|pixi|uv|gemfile|composer|pipfile|deno|flake"
)
_RECEIPTS = (".openskills.json", ".clawhub")
"""Some installers leave one in the skill's folder."""


class Installers:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _locks(self) -> dict[str, str]:
        """The text of each lock at the root, or in a tool's folder there."""
        tree = self._tree
        hidden = [name for name in tree.entries("") if name[0] == "." and name not in (".git", paths.SOURCE)]
        return {
            paths.child(folder, name): tree.read_leniently(paths.child(folder, name))
            for folder in ("", *sorted(hidden))
            for name in sorted(tree.entries(folder))
            if _LOCK_NAME.search(name) and not _OF_PACKAGES.match(name)
        }

    def lock_of(self, path: str) -> str:
        """The file that lists this one by its path or, for a SKILL.md, by its skill's name. Else empty."""
        is_skill = paths.name(path) == paths.SKILL_MD
        place = paths.parent(path) if is_skill else path
        by_path = rf"(?<![\w./-]){re.escape(place)}(?![\w.-])"
        by_name = rf"""(?m)(?:^|[\s"'.]){re.escape(paths.name(place))}(?:["':\]]|$)"""
        for lock, text in self._locks.items():
            lists_skills = is_skill and "skill" in f"{lock} {text}".lower()
            if re.search(by_path, text) or (lists_skills and re.search(by_name, text)):
                return lock
        receipts = (f"{place}/{name}" for name in _RECEIPTS if is_skill)
        return next(filter(self._tree.kind, receipts), "")
