"""Junie: the root AGENTS.md, unless `.junie` has its own. From users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent
from instructc.targets.emitters import RuleFiles
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.reader import Reader


class _Reader(Reader):
    first_of = (".junie/AGENTS.md", paths.AGENTS_MD, ".junie/guidelines.md")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from super().load(tree, session)
        if tree.file(paths.AGENTS_MD) and not self.hidden_by(tree, paths.AGENTS_MD):
            for path in (".junie/playbook.md", *RuleFiles(".junie/rules", ".md").paths_in(tree)):
                yield from load_file(tree, path, "launch", "read beside AGENTS.md")


AGENT = Agent(name="junie", reads=_Reader)
