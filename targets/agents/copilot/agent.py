"""GitHub Copilot: its own instruction files, and those of three other agents. The CLI is observed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.variables import NAME
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.agents.claude.reader import RULE_FILES as CLAUDE_RULES
from instructc.targets.emitters import SHARED_SKILLS, Header, Rule, RuleFiles, Rules, Trigger
from instructc.targets.hook_call import Event
from instructc.targets.hooks import Hooks, Listener
from instructc.targets.loading import ALREADY_LOADED, Load, Session, load_all, load_rules, triggered
from instructc.targets.prompts import ARGUMENTS, OlderCommands, PromptFolder, PromptFormat, Prompts
from instructc.targets.reader import Mention
from instructc.targets.servers import EditorFormat, ServerFormat
from instructc.targets.shared import dialect
from instructc.targets.shared.inlining import InliningReader
from instructc.targets.shared.prompt_formats import ESCAPED_ARGUMENTS, command_as_skill
from instructc.targets.shared.rule_header import RuleHeader, read_header
from instructc.targets.shared.user_places import folder_with

REPOSITORY_FILE = ".github/copilot-instructions.md"
_SETTINGS = ".github/copilot/settings.json"
_WITH_IMPORTS = (REPOSITORY_FILE, paths.AGENTS_MD, "CLAUDE.md")
_BESIDE_CLAUDE = (
    "by its docs, Copilot's Local harness in VS Code also reads .claude/, so some rules reach it "
    "twice; Copilot CLI gets each once"
)
_EVERY_FILE = {"*", "**", "**/*"}
_MENTION = r"(?<![\w@])@([\w./~-]*\w)"


class _Rules(Rules):
    files = RuleFiles(".github/instructions", ".instructions.md")

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        # A pattern without `/` matches at any depth, and nothing ties it to the root.
        is_exact = is_exact and all("/" in pattern for pattern in patterns)
        return Header(f"---\napplyTo: {quote(','.join(patterns) or '**')}\n---\n", is_exact)

    def read(self, text: str) -> Rule:
        header = read_header(text)
        if self.is_for_review(text):
            return Rule("never")
        if not header.keys and re.search(r"(?m)^---\n(.*\n){0,5}applyTo:", text[:1000]):
            cause = "its front matter does not start the file, or is not closed"
            return Rule("always", misread=f"unscoped: {cause}")
        return _rule(header, "applyto")

    def as_scope(self, pattern: str) -> str:
        return pattern

    def is_for_review(self, text: str) -> bool:
        return not {"coding-agent", "cloud-agent"}.isdisjoint(read_header(text).patterns("excludeagent"))

    def matches(self, patterns: Sequence[str], path: str) -> bool:
        return dialect.any_plain_match(map(_at_any_depth, patterns), path)


class _Reader(InliningReader):
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".github/skills", ".claude/skills")
    max_hops = 8

    def in_place_of(self, written: str, absolute: str, text: str) -> str:
        tag = "imported_custom_instruction"
        return f'@{written}\n\n<{tag} source="{absolute}">\n{text.strip()}\n</{tag}>'

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        rules = _Rules()
        seen: set[object] = set()
        for folder, arrives, reason in session.folders():
            inner = [".claude/CLAUDE.md"] if arrives == "on-read" else []
            for load in load_all(tree, (*_WITH_IMPORTS, *inner, "GEMINI.md"), folder, arrives, reason):
                # At launch it drops equal texts; later, only links to one file.
                key = load.text if arrives == "launch" else (tree.file(load.path),)
                if key in seen:
                    yield load._replace(arrives="never", reason=ALREADY_LOADED)
                elif paths.name(load.path) == "GEMINI.md":
                    yield load
                else:
                    yield from self.expand(tree, session, load)
                seen.add(key)
            yield from load_rules(tree, rules, session, folder, arrives)
            for path in CLAUDE_RULES.paths_in(tree, folder):
                load = Load(path, arrives, "always applies", tree.read_leniently(path))
                yield triggered(load, _rule(read_header(load.text), "paths"), rules, session, folder)

    def mentions(self, text: str) -> list[Mention]:
        if "@" not in text:
            return []
        markdown = Markdown(text)
        lines = list(markdown.lines)
        for number in markdown.code_lines.intersection(range(len(lines))):
            lines[number] = " " * len(lines[number])
        prose = re.sub(r"`[^`\n]*`", lambda code: " " * len(code[0]), "".join(lines))
        return [Mention(match.start(), match[1]) for match in re.finditer(_MENTION, prose)]

    def as_sent(self, load: Load) -> str:
        text = super().as_sent(load)
        if load.arrives == "on-read":
            from html import escape  # Deferred: a build does not need it.

            return escape(text).replace("&#x27;", "&apos;")
        return text


def _rule(header: RuleHeader, key: str) -> Rule:
    written = header.patterns(key)
    if not written or _EVERY_FILE.intersection(written):
        return Rule("always")
    usable = [pattern for pattern in written if not pattern.startswith(("/", "{!"))]
    return Rule("scoped", usable) if usable else Rule("never")


def _at_any_depth(pattern: str) -> str:
    """Copilot tries a pattern without a `/` in every folder."""
    sign = "!" if pattern.startswith("!") else ""
    rest = pattern.removeprefix("!").removeprefix("./")
    return sign + (rest if "/" in rest else f"**/{rest}")


class _ServerFormat(ServerFormat):
    """It shares Claude Code's file, so `$NAME` is read as the text that it is to Claude Code."""

    also_expands = rf"\${NAME}"


