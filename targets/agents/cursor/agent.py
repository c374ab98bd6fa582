"""Cursor: AGENTS.md and CLAUDE.md beside `.cursor/rules`. What its SDK uploads is observed.

Which of that reaches the model is decided on its server, and comes from its docs.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from instructc.schemas.output import Output, blocks_of, text_of
from instructc.schemas.patterns import globs
from instructc.schemas.patterns.ignore import ignore_rules
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles, ServerFile, Servers
from instructc.targets.emitters import SHARED_SKILLS, Header, IgnoreFile, Rule, RuleFiles, Rules, Trigger
from instructc.targets.hook_call import Event
from instructc.targets.hooks import Hooks, Listener
from instructc.targets.loading import ALREADY_LOADED, Arrival, Load, Session, load_all, load_file, load_rules
from instructc.targets.prompts import OlderCommands, PromptFolder, PromptFormat, Prompts
from instructc.targets.reader import CuttingReader
from instructc.targets.servers import EditorFormat
from instructc.targets.shared import dialect
from instructc.targets.shared.hook_command import git_command
from instructc.targets.shared.prompt_formats import command_as_skill
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax

_LAUNCH_FILE = ".cursorrules"
_IGNORE_FILE = ".cursorignore"
_CLAUDES_ENTRY = ".claude/CLAUDE.md"


class _Mdc(NamedTuple):
    always: bool
    globs: list[str]
    description: str
    body: str


@lru_cache(maxsize=4096)
def _read_mdc(text: str) -> _Mdc | None:
    """As its SDK's loader reads a rule: line by line, and not as YAML. None if it drops the file."""
    opening, _, rest = text.lstrip().partition("---")
    header, fence, body = rest.partition("---")
    if opening or not fence or not body:
        return None
    values = _values_by_key(header)
    patterns = [each for value in values.get("globs", []) for each in globs.split_commas(_unquoted(value))]
    description = _unquoted(values.get("description", [""])[0])
    return _Mdc(values.get("alwaysApply") == ["true"], patterns, description, body)


def _values_by_key(header: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    key = ""
    for line in header.split("\n"):
        item = re.match(r"\s+-\s+(.*)", line)
        if item:
            values.setdefault(key, []).append(_unquoted(item[1]))
        elif ":" in line:
            key, _, value = (part.strip() for part in line.partition(":"))
            if key != "description":
                value = re.sub(r"\s#.*", "", value).strip()
            values[key] = [value]
    return values


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())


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
        rule = _read_mdc(text)
        if rule is None:
            return Rule("never", misread="Cursor drops a rule that does not start with closed front matter")
        if rule.always:
            return Rule("always")
        written = ",".join(rule.globs)
        if re.search(r"""["']|^\[\]$""", written):
            return Rule("never", misread=f"Cursor keeps the brackets and quotes of `globs: {written}`")
        if rule.globs:
            return Rule("scoped", rule.globs)
        return Rule("described" if rule.description else "manual")


class _Reader(CuttingReader):
    file_bytes = 102_400
    skill_folders = (SHARED_SKILLS, ".cursor/skills", ".claude/skills", ".codex/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        seen: set[str] = set()
        names = [paths.AGENTS_MD, "CLAUDE.md", _CLAUDES_ENTRY]
        if session.home:
            names.append("CLAUDE.local.md")
        yield from load_file(tree, _LAUNCH_FILE)
        for folder in [*session.above, *session.visited]:
            arrives: Arrival = "launch" if folder in session.above else "on-read"
            reason = f"applies in {folder}/" if folder else "read at launch"
            for load in load_all(tree, names, folder, arrives, reason):
                if _is_ignored(tree, load.path):
                    yield load._replace(arrives="never", reason=f"a {_IGNORE_FILE} hides it")
                    continue
                if load.text.strip() in seen:
                    yield load._replace(arrives="never", reason=ALREADY_LOADED)
                else:
                    yield self.cut(load)
                seen.add(load.text.strip())
            yield from load_rules(tree, CursorRules(), session, folder, arrives)

    def as_sent(self, load: Load) -> str:
        rule = _read_mdc(load.text) if load.path.endswith(".mdc") else None
        return rule.body.lstrip("\n") if rule else load.text


def _is_ignored(tree: Tree, path: str) -> bool:
    for folder in paths.chain(paths.parent(path)):
        rules = ignore_rules(tree.read_leniently(paths.child(folder, _IGNORE_FILE)))
        if rules.hides(paths.relative(path, folder)):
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


class _LineByLine(FrontMatterSyntax):
    """Cursor's SDK takes the rest of a key's line for its value, with any quotes and escapes of YAML."""

    def line_for(self, key: str, value: Any) -> str:
        if key in ("name", "description"):
            return f"{key}: {' '.join(str(value).split())}\n"
        return super().line_for(key, value)


# From its docs, and what its SDK uploads. Commands are skills.
_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".cursor/agents", ".md"),
        syntax=_LineByLine(),
        read_only_keys={"readonly": True},
        harmless_keys=("is_background", "readonly"),
        built_in_names=("bash", "browser", "explore"),
        reminder="If the text of the repository root's `AGENTS.md` is not shown, read that file first.",
        also_reads=(PromptFolder(".claude/agents", ".md"), PromptFolder(".codex/agents", ".toml")),
    ),
    command=command_as_skill(
        place=PromptFolder(".cursor/skills", "/SKILL.md"),
        also_reads=(PromptFolder(".codex/skills", "/SKILL.md"),),
        shares={".codex/skills": {}},
    ),
    older_commands=OlderCommands(PromptFolder(".cursor/commands", ".md")),
)


class _Hooks(Hooks):
    """Cursor runs Claude Code's entries too, and the hook then answers only through these."""

    files = (".cursor/hooks.json",)
    frame = '{"version": 1}'
    listeners = (
        Listener(Event.SESSION_START, "sessionStart"),
        Listener(Event.BEFORE_TOOL, "beforeShellExecution"),
        Listener(Event.BEFORE_TOOL, "preToolUse", "Write|Delete", for_reads="|Read|Grep"),
        Listener(Event.AFTER_TOOL, "postToolUseFailure", "Shell"),
        Listener(Event.AFTER_TOOL, "postToolUse", "Write|Delete|Read|Shell"),
        Listener(Event.COMPACTED, "preCompact"),
        Listener(Event.STOP, "stop"),
    )
    has_type = False
    is_grouped = False
    trust = "Trust the workspace in Cursor."
    also_runs = "claude"

    def command(self, at_start: bool) -> str:
        """Cursor may append its input, so nothing can follow this. Only status 2 would refuse a call."""
        return git_command("", at_start=at_start)


AGENT = Agent(
    name="cursor",
    limits={"rule_lines": 500},
    own_files=OwnFiles(launch_file=_LAUNCH_FILE, rule_folders=(RuleFiles(".cursor/rules", ".md"),)),
    reads=_Reader,
    rules=CursorRules(),
    hooks=_Hooks(),
    servers=_SERVERS,
    prompts=_PROMPTS,
    ignore_file=IgnoreFile(f".claude/{_IGNORE_FILE}", _claudes_versions),
)
