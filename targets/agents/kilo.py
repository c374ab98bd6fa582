"""Kilo: AGENTS.md in each folder, and the files that kilo.jsonc names. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import SHARED_SKILLS, RuleFiles
from instructc.targets.loading import Load, Session, load_file, load_named
from instructc.targets.reader import Reader

_OLDER_RULES = RuleFiles(".kilocode/rules", ".md")
_OWN_FILES = OwnFiles(rule_folders=(RuleFiles(".kilo/rules", ".md"), _OLDER_RULES))


class _Reader(Reader):
    first_of = (paths.AGENTS_MD, "AGENT.md")
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".kilo/skills", ".claude/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        loads = list(super().load(tree, session))
        for path in _OLDER_RULES.paths_in(tree):
            loads += load_file(tree, path)
        yield from loads
        yield from load_named(tree, "kilo.jsonc", {load.path for load in loads})


AGENT = Agent(name="kilo", other_names=("kilocode",), own_files=_OWN_FILES, reads=_Reader)
