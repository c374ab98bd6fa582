"""GitHub Copilot: its own instruction files, and those of three other agents. The CLI is observed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.variables import NAME
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import PROMPT_LIMITS, Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.agents.claude.reader import RULE_FILES as CLAUDE_RULES
from instructc.targets.agents.copilot.hook_entries import HOOKS
from instructc.targets.agents.copilot.prompts import PROMPTS
from instructc.targets.budget import limits_of
from instructc.targets.emitters import SHARED_SKILLS, Header, Rule, RuleFiles, Rules, Trigger
from instructc.targets.loading import ALREADY_LOADED, Arrival, Load, Session, load_file
from instructc.targets.reader import Mention, Reader
from instructc.targets.servers import EditorFormat, ServerFormat
from instructc.targets.shared import dialect
from instructc.targets.shared.inlining import Inliner
from instructc.targets.shared.loads import load_rules, triggered
from instructc.targets.shared.rule_header import RuleHeader, read_header
from instructc.targets.shared.user_places import folder_with

REPOSITORY_FILE = ".github/copilot-instructions.md"
_WITH_IMPORTS = (REPOSITORY_FILE, paths.AGENTS_MD, "CLAUDE.md")
_BESIDE_CLAUDE = (
    "by its docs, Copilot's Local harness in VS Code also reads .claude/, so some rules reach it "
    "twice; Copilot CLI gets each once"
)
_MAX_HOPS = 8
_EVERY_FILE = {"*", "**", "**/*"}
_MENTION = re.compile(r"(?<![\w@])@([\w./~-]*\w)")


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
            return Rule(
                "always", misread="unscoped: its front matter does not start the file, or is not closed"
            )
        return _rule(header, "applyto")

    def as_scope(self, pattern: str) -> str:
        return pattern

    def is_for_review(self, text: str) -> bool:
        return not {"coding-agent", "cloud-agent"}.isdisjoint(read_header(text).patterns("excludeagent"))

    def matches(self, patterns: Sequence[str], path: str) -> bool:
        return dialect.any_plain_match(map(_at_any_depth, patterns), path)


class _Reader(Reader):
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".github/skills", ".claude/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        def wrap(written: str, path: str, text: str) -> str:
            tag = "imported_custom_instruction"
            return f'@{written}\n\n<{tag} source="{session.root}/{path}">\n{text.strip()}\n</{tag}>'

        inliner, rules = Inliner(self.mentions, _MAX_HOPS, wrap), _Rules()
        seen: set[object] = set()
        for folder, arrives, reason in session.folders():
            for load in _entry_files(tree, folder, arrives, reason):
                # At launch it drops equal texts; later, only links to one file.
                key = load.text if arrives == "launch" else (tree.file(load.path),)
                if key in seen:
                    yield load._replace(arrives="never", reason=ALREADY_LOADED)
                elif paths.name(load.path) == "GEMINI.md":
                    yield load
                else:
                    yield from inliner.expand(tree, load)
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
        return [Mention(match.start(), match[1]) for match in _MENTION.finditer(prose)]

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
    if not usable:
        return Rule("never")
    return Rule("scoped", usable)


def _entry_files(tree: Tree, folder: str, arrives: Arrival, reason: str) -> Iterator[Load]:
    names = list(_WITH_IMPORTS)
    if arrives == "on-read":
        names.append(".claude/CLAUDE.md")
    for name in (*names, "GEMINI.md"):
        yield from load_file(tree, paths.child(folder, name), arrives, reason)


def _at_any_depth(pattern: str) -> str:
    """Copilot tries a pattern without a `/` in every folder."""
    sign = "!" if pattern.startswith("!") else ""
    rest = pattern.removeprefix("!").removeprefix("./")
    if "/" in rest:
        return sign + rest
    return f"{sign}**/{rest}"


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


def describe(config: Config) -> Agent:
    return Agent(
        name="copilot",
        is_observed=True,
        limits=limits_of("copilot", PROMPT_LIMITS, config),
        caveats=[_BESIDE_CLAUDE] if "claude" in config.agents else [],
        own_files=OwnFiles(launch_file=REPOSITORY_FILE),
        reader=_Reader(),
        rules=_Rules(),
        user_files=_user_files,
        hooks=HOOKS,
        servers=_SERVERS,
        prompts=PROMPTS,
    )
