"""Tells the instruction files that `absorb` would take from those to leave alone."""

from collections.abc import Sequence

from instructc.compiler.source.finding import Found
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.ownership.installers import Installers
from instructc.compiler.workspace.ownership.lock import Lock
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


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
