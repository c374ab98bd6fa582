"""Claude Code: CLAUDE.md with its imports, and `.claude/rules`. Observed."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from instructc.schemas.config import Config
from instructc.schemas.output import SettingsEntry, SettingsPatch
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.targets.agent import Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.agents.claude import patterns, personal, reader, syntax
from instructc.targets.emitters import Entries, EntryFile, Header, Rule, Rules, Skills, Trigger
from instructc.targets.hook_call import Event
from instructc.targets.hooks import HookNeeds, Hooks, Listener
from instructc.targets.prompts import Expansion, PromptFolder, PromptFormat, Prompts
from instructc.targets.shared import dialect
from instructc.targets.shared.hook_command import hook_command
from instructc.targets.shared.prompt_formats import ESCAPED_ARGUMENTS, SHELL_OUTPUT, USER_ONLY
from instructc.targets.shared.user_places import folder_with

_LIMITS = {
    "launch_lines": 200,
    "rule_lines": 200,
    "import_depth": 4,
    "reserved_lines": 0,
    "skill_characters": 23_500,
}
_ENTRY = "CLAUDE.md"
_INNER_ENTRY = ".claude/CLAUDE.md"
_FALLBACK = "If the text of the repository root's `AGENTS.md` is not shown, read that file first."
"""Started in a subfolder, headless Claude Code skips an import from above it."""


class _Rules(Rules):
    files = reader.RULE_FILES
    has_imports = True
    max_characters = 40_000

    def __init__(self, *, beside_copilot: bool) -> None:
        self._beside_copilot = beside_copilot

    def header(self, trigger: Trigger) -> Header:
        if not trigger.scope:
            return Header("")
        translated, is_exact = patterns.translate(trigger.scope)
        if self._beside_copilot:
            # Copilot takes `!x` for "every other file". In braces, only Claude reads it.
            translated = [f"{{{each}}}" if each.startswith("!") else each for each in translated]
        return Header(f"---\npaths:{dialect.yaml_list(translated)}\n---\n", is_exact)

    def read(self, text: str) -> Rule:
        scope = syntax.scope_of(text)
        return Rule("scoped" if scope.patterns else "always", scope.patterns, scope.misread)

    def as_scope(self, pattern: str) -> str:
        folder = pattern.removesuffix("/**")
        if folder != pattern and "/" not in folder and folder.strip("*."):
            return f"**/{pattern}"
        return pattern


def _entry_files(config: Config, *, beside_copilot: bool) -> list[EntryFile]:
    options = config.claude
    if options.entry == "symlink":
        return [EntryFile(_ENTRY, link=paths.AGENTS_MD)]
    # An import does not reach a start in a package. Beside Copilot, the place for a link is taken.
    if options.entry == "inline" or (beside_copilot and config.start_folders):
        return [EntryFile(_INNER_ENTRY, copies_root=True)]
    path = _INNER_ENTRY if beside_copilot else _ENTRY
    importing = EntryFile(path, f"@{paths.relative(paths.AGENTS_MD, paths.parent(path))}\n\n{_FALLBACK}\n")
    if beside_copilot or not (options.subfolder_link or config.start_folders):
        return [importing]
    # With this link it has the root text in a subfolder too. It loads one file only once.
    return [importing, EntryFile(_INNER_ENTRY, link=f"../{paths.AGENTS_MD}", is_optional=True)]


_BUILT_IN_COMMANDS = (
    *("agents", "batch", "clear", "code-review", "compact", "config", "context", "debug", "doctor", "effort"),
    *("exit", "fast", "goal", "help", "hooks", "init", "insights", "login", "logout", "loop", "mcp"),
    *("memory", "model", "permissions", "plugin", "rename", "resume", "rewind", "run", "sandbox"),
    *("security-review", "simplify", "status", "usage", "verify"),
)
"""Those that it lists when headless, and by its docs the interactive ones."""
_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".claude/agents", ".md"),
        read_only_keys={"tools": "Read, Grep, Glob"},
        server_tools="mcp__{}",
        harmless_keys=("color", "disallowedTools", "effort", "maxTurns", "tools"),
        built_in_names=("claude", "explore", "general-purpose", "plan", "statusline-setup"),
    ),
    command=PromptFormat(
        place=PromptFolder(".claude/commands", ".md"),
        has_name=False,
        fixed_keys=USER_ONLY,
        harmless_keys=("argument-hint", "effort"),
        built_in_names=_BUILT_IN_COMMANDS,
        expansions=(
            Expansion(r"```!", "``` !", "a shell call"),
            SHELL_OUTPUT,
            *ESCAPED_ARGUMENTS,
            Expansion(r"\$\{(CLAUDE_\w+)\}", r"$\1", "a variable"),
        ),
        injects_mentions=True,
    ),
)


_CHANGING_TOOLS = "Bash|Edit|Monitor|MultiEdit|NotebookEdit|PowerShell|Write"


class _Hooks(Hooks):
    """Its own denials where they are exact, and the hook."""

    files = (personal.PROJECT_SETTINGS,)
    listeners = (
        Listener(Event.SESSION_START, "SessionStart"),  # It follows a compaction too.
        Listener(Event.BEFORE_TOOL, "PreToolUse", _CHANGING_TOOLS, for_reads="|Grep|Read"),
        Listener(Event.AFTER_TOOL, "PostToolUse", f"{_CHANGING_TOOLS}|Read"),
        Listener(Event.STOP, "Stop"),
        # A command that fails may have written first.
        Listener(Event.AFTER_TOOL, "PostToolUseFailure", "Bash|PowerShell"),
    )
    default_seconds = 60
    trust = "Claude Code runs the hook when it is started at the root, or in a folder with settings of ours."
    loads_rules_on = ("read", "edit", "create")
    only_at_root = True
    off_switches = ((personal.PROJECT_SETTINGS, ("disableAllHooks",), True),)

    def emit(self, needs: HookNeeds) -> SettingsPatch:
        return SettingsPatch(personal.PROJECT_SETTINGS, (*_denials(needs), *self.entries(needs)))

    def command(self, at_start: bool) -> str:
        """The hook's own folder follows the model's `cd`, which may lead into a stranger's repository."""
        return hook_command("claude", at_start=at_start, folder="${CLAUDE_PROJECT_DIR:-.}")


