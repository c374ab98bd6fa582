"""Cline: the AGENTS.md and all rules of the folder where it starts, at launch. The CLI is observed."""

from collections.abc import Iterator
from dataclasses import replace

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import SHARED_SKILLS, Rule, RuleFiles, Rules
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.reader import Reader
from instructc.targets.shared.rule_header import read_header

_LAUNCH_FILE = ".clinerules"
_NOT_RULES = ("workflows", "hooks", "skills")
_RULE_FILES = RuleFiles(".clinerules", ".md", has_subfolders=False, not_rules=_NOT_RULES)
_NEWER = RuleFiles(".cline/rules", ".md", has_subfolders=False)
_SUFFIXES = (".markdown", ".md", ".txt")
_ALL_RULE_FILES = [files._replace(suffix=suffix) for files in (_RULE_FILES, _NEWER) for suffix in _SUFFIXES]
"""Of two rules with one name, the later in this order wins."""
_NOT_WRITTEN = [files for files in _ALL_RULE_FILES if files != _RULE_FILES]


class _Rules(Rules):
    files = _RULE_FILES
    has_scopes = False

    def read(self, text: str) -> Rule:
        """The rule as Cline's docs describe it, and so as its author meant it."""
        header = read_header(text)
        if not header.is_yaml:
            return Rule("never", misread="Cline drops a rule whose front matter is not valid YAML")
        if header.word("disabled") == "true":
            return Rule("manual")
        if "paths" in header.keys:
            return Rule("scoped", header.keys["paths"])
        return Rule("always")


class _Reader(Reader):
    skill_folders = (SHARED_SKILLS, ".cline/skills", ".clinerules/skills", ".claude/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        for folder in session.above[:-1]:
            path = paths.child(folder, paths.AGENTS_MD)
            yield from load_file(tree, path, "never", "Cline reads only the folder where it starts")
        for name in (paths.AGENTS_MD, _LAUNCH_FILE):
            yield from load_file(tree, paths.child(session.cwd, name))
        yield from _one_for_each_name(list(_load_rules(tree, session.cwd)))

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        return super().skills(tree, replace(session, cwd=""))

    def as_sent(self, load: Load) -> str:
        return read_header(load.text).body if load.arrives == "launch" else load.text


def _load_rules(tree: Tree, folder: str) -> Iterator[Load]:
    for files in _ALL_RULE_FILES:
        top = tree.resolve(paths.child(folder, files.folder))
        for path in files.paths_in(tree, folder):
            text = tree.read_leniently(path)
            if paths.parent(path) == top:
                yield _load_rule(path, text)
            else:
                yield Load(path, "never", f"Cline reads no subfolder of {files.folder}", text)


def _load_rule(path: str, text: str) -> Load:
    rule = _Rules().read(text)
    match rule.mode:
        case "never":
            return Load(path, "never", rule.misread, text, fault="misread-front-matter")
        case "manual":
            return Load(path, "never", "disabled", text)
        case "scoped":
            return Load(path, "launch", "unscoped: Cline ignores `paths`", text, fault="misread-front-matter")
    return Load(path, "launch", "always applies", text)


def _one_for_each_name(rules: list[Load]) -> Iterator[Load]:
    winners = {_name_of(rule): rule for rule in rules if rule.arrives == "launch"}
    for rule in rules:
        winner = winners.get(_name_of(rule), rule)
        if rule.arrives == "launch" and winner is not rule:
            rule = rule._replace(arrives="never", reason=f"hidden by {winner.path}, which has the same name")
        yield rule


def _name_of(rule: Load) -> str:
    return read_header(rule.text).word("name") or paths.stem(paths.name(rule.path)).lower()


AGENT = Agent(
    name="cline",
    is_observed=True,
    own_files=OwnFiles(launch_file=_LAUNCH_FILE, rule_folders=_NOT_WRITTEN),
    reads=_Reader,
    rules=_Rules(),
)
