"""Cursor: AGENTS.md and CLAUDE.md beside `.cursor/rules`. What its SDK uploads is observed.

Which of that reaches the model is decided on its server, and comes from its docs.
"""

import re
from collections.abc import Iterator, Sequence

from instructc.schemas.config import Config
from instructc.schemas.output import Output, blocks_of, text_of
from instructc.schemas.patterns.ignore import ignore_rules
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import PROMPT_LIMITS, Agent, OwnFiles, ServerFile, Servers
from instructc.targets.agents.cursor.hook_entries import HOOKS
from instructc.targets.agents.cursor.mdc import read_mdc
from instructc.targets.agents.cursor.prompts import PROMPTS
from instructc.targets.budget import limits_of
from instructc.targets.emitters import SHARED_SKILLS, Header, IgnoreFile, Rule, RuleFiles, Rules, Trigger
from instructc.targets.loading import ALREADY_LOADED, Arrival, Load, Session, load_file
from instructc.targets.reader import CuttingReader
from instructc.targets.servers import EditorFormat
from instructc.targets.shared import dialect
from instructc.targets.shared.loads import load_rules

_NAME = "cursor"
_FILE_BYTES = 102_400
_LAUNCH_FILE = ".cursorrules"
_IGNORE_FILE = ".cursorignore"
_CLAUDES_ENTRY = ".claude/CLAUDE.md"


class CursorRules(Rules):
    files = RuleFiles(".cursor/rules", ".mdc")
    has_when = True
    title_first = True

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = ""
        if trigger.when:
            keys += f"description: {dialect.description(trigger.when)}\n"
        if patterns:
            keys += f"globs: {','.join(patterns)}\n"
        always = "false" if keys else "true"
        return Header(f"---\n{keys}alwaysApply: {always}\n---\n", is_exact)

    def read(self, text: str) -> Rule:
        rule = read_mdc(text)
        if rule is None:
            return Rule("never", misread="Cursor drops a rule that does not start with closed front matter")
        if rule.always:
            return Rule("always")
        written = ",".join(rule.globs)
        if re.search(r"""["']|^\[\]$""", written):
            return Rule("never", misread=f"Cursor keeps the brackets and quotes of `globs: {written}`")
        if rule.globs:
            return Rule("scoped", rule.globs)
        if rule.description:
            return Rule("described")
        return Rule("manual")


class _Reader(CuttingReader):
    skill_folders = (SHARED_SKILLS, ".cursor/skills", ".claude/skills", ".codex/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        seen: set[str] = set()
        yield from load_file(tree, _LAUNCH_FILE, "launch", "read at launch")
        for folder in [*session.above, *session.visited]:
            arrives: Arrival = "launch" if folder in session.above else "on-read"
            for load in _entry_files(tree, session, folder, arrives):
                if load.arrives == "never":
                    yield load
                    continue
                if load.text.strip() in seen:
                    yield load._replace(arrives="never", reason=ALREADY_LOADED)
                else:
                    yield self.cut(load)
                seen.add(load.text.strip())
            yield from load_rules(tree, CursorRules(), session, folder, arrives)

    def as_sent(self, load: Load) -> str:
        rule = read_mdc(load.text) if load.path.endswith(".mdc") else None
        return rule.body.lstrip("\n") if rule else load.text


def _entry_files(tree: Tree, session: Session, folder: str, arrives: Arrival) -> Iterator[Load]:
    names = [paths.AGENTS_MD, "CLAUDE.md", _CLAUDES_ENTRY]
    if session.home:
        names.append("CLAUDE.local.md")
    reason = f"applies in {folder}/" if folder else "read at launch"
    for name in names:
        for load in load_file(tree, paths.child(folder, name), arrives, reason):
            if _is_ignored(tree, load.path):
                load = load._replace(arrives="never", reason=f"a {_IGNORE_FILE} hides it")
            yield load


def _is_ignored(tree: Tree, path: str) -> bool:
    for folder in paths.chain(paths.parent(path)):
        rules = ignore_rules(tree.read_leniently(paths.child(folder, _IGNORE_FILE)))
        inner = paths.relative(path, folder)
        if any(rules.verdict(step, step != inner) for step in paths.chain(inner)[1:]):
            return True
    return False


def _claudes_versions(outputs: Sequence[Output]) -> list[str]:
    """Cursor's SDK loads `.claude/CLAUDE.md` too, and takes a skill from `.claude/` before `.agents/`."""
    by_path = {output.path: output for output in outputs}
    lines = []
    if any(block.id for block in blocks_of(by_path.get(_CLAUDES_ENTRY))):
        lines.append("/CLAUDE.md")
    for path, output in by_path.items():
        inner = path.removeprefix(".claude/skills/")
        shared = by_path.get(f"{SHARED_SKILLS}/{inner}") if inner != path else None
        if shared and text_of(shared) != text_of(output):
            lines.append(f"/skills/{paths.parent(inner)}/")
    return sorted(lines)


_SERVERS = Servers(
    [ServerFile(".cursor/mcp.json", "mcpServers", EditorFormat)],
    trust="By its docs, Cursor asks before each call.",
)


def describe(config: Config) -> Agent:
    return Agent(
        name=_NAME,
        limits=limits_of(_NAME, {"rule_lines": 500, **PROMPT_LIMITS}, config),
        own_files=OwnFiles(launch_file=_LAUNCH_FILE, rule_folders=(RuleFiles(".cursor/rules", ".md"),)),
        reader=_Reader(_NAME, {"file_bytes": _FILE_BYTES}),
        rules=CursorRules(),
        hooks=HOOKS,
        servers=_SERVERS,
        prompts=PROMPTS,
        ignore_file=IgnoreFile(f".claude/{_IGNORE_FILE}", _claudes_versions),
    )