def _denials(needs: HookNeeds) -> Iterator[SettingsEntry]:
    denied = [
        *(f"Edit({pattern})" for pattern in _exact_patterns(needs.deny_edit)),
        *(f"Read({pattern})" for pattern in _exact_patterns(needs.deny_read)),
        *(f"Bash({command} *)" for command in needs.deny_command),
    ]
    for rule in denied:
        has_inner_brackets = re.search(r"\(.*[()].", rule)
        if not has_inner_brackets:
            yield SettingsEntry(("permissions", "deny"), json.dumps(rule))


def _exact_patterns(scopes: Iterable[Scope]) -> Iterator[str]:
    """A wider entry would refuse harmless neighbours too; there the hook alone decides."""
    for scope in scopes:
        translated, is_exact = patterns.translate(scope)
        if is_exact and not scope.has_exclusions:
            yield from translated


_SERVERS = Servers(
    [ServerFile(".mcp.json", "mcpServers")],
    trust="Approve it when Claude Code asks. Headless, a call needs `mcp__NAME` in `permissions.allow`.",
    reserved_names=("claude-in-chrome", "computer-use", "ide", "workspace"),
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    moved = environment.get("CLAUDE_CONFIG_DIR")
    names = ("CLAUDE.md", "rules", "skills", "agents", "commands")
    places = folder_with(".claude", moved or "~/.claude", *names)
    return UserFiles(
        places={**places, ".mcp.json": f"{moved or '~'}/.claude.json"},
        instructions=".claude/CLAUDE.md",
        skill_folders=(".claude/skills",),
        reads_as_in_a_repository=True,
    )


def describe(config: Config) -> Agent:
    # Copilot reads a root CLAUDE.md and `.claude/rules`, but not `.claude/CLAUDE.md`.
    beside_copilot = "copilot" in config.agents
    files = _entry_files(config, beside_copilot=beside_copilot)
    styles = {mode: f"claude: {{entry: {mode}}}" for mode in ("symlink", "import", "inline")}
    entries = Entries(
        _ENTRY,
        for_folders=lambda _: files,
        private_file=_INNER_ENTRY if beside_copilot else "",
        own_lines=(_FALLBACK,),
        styles={**styles, "subfolders": "claude: {subfolder_link: true}"},
    )
    return Agent(
        name="claude",
        other_names=("claudecode",),
        is_observed=True,
        limits=_LIMITS,
        own_files=OwnFiles(entry_paths=(f".claude/{paths.AGENTS_MD}", _ENTRY, _INNER_ENTRY)),
        reads=reader.ClaudeReader,
        personal=personal.ClaudesFiles(),
        entries=entries,
        rules=_Rules(beside_copilot=beside_copilot),
        skills=Skills(reader.SKILLS, escapes_arguments=True),
        user_files=_user_files,
        hooks=_Hooks(),
        servers=_SERVERS,
        prompts=_PROMPTS,
    )
