"""Kiro: AGENTS.md beside its steering files. From its docs and users' reports; not run."""

from instructc.schemas.yaml_text import quote
from instructc.targets import dialect
from instructc.targets.base import Agent, Header, Rule, RuleFiles, Trigger
from instructc.targets.rule_header import read_header


class Kiro(Agent):
    name = "kiro"
    rules = RuleFiles(".kiro/steering", ".md", has_when=True, has_subfolders=False)
    reads_nested = True

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = "always"
        if patterns:
            keys = f"fileMatch\nfileMatchPattern:{dialect.yaml_list(patterns)}"
        elif trigger.when:
            name, description = (quote(dialect.description(text)) for text in (trigger.name, trigger.when))
            keys = f"auto\nname: {name}\ndescription: {description}"
        return Header(f"---\ninclusion: {keys}\n---\n", is_exact)

    def read_rule(self, text: str) -> Rule:
        header = read_header(text)
        match header.text("inclusion"):
            case "fileMatch":
                return Rule("scoped", header.patterns("filematchpattern"))
            case "auto":
                return Rule("described")
        return Rule("manual" if header.text("inclusion") == "manual" else "always")
