"""Qwen Code: QWEN.md and AGENTS.md down to the working folder, beside `.qwen/rules`. Observed."""

import re
from collections.abc import Iterator

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import SHARED_SKILLS, Header, Rule, RuleFiles, Rules, Trigger
from instructc.targets.loading import Load, Session, load_file, load_rules
from instructc.targets.reader import Mention
from instructc.targets.shared import dialect
from instructc.targets.shared.inlining import InliningReader
from instructc.targets.shared.rule_header import read_header

_ENTRY = "QWEN.md"
_MENTION = r"(?<!\S)@([./A-Za-z]\S*)"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_FROM_A_SUBFOLDER = (
    "started in a folder that has its own AGENTS.md, Qwen Code gets that text again from a rule; "
    "`nested: false` avoids it"
)


class _Rules(Rules):
    files = RuleFiles(".qwen/rules", ".md")

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        return Header(f"---\npaths:{dialect.yaml_list(patterns)}\n---\n" if patterns else "", is_exact)

    def read(self, text: str) -> Rule:
        patterns = read_header(text).keys.get("paths")
        return Rule("scoped", patterns) if patterns else Rule("always")


class _Reader(InliningReader):
    # It loads no AGENTS.md on a read, so a folder's text must come as a rule.
    nested = "never"
    skill_folders = (".qwen/skills", SHARED_SKILLS)
    imports_from_html = True

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        for name in (_ENTRY, paths.AGENTS_MD):
            for folder in session.above:
                for load in load_file(tree, paths.child(folder, name)):
                    yield from self.expand(tree, session, load)
        for load in load_rules(tree, _Rules(), session):
            yield load._replace(sent=_COMMENT.sub("", read_header(load.text).body))

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        return (load for load in super().skills(tree, session) if paths.within(load.path, session.cwd))

    def mentions(self, text: str) -> list[Mention]:
        """It skips code, but sees no code span inside a list."""
        if "@" not in text:
            return []
        markdown = Markdown(text)
        code_spans = [span for span in markdown.spans if span.kind == "code" and not span.in_list]
        found = []
        for match in re.finditer(_MENTION, text):
            is_in_span = any(span.start <= match.start() < span.end for span in code_spans)
            if not is_in_span and markdown.line_of(match.start()) not in markdown.code_lines:
                found.append(Mention(match.start(), match[1]))
        return found


def describe(config: Config) -> Agent:
    return Agent(
        name="qwen",
        other_names=("qwencode", "qwen-code"),
        is_observed=True,
        caveats=[_FROM_A_SUBFOLDER] if config.nested else [],
        own_files=OwnFiles(entry_paths=(_ENTRY,)),
        reads=_Reader,
        rules=_Rules(),
    )
