"""Roo Code: the root AGENTS.md beside its own unscoped rules. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.tree import Tree
from instructc.targets.base import Agent, RuleFiles
from instructc.targets.loading import Load, Session, load_file


class Roo(Agent):
    name = "roo"

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from super().load(tree, session)
        for path in RuleFiles(".roo/rules", "").paths_in(tree) or [".roorules"]:
            yield from load_file(tree, path, "launch", "read at launch")
