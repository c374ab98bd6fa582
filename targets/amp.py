"""Amp: AGENTS.md in the working folder and those above it. From users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas import paths
from instructc.schemas.tree import Tree
from instructc.targets.base import Agent
from instructc.targets.loading import Load, Session


class Amp(Agent):
    name = "amp"
    first_of = (paths.AGENTS_MD, "AGENT.md", "CLAUDE.md")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        for folder in session.above:
            yield from self.load_first(tree, folder, "launch", "read at launch")
