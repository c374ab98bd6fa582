"""Gemini CLI: GEMINI.md in each folder, with its imports. Observed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.variables import NAME, VARIABLE
from instructc.targets.agent import Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.emitters import SHARED_SKILLS, Entries, EntryFile
from instructc.targets.hook_call import Event
from instructc.targets.hooks import Hooks, Listener
from instructc.targets.loading import Load, Session, load_file, setting
from instructc.targets.prompts import Expansion, PromptFolder, PromptFormat, Prompts
from instructc.targets.reader import Mention
from instructc.targets.servers import Entry, Reading, ServerFormat
from instructc.targets.shared.inlining import InliningReader
from instructc.targets.shared.prompt_syntax import TomlSyntax
from instructc.targets.shared.user_places import folder_with

_ENTRY = "GEMINI.md"
_SETTINGS = ".gemini/settings.json"
_MISPLACED_ENTRY = ".gemini/GEMINI.md"
"""People put one there, as they do in the home folder."""
# Gemini pairs backticks across the whole file, and knows no other kind of code.
_CODE_OR_MENTION = re.compile(r"(`++).*?\1|`+|(?<!\S)@([./A-Za-z]\S*)", re.DOTALL)


class _Reader(InliningReader):
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".gemini/skills")
    imports_from_html = True
    garbles_mentions = True

    def mentions(self, text: str) -> list[Mention]:
        if "@" not in text:
            return []
        return [Mention(match.start(), match[2]) for match in _CODE_OR_MENTION.finditer(text) if match[2]]

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        return (load for load in super().skills(tree, session) if paths.within(load.path, session.cwd))

    def in_place_of_missing(self, written: str, absolute: str) -> str:
        return f"<!-- Import failed: {written} - ENOENT: no such file or directory, access '{absolute}' -->"

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        added = setting(tree, paths.child(session.cwd, _SETTINGS), "context", "fileName")
        seen: set[str | None] = set()
        loads: list[Load] = []
        for folder, arrives, reason in session.folders():
            for name in (*added, _ENTRY):
                path = paths.child(folder, name)
                for load in load_file(tree, path, arrives, reason):
                    if tree.file(path) not in seen:
                        seen.add(tree.file(path))
                        loads += self.expand(tree, session, load)
        yield from loads
        seen.update(tree.file(load.path) for load in loads)
        for path in (paths.child(folder, paths.AGENTS_MD) for folder, _, _ in session.folders()):
            if tree.file(path) not in seen:
                yield from load_file(tree, path, "never", f"no {_ENTRY} imports it", "hidden-file")
        if tree.file(_MISPLACED_ENTRY) not in seen:
            yield from load_file(tree, _MISPLACED_ENTRY, "never", "read only in the home folder")


def _entry_files(folders: Sequence[str]) -> list[EntryFile]:
    return [EntryFile(paths.child(folder, _ENTRY), f"@{paths.AGENTS_MD}\n") for folder in folders]


class _ServerFormat(ServerFormat):
    own_variable = rf"{VARIABLE.pattern}|\$(?P<bare>{NAME})"
    also_expands = rf"\${NAME}|\$\{{[^{{}}]*\}}"

    def read(self, entry: Entry) -> Reading:
        if "httpUrl" in entry and "url" not in entry:
            rest = {key: value for key, value in entry.items() if key != "httpUrl"}
            entry = {**rest, "type": "http", "url": entry["httpUrl"]}
        return super().read(entry)


_SERVERS = Servers(
    [ServerFile(_SETTINGS, "mcpServers", _ServerFormat)],
    trust="Trust the folder, and start Gemini CLI at its root. Headless, tools need `trust: true`.",
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    moved_home = environment.get("GEMINI_CLI_HOME")
    names = ("GEMINI.md", "skills", "agents", "commands", "settings.json")
    shared = () if moved_home else (SHARED_SKILLS,)
    return UserFiles(
        places=folder_with(".gemini", f"{moved_home or '~'}/.gemini", *names),
        instructions=".gemini/GEMINI.md",
        skill_folders=(*shared, ".gemini/skills"),
    )


_HARMLESS_KEYS = ("display_name", "max_turns", "temperature", "timeout_mins", "tools")
_OWN_COMMANDS = ("auth", "clear", "compress", "help", "init", "mcp", "memory", "quit", "settings", "tools")
_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".gemini/agents", ".md"),
        read_only_keys={"tools": ["read_file", "grep_search", "glob", "list_directory"]},
        server_tools="mcp_{}_*",
        server_name_pattern="[^_]+",
        known_keys=("kind", "name", "description", "mcp_servers", "model", *_HARMLESS_KEYS),
        harmless_keys=_HARMLESS_KEYS,
        built_in_names=("browser_agent", "cli_help", "codebase_investigator", "generalist"),
        expansions=(Expansion(r"\$\{(\w+)\}", r"${ \1 }", "an input"),),
        trust="the folder must be trusted, and the file accepted again after each change",
    ),
    command=PromptFormat(
        place=PromptFolder(".gemini/commands", ".toml"),
        syntax=TomlSyntax("prompt"),
        has_name=False,
        arguments="{{args}}",
        built_in_names=_OWN_COMMANDS,
        expansions=(
            Expansion(r"!(\{|\$ARGUMENTS)", r"! \1", "a shell call"),
            Expansion(r"@(\{|\$ARGUMENTS)", r"@ \1", "a file to bring in"),
            Expansion(r"\{\{args\}\}", "{{ args }}", "the arguments"),
        ),
        trust="the folder must be trusted",
    ),
)


_TOOLS = "invoke_agent|read_file|read_many_files|replace|run_shell_command|write_file"


class _Hooks(Hooks):
    agent = "gemini"
    files = (_SETTINGS,)
    listeners = (
        Listener(Event.SESSION_START, "SessionStart"),
        Listener(Event.BEFORE_TOOL, "BeforeTool", f"^(grep_search|{_TOOLS})$"),
        Listener(Event.AFTER_TOOL, "AfterTool", f"^({_TOOLS})$"),
        Listener(Event.COMPACTED, "PreCompress", "manual"),
        Listener(Event.STOP, "AfterAgent"),
    )
    default_seconds = 60
    timeout_units = 1000
    trust = "Trust the folder in Gemini CLI, and start it at the root, or in a folder with settings of ours."
    only_at_root = True
    off_switches = ((_SETTINGS, ("hooksConfig", "enabled"), False),)
    loads_rules_on = ()
    loads_nested_on = ("read", "edit", "create")


AGENT = Agent(
    name="gemini",
    other_names=("geminicli",),
    is_observed=True,
    own_files=OwnFiles(entry_paths=(_ENTRY, _MISPLACED_ENTRY)),
    reads=_Reader,
    entries=Entries(_ENTRY, _entry_files, private_file=_ENTRY),
    user_files=_user_files,
    hooks=_Hooks(),
    servers=_SERVERS,
    prompts=_PROMPTS,
)
