"""Codex CLI: the chain of AGENTS.md from the root to the working folder, cut at a byte limit. Observed."""

from collections.abc import Iterator, Mapping

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, ServerFile, Servers, UserFiles
from instructc.targets.agents.codex.servers import CodexFormat
from instructc.targets.budget import Budget
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.hook_call import Event
from instructc.targets.hooks import Hooks, Listener
from instructc.targets.loading import Load, Session, cut_at, load_file, load_first
from instructc.targets.prompts import OlderCommands, PromptFolder, PromptFormat, Prompts
from instructc.targets.reader import Reader
from instructc.targets.shared.prompt_formats import command_as_skill
from instructc.targets.shared.prompt_syntax import TomlSyntax
from instructc.targets.shared.user_places import folder_with


class _Reader(Reader):
    first_of = ("AGENTS.override.md", paths.AGENTS_MD)
    nested = "if-started-there"
    skill_folders = (SHARED_SKILLS, ".codex/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        room = self.limits["chain_bytes"]
        for load in self._chain(tree, session.cwd):
            if load.arrives == "never":
                yield load
            elif room > 0:
                yield cut_at(load, room)
                room -= len(load.text.encode())
            else:
                yield load._replace(arrives="never", reason="cut: the files above use up the byte limit")
        for folder in session.visited:
            reason = "Codex loads no AGENTS.md below its working folder"
            yield from load_file(tree, paths.child(folder, paths.AGENTS_MD), "never", reason)

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        loads = [load for load in self._chain(tree, folder) if load.arrives == "launch"]
        used = sum(len(load.text.encode()) for load in loads)
        subject = f"the AGENTS.md chain to {folder}/" if folder else "the root AGENTS.md"
        files = tuple(load.path for load in loads)
        limit, reserved = self.limits["chain_bytes"], self.limits["reserved_bytes"]
        yield Budget(self.name, "chain_bytes", subject, used, limit, "bytes", files, reserved)

    def _chain(self, tree: Tree, cwd: str) -> Iterator[Load]:
        for folder in paths.chain(cwd):
            yield from load_first(tree, self.first_of, folder)


_SERVERS = Servers(
    [ServerFile(".codex/config.toml", "mcp_servers", CodexFormat)],
    trust="Trust the project in Codex. Headless, a call needs `default_tools_approval_mode: approve`.",
    reserved_names=("codex_apps",),
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    folder = environment.get("CODEX_HOME") or "~/.codex"
    names = ("AGENTS.md", "AGENTS.override.md", "skills", "agents", "config.toml")
    return UserFiles(
        places=folder_with(".codex", folder, *names),
        instructions=".codex/AGENTS.md",
        overrides=(".codex/AGENTS.override.md",),
        skill_folders=(SHARED_SKILLS, ".codex/skills"),
    )


_PLACEHOLDER = r"\$(?!ARGUMENTS\b)([1-9$]|[A-Z][A-Z0-9_]*)"
# It has no format of commands, so they are skills.
_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".codex/agents", ".toml"),
        syntax=TomlSyntax("developer_instructions"),
        trust="the project must be trusted",
        harmless_keys=("model_reasoning_effort", "model_verbosity", "nickname_candidates"),
        built_in_names=("default", "explorer", "worker"),
    ),
    command=command_as_skill(
        place=PromptFolder(".codex/skills", "/SKILL.md"),
        companions={"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"},
    ),
    older_commands=OlderCommands(PromptFolder(".codex/prompts", ".md"), _PLACEHOLDER),
)


_TOOLS = "Bash|apply_patch"
_MORE_TEXT = {"additionalContextLimit": 20_000}  # In tokens.
"""By default Codex cuts added text at about 10,000 bytes, which few letters of some scripts fill."""


class _Hooks(Hooks):
    """A person approves each entry again when it changes, so they hardly vary."""

    agent = "codex"
    files = (".codex/hooks.json",)
    listeners = (
        Listener(Event.SESSION_START, "SessionStart", fields=_MORE_TEXT),  # It follows a compaction too.
        Listener(Event.BEFORE_TOOL, "PreToolUse", _TOOLS, fields=_MORE_TEXT),
        Listener(Event.AFTER_TOOL, "PostToolUse", _TOOLS, fields=_MORE_TEXT),
        Listener(Event.STOP, "Stop"),
    )
    default_seconds = 600
    trust = "Trust the project in Codex, and approve each hook with `/hooks`."
    off_switches = tuple((".codex/config.toml", ("features", key), False) for key in ("hooks", "codex_hooks"))
    loads_rules_on = ()
    loads_nested_on = ()
    from_main_checkout = True


AGENT = Agent(
    name="codex",
    other_names=("codexcli",),
    is_observed=True,
    limits={"chain_bytes": 32768, "reserved_bytes": 0},
    reads=_Reader,
    user_files=_user_files,
    hooks=_Hooks(),
    servers=_SERVERS,
    prompts=_PROMPTS,
)
