"""Kiro: every AGENTS.md at launch, beside its steering files. From its docs and users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import Agent
from instructc.targets.emitters import Header, Mode, RuleFiles, Rules, Skills, Trigger
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.reader import Reader
from instructc.targets.shared import dialect

_SKILLS = ".kiro/skills"
_MODES: dict[str, Mode] = {"always": "always", "filematch": "scoped", "auto": "described", "manual": "manual"}


class _Rules(Rules):
    files = RuleFiles(".kiro/steering", ".md", has_subfolders=False)
    has_when = True
    mode_key, patterns_key = "inclusion", "filematchpattern"
    modes = _MODES

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = "always"
        if patterns:
            keys = f"fileMatch\nfileMatchPattern:{dialect.yaml_list(patterns)}"
        elif trigger.when:
            name, description = (quote(dialect.description(text)) for text in (trigger.name, trigger.when))
            keys = f"auto\nname: {name}\ndescription: {description}"
        return Header(f"---\ninclusion: {keys}\n---\n", is_exact)


class _Reader(Reader):
    nested = "everywhere"
    skill_folders = (_SKILLS,)

    def entry_files(self, tree: Tree, session: Session) -> Iterator[Load]:
        for folder in tree.folders():
            reason = "Kiro loads every nested AGENTS.md" if folder else "read at launch"
            if paths.AGENTS_MD in tree.entries(folder):
                yield from load_file(tree, paths.child(folder, paths.AGENTS_MD), "launch", reason)


AGENT = Agent(name="kiro", reads=_Reader, rules=_Rules(), skills=Skills(_SKILLS))
