"""Kiro: every AGENTS.md at launch, beside its steering files. From its docs and users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import Agent
from instructc.targets.emitters import Header, Rule, RuleFiles, Rules, Skills, Trigger
from instructc.targets.loading import Load, Session
from instructc.targets.reader import Reader
from instructc.targets.shared import dialect
from instructc.targets.shared.loads import load_first, load_rules
from instructc.targets.shared.rule_header import read_header

_SKILLS = ".kiro/skills"


class _Rules(Rules):
    files = RuleFiles(".kiro/steering", ".md", has_subfolders=False)
    has_when = True

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = "always"
        if patterns:
            keys = f"fileMatch\nfileMatchPattern:{dialect.yaml_list(patterns)}"
        elif trigger.when:
            name, description = (quote(dialect.description(text)) for text in (trigger.name, trigger.when))
            keys = f"auto\nname: {name}\ndescription: {description}"
        return Header(f"---\ninclusion: {keys}\n---\n", is_exact)

    def read(self, text: str) -> Rule:
        header = read_header(text)
        match header.word("inclusion"):
            case "filematch":
                return Rule("scoped", header.patterns("filematchpattern"))
            case "auto":
                return Rule("described")
            case "manual":
                return Rule("manual")
            case "always" | "":
                return Rule("always")
        return Rule("always", misread=f"`inclusion: {header.text('inclusion')[:40]}` is not known")


class _Reader(Reader):
    nested = "everywhere"
    skill_folders = (_SKILLS,)

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from load_first(tree, self.first_of, "", "launch", "read at launch")
        for folder in tree.folders():
            if folder and paths.AGENTS_MD in tree.entries(folder):
                yield from load_first(
                    tree, self.first_of, folder, "launch", "Kiro loads every nested AGENTS.md"
                )
        yield from load_rules(tree, _Rules(), session)


def describe(config: Config) -> Agent:
    return Agent(name="kiro", reader=_Reader(), rules=_Rules(), skills=Skills(_SKILLS))