_SERVERS = Servers(
    [ServerFile(".mcp.json", "mcpServers", _ServerFormat)],
    trust="Trust the repository's root in Copilot. Headless, a call needs `--allow-tool`.",
    other_files=[
        ServerFile(".github/mcp.json", "mcpServers", _ServerFormat, hidden_by=".mcp.json"),
        ServerFile(".vscode/mcp.json", "servers", EditorFormat),
    ],
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    """Those of the CLI, which here reads none of Claude Code's."""
    moved = environment.get("COPILOT_HOME")
    names = ("copilot-instructions.md", "instructions", "skills", "agents", "mcp-config.json")
    shared = () if moved else (SHARED_SKILLS,)
    return UserFiles(
        places=folder_with(".github", moved or "~/.copilot", *names),
        instructions=".github/copilot-instructions.md",
        skill_folders=(*shared, ".github/skills"),
        server_file=ServerFile(".github/mcp-config.json", "mcpServers", _ServerFormat),
    )


_WITH_INSTRUCTIONS = {"include-custom-instructions": True}
_OWN_COMMANDS = ("agent", "allow-all", "clear", "compact", "help", "init", "login", "mcp", "model", "yolo")
# Commands are skills, which both the CLI and VS Code take.
_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".github/agents", ".agent.md"),
        fixed_keys=_WITH_INSTRUCTIONS,
        read_only_keys={"tools": ["read", "search"]},
        server_tools="{}/*",
        harmless_keys=("argument-hint", "tools"),
        built_in_names=("code-review", "explore", "general-purpose", "research", "security-review", "task"),
        max_characters=30_000,
        also_reads=(PromptFolder(".github/agents", ".md"), PromptFolder(".claude/agents", ".md")),
        shares={".claude/agents": _WITH_INSTRUCTIONS},
    ),
    command=command_as_skill(
        place=PromptFolder(".github/skills", "/SKILL.md"),
        arguments=ARGUMENTS,
        expansions=ESCAPED_ARGUMENTS,
        harmless_keys=("argument-hint",),
        built_in_names=_OWN_COMMANDS,
        also_reads=(PromptFolder(".claude/commands", ".md"),),
    ),
    older_commands=OlderCommands(
        PromptFolder(".github/prompts", ".prompt.md"), r"\$\{[^{}\n]+\}|#(tool|file):\S+"
    ),
)


_TOOLS = "apply_patch|bash|create|edit|powershell|view"


class _Hooks(Hooks):
    """People may add to our file, as to any settings file."""

    agent = "copilot"
    files = (".github/hooks/instructc.json",)
    frame = '{"version": 1}'
    listeners = (
        Listener(Event.SESSION_START, "sessionStart"),
        Listener(Event.BEFORE_TOOL, "preToolUse", f"{_TOOLS}|grep|rg"),
        Listener(Event.AFTER_TOOL, "postToolUse", _TOOLS),
        Listener(Event.COMPACTED, "preCompact"),
        Listener(Event.STOP, "agentStop"),
    )
    is_grouped = False
    timeout_key = "timeoutSec"
    trust = "Trust the repository's root in Copilot."
    also_runs = "claude"
    off_switches = tuple((path, ("disableAllHooks",), True) for path in (*files, _SETTINGS))


def describe(config: Config) -> Agent:
    return Agent(
        name="copilot",
        is_observed=True,
        caveats=[_BESIDE_CLAUDE] if "claude" in config.agents else [],
        own_files=OwnFiles(launch_file=REPOSITORY_FILE),
        reads=_Reader,
        rules=_Rules(),
        user_files=_user_files,
        hooks=_Hooks(),
        servers=_SERVERS,
        prompts=_PROMPTS,
    )
