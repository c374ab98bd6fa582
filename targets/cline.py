"""Cline: the root AGENTS.md beside `.clinerules`. From its docs and source; not run."""

from collections.abc import Iterator
from dataclasses import replace

from instructc.schemas.tree import Tree
from instructc.targets import dialect
from instructc.targets.base import Agent, Header, Rule, RuleFiles, Trigger
from instructc.targets.loading import Load, Session, load_file
from instructc.targets.rule_header import read_header


class Cline(Agent):
    name = "cline"
    rules = RuleFiles(".clinerules", ".md", has_subfolders=False, not_rules=("workflows", "hooks", "skills"))
    other_rules = (replace(rules, suffix=".txt"),)
    launch_file = ".clinerules"

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope, unsayable="()")  # Groups, to picomatch.
        return Header(f"---\npaths:{dialect.yaml_list(patterns)}\n---\n" if patterns else "", is_exact)

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from super().load(tree, session)
        for path in (self.launch_file, ".cursorrules", ".windsurfrules"):
            yield from load_file(tree, path, "launch", "read at launch")

    def read_rule(self, text: str) -> Rule:
        header = read_header(text)
        if not header.is_yaml:
            return Rule("always", misread="unscoped: its front matter is not valid YAML")
        return Rule("scoped", header.keys["paths"]) if "paths" in header.keys else Rule("always")
