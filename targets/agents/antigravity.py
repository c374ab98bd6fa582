"""Antigravity: AGENTS.md and GEMINI.md in each folder, beside its rules. From users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.agents.windsurf import WindsurfRules
from instructc.targets.emitters import SHARED_SKILLS, Header, RuleFiles, Trigger
from instructc.targets.loading import Load, Session, load_each, triggered
from instructc.targets.reader import CuttingReader
from instructc.targets.shared import dialect
from instructc.targets.shared.rule_header import read_header


class _FilesWithTrigger(RuleFiles):
    """Only a file with a `trigger` is a rule. Projects keep other tools' texts in these folders too."""

    def paths_in(self, tree: Tree, folder: str = "") -> list[str]:
        found = super().paths_in(tree, folder)
        return [path for path in found if "trigger" in read_header(tree.read_leniently(path)).keys]


_RULE_FILES = _FilesWithTrigger(".agents/rules", ".md", has_subfolders=False)
_OLDER = _FilesWithTrigger(".agent/rules", ".md", has_subfolders=False)


class _Rules(WindsurfRules):
    """Windsurf's format, but the globs are one text."""

    files = _RULE_FILES

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        if not patterns:
            return super().header(trigger)
        return Header(f"---\ntrigger: glob\nglobs: {quote(','.join(patterns))}\n---\n", is_exact)


class _Reader(CuttingReader):
    skill_folders = (SHARED_SKILLS, ".agent/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from map(self.cut, load_each(tree, (paths.AGENTS_MD, "GEMINI.md"), session))
        rules = _Rules()
        for files in (_RULE_FILES, _OLDER):
            with_trigger = set(files.paths_in(tree))
            for path in RuleFiles(files.folder, files.suffix).paths_in(tree):
                load = Load(path, "never", "it has no `trigger`", tree.read_leniently(path))
                if path in with_trigger:
                    always = load._replace(arrives="launch", reason="always applies")
                    load = triggered(always, rules.read(load.text), rules, session)
                yield self.cut(load)


AGENT = Agent(
    name="antigravity",
    other_names=("antigravity-ide",),
    limits={"file_bytes": 24_000, "reserved_bytes": 0},
    own_files=OwnFiles(rule_folders=(_OLDER,)),
    reads=_Reader,
    rules=_Rules(),
)
