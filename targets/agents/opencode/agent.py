"""opencode: AGENTS.md in each folder, else CLAUDE.md. Observed."""

import json
from collections.abc import Iterator, Mapping

from instructc.schemas.config import Server
from instructc.schemas.output import FileOutput
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim
from instructc.schemas.syntax.variables import NAME
from instructc.targets.agent import Agent, ServerFile, Servers, UserFiles
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.hooks import HookNeeds, Hooks
from instructc.targets.loading import Load, Session, load_first, load_named
from instructc.targets.prompts import Expansion, PromptFolder, PromptFormat, Prompts
from instructc.targets.reader import Reader
from instructc.targets.servers import Entry, Reading, ServerFormat, filled
from instructc.targets.shared.hook_command import alias
from instructc.targets.shared.prompt_formats import AFTER_DOLLAR, SHELL_OUTPUT
from instructc.targets.shared.user_places import config_home, folder_with


class _Reader(Reader):
    first_of = (paths.AGENTS_MD, "CLAUDE.md")
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".opencode/skills", ".claude/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        at_launch: list[Load] = []
        for folder in reversed(session.above):
            at_launch += load_first(tree, self.first_of, folder)
        has_agents_md = any(paths.name(load.path) == paths.AGENTS_MD for load in at_launch)
        for load in at_launch:
            if has_agents_md and paths.name(load.path) != paths.AGENTS_MD:
                yield load._replace(arrives="never", reason="read only without an AGENTS.md")
            else:
                yield load
        yield from load_named(tree, "opencode.json", {load.path for load in at_launch})
        for folder in session.below:
            yield from load_first(tree, self.first_of, folder, "on-read", f"applies in {folder}/")


_RENAMED = {"args": "command", "env": "environment"}


class _ServerFormat(ServerFormat):
    spelling = "{env:%s}"
    own_variable = rf"\{{env:(?P<name>{NAME})\}}"
    has_defaults = False
    also_expands = r"\{(?:env|file):[^{}]*\}"
    http_type = "remote"
    renamed = _RENAMED

    def write(self, server: Server) -> Entry:
        entry = super().write(server)
        if server.url:
            return entry
        command = [entry["command"], *entry.get("args", ())]
        return filled({"type": "local", "command": command, "environment": entry.get("env")})

    def read(self, entry: Entry) -> Reading:
        rest = dict(entry)
        if rest.get("type") in ("local", "remote"):
            del rest["type"]
        if rest.get("enabled") is True:
            del rest["enabled"]
        if "url" in rest:
            url = self.take(rest, "url", str)
            return Reading(Server(url=url, headers=self.take(rest, "headers", dict) or {}), rest)
        command, *args = self.take(rest, "command", list) or [None]
        env = self.take(rest, "environment", dict) or {}
        return Reading(Server(command=command, args=tuple(args), env=env), rest)


_SERVERS = Servers(
    [ServerFile(path, "mcp", _ServerFormat) for path in ("opencode.json", "opencode.jsonc")],
    trust="None: opencode starts a project's servers unasked.",
    frame='{"$schema": "https://opencode.ai/config.json"}',
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    """Its own, and those of Claude Code that it reads too."""
    folder = environment.get("OPENCODE_CONFIG_DIR") or f"{config_home(environment)}/opencode"
    places = folder_with(".opencode", folder, "AGENTS.md", "skills", "agents", "agent", "commands", "command")
    if environment.get("OPENCODE_CONFIG"):
        places["opencode.json"] = environment["OPENCODE_CONFIG"]
    else:
        places |= {name: f"{folder}/{name}" for name in ("opencode.json", "opencode.jsonc")}
    # It looks in `~/.claude`, wherever Claude Code's folder has gone.
    fallback, claudes_skills = ".claude/CLAUDE.md", [".claude/skills"]
    if environment.get("CLAUDE_CONFIG_DIR"):
        fallback, claudes_skills = ".opencode/CLAUDE.md", []
        places[fallback] = "~/.claude/CLAUDE.md"
    return UserFiles(
        places=places,
        instructions=".opencode/AGENTS.md",
        fallbacks=(fallback,),
        skill_folders=(SHARED_SKILLS, ".opencode/skills", *claudes_skills),
    )


# opencode has no escape. But it fills in the arguments first, and then the output of `:`, which is nothing.
_ARGUMENT = Expansion(rf"\$({AFTER_DOLLAR})", r"$!`:`\1", "an argument")

_PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".opencode/agents", ".md"),
        has_name=False,
        fixed_keys={"mode": "subagent"},
        read_only_keys={"permission": {"edit": "deny", "bash": "deny"}},
        harmless_keys=("color", "steps", "temperature", "top_p"),
        built_in_names=("build", "compaction", "explore", "general", "plan", "summary", "title"),
        also_reads=(PromptFolder(".opencode/agent", ".md"),),
    ),
    command=PromptFormat(
        place=PromptFolder(".opencode/commands", ".md"),
        has_name=False,
        expansions=(SHELL_OUTPUT, _ARGUMENT),
        built_in_names=("compact", "connect", "exit", "help", "init", "models", "new", "share", "undo"),
        injects_mentions=True,
        also_reads=(PromptFolder(".opencode/command", ".md"),),
    ),
)


class _Hooks(Hooks):
    """A plugin, as opencode has no hooks that run a command."""

    files = whole_files = (".opencode/plugins/instructc.js",)
    trust = "opencode loads the plugin without asking, unless it is started with `--pure`."
    loads_rules_on = ()

    def emit(self, needs: HookNeeds) -> FileOutput:
        from importlib import resources  # Deferred: slow to import.

        template = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")
        text = template.replace("__EVENTS__", json.dumps(needs.moments))
        text = text.replace("__SECONDS__", str(needs.seconds))
        text = text.replace("__AT_START__", json.dumps(alias(at_start=True)))
        text = text.replace("__LATER__", json.dumps(alias(at_start=False)))
        return FileOutput(self.files[0], Verbatim(text.encode()))


AGENT = Agent(
    name="opencode",
    is_observed=True,
    reads=_Reader,
    user_files=_user_files,
    hooks=_Hooks(),
    prompts=_PROMPTS,
    servers=_SERVERS,
)
