"""Roo Code: the root AGENTS.md beside its own unscoped rules. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import RuleFiles
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.reader import Reader

_RULES = RuleFiles(".roo/rules", "")
_LAUNCH_FILE = ".roorules"
_FALLBACKS = (_LAUNCH_FILE, ".clinerules")
_OWN_FILES = OwnFiles(
    launch_file=_LAUNCH_FILE,
    rule_folders=[RuleFiles(_RULES.folder, suffix) for suffix in (".md", ".mdc", ".txt")],
)
_MODE_PREFIX = "rules-"


class _Reader(Reader):
    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from super().load(tree, session)
        for path in sorted(_RULES.paths_in(tree)) or list(filter(tree.file, _FALLBACKS))[:1]:
            yield from load_file(tree, path)
        for name in sorted(tree.entries(".roo")):
            if name.startswith(_MODE_PREFIX):
                reason = f"only in the mode {name.removeprefix(_MODE_PREFIX)}"
                for path in RuleFiles(f".roo/{name}", "").paths_in(tree):
                    yield from load_file(tree, path, "on-request", reason)


AGENT = Agent(name="roo", own_files=_OWN_FILES, reads=_Reader)
