"""Tells the instruction files that `absorb` would take from ours, and from those that a tool installed."""

import re
from collections.abc import Sequence
from functools import cached_property

from instructc.compiler.source.finding import Found
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.ownership.lock import Lock
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_LOCK_NAME = re.compile(r"(?i)(^|[._-])lock([._-]|$)|^boost\.json$")
_OF_PACKAGES = re.compile(
    r"(?i)package|yarn|pnpm|bun|cargo|poetry|pdm|pixi|uv|gemfile|composer|pipfile|deno|flake"
)
_RECEIPTS = (".openskills.json", ".clawhub")
"""Some installers leave one in the skill's folder."""


def hand_written(tree: Tree, everything: Sequence[Found], source: Source, lock: Lock) -> list[Found]:
    """The files of a source tree's agents that instructc did not write, and that its config does not name."""

    def is_ours(path: str) -> bool:
        is_link = tree.kind(path) == "link" or tree.read_leniently(path).strip() == paths.AGENTS_MD
        if is_link:
            return path in lock.records
        return bool(ANY_BANNER.search(tree.read_leniently(path)))

    wanted = (each for each in everything if not each.agent or each.agent in source.config.agents)
    others = [each for each in wanted if not source.skipped.matches(each.path) and not is_ours(each.path)]
    installers = Installers(tree)
    others = [each for each in others if not installers.lock_of(each.path)]
    return [each for each in others if each.path not in source.in_place.paths]


class Installers:
    """Which files another tool has installed, by its own lock. It will update them, so they stay its own."""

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
