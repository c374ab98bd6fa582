"""Every agent, and the paths that some agent takes. A new agent is a module in `agents/` and a line here."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from importlib import import_module

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets import hook_registry
from instructc.targets.agent import Agent, ServerFile

COMMON_AGENTS = ("claude", "codex", "cursor", "copilot", "gemini", "opencode")
"""Those to explain where no config says which are in use."""
_NAMES = (
    *COMMON_AGENTS,
    "windsurf",
    "cline",
    "kiro",
    "zed",
    "amp",
    "junie",
    "roo",
    "warp",
    "kilo",
    "qwen",
    "pi",
    "augment",
    "antigravity",
    "devin-cli",
    "aider",
)
_PROMPT_LIMITS = {"subagent_characters": 20_000}
"""Our own advice, as each description costs context in every session."""


def configured(name: str, config: Config) -> Agent:
    """An agent's module has `AGENT`, or else `describe(config)` if a config changes more than its limits."""
    path = f"{name}.agent" if name in hook_registry.NAMES else name.replace("-", "_")
    module = import_module(f"instructc.targets.agents.{path}")
    agent: Agent = module.AGENT if hasattr(module, "AGENT") else module.describe(config)
    advice = _PROMPT_LIMITS if agent.prompts else {}
    return replace(agent, limits={**agent.limits, **advice, **config.limits.get(name, {})})


AGENTS: Mapping[str, Agent] = {name: configured(name, Config()) for name in _NAMES}
"""Each agent under the default config."""
RULE_FILES = [agent.rules.files for agent in AGENTS.values() if agent.rules]
SKILL_FOLDERS = list(dict.fromkeys(agent.skills.folder for agent in AGENTS.values()))
_HOOKS = [agent.hooks for agent in AGENTS.values() if agent.hooks]
PLUGIN_FILES = [path for hooks in _HOOKS for path in hooks.whole_files]
"""The files that call the hook and are ours alone."""
_IGNORE_FILES = [agent.ignore_file.path for agent in AGENTS.values() if agent.ignore_file]
_SERVERS = [agent.servers for agent in AGENTS.values() if agent.servers]
_USER_FILES = [agent.user_files({}) for agent in AGENTS.values() if agent.user_files]
SERVER_FILES = {
    **{file.path: file for servers in _SERVERS for file in servers.files},
    **{each.server_file.path: each.server_file for each in _USER_FILES if each.server_file},
}
"""Those that we add servers to."""
READ_SERVER_FILES = {*SERVER_FILES, *(file.path for servers in _SERVERS for file in servers.other_files)}
_HOOK_SETTINGS = [path for hooks in _HOOKS for path in hooks.files if path not in PLUGIN_FILES]
SETTINGS_FILES = list(dict.fromkeys([*_HOOK_SETTINGS, *SERVER_FILES]))
_PACKAGE_SETTINGS = tuple(f"/{path}" for hooks in _HOOKS if hooks.only_at_root for path in hooks.files)
OWN_FOLDERS = (paths.GENERATED, *(rules.folder for rules in RULE_FILES), *SKILL_FOLDERS)
PROMPTS = [agent.prompts for agent in AGENTS.values() if agent.prompts]
PROMPT_FOLDERS = [each.folder for prompts in PROMPTS for each in prompts.folders.values()]
"""The folders of subagents and commands. Only the banner tells our files there from people's."""
ENTRIES = [agent.entries for agent in AGENTS.values() if agent.entries]
ENTRY_NAMES = (paths.AGENTS_MD, *(entries.name for entries in ENTRIES))
_READERS = [agent.reader for agent in AGENTS.values()]
READ_SKILL_FOLDERS = list(dict.fromkeys(top for reader in _READERS for top in reader.skill_folders))
"""Every folder in which some agent looks for skills."""
AVOID_LINKS = " or ".join(f"`{entries.styles['import']}`" for entries in ENTRIES if entries.styles)
"""What config.yaml must say so that no output is a link."""
_SHARED_WITH_THE_PROJECT = (".github", ".agents", ".augment", ".qwen")
"""They hold a folder of rules, and yet an AGENTS.md in them is an ordinary one."""


def agents_in(tree: Tree) -> Mapping[str, Agent]:
    """`AGENTS`; in a home, those that have user-level files, as they are there."""
    if tree.home is None:
        return AGENTS
    from instructc.targets.user_level import at_home  # Deferred: a repository needs none of it.

    return {agent.name: agent for agent in at_home(AGENTS.values(), tree.home)}


def is_user_output_path(path: str) -> bool:
    """Whether this is an agent's user-level instructions, or lies among its skills."""
    return any(
        path == each.instructions or any(paths.within(path, top) for top in each.skill_folders)
        for each in _USER_FILES
    )


def agent_named(name: str) -> str:
    """Our name for what another tool calls an agent; empty if we have none."""
    for agent in AGENTS.values():
        if name in (agent.name, f"{agent.name}-cli", *agent.other_names):
            return agent.name
    return ""


def is_settings_path(path: str) -> bool:
    """Whether some config makes instructc add entries to such a file."""
    return path in SETTINGS_FILES or path.endswith(_PACKAGE_SETTINGS)


def server_file_at(path: str) -> ServerFile | None:
    """The file of servers that a path of a home holds, in its present or its former place."""
    return SERVER_FILES.get(path.removeprefix(f"{paths.FORMER}/"))


def is_entry_path(path: str) -> bool:
    return paths.name(path) in ENTRY_NAMES


def is_output_path(path: str, *, folder: bool = False) -> bool:
    """Whether some config makes instructc write such a file, or files in such a folder."""
    if folder:
        return any(paths.within(own, path) for own in OWN_FOLDERS)
    is_named = is_entry_path(path) or path in (*PLUGIN_FILES, *_IGNORE_FILES)
    return is_named or any(paths.within(path, own) for own in OWN_FOLDERS)


@lru_cache(maxsize=4096)
def is_prompt_path(path: str) -> bool:
    """Whether a path lies where some config makes instructc write subagents or commands."""
    return any(paths.within(path, folder) for folder in PROMPT_FOLDERS)


def has_prompt_folders(tree: Tree) -> bool:
    return any(map(tree.kind, PROMPT_FOLDERS))


def is_agents_folder(folder: str) -> bool:
    """Whether an agent would take an AGENTS.md in this folder for one of its own rules or skills."""
    top = folder.partition("/")[0]
    if top not in _SHARED_WITH_THE_PROJECT and any(paths.within(rules.folder, top) for rules in RULE_FILES):
        return True
    return any(paths.within(folder, own) for own in OWN_FOLDERS) or is_prompt_path(folder)


def folder_served_by(entry_path: str) -> str:
    """The folder whose text an entry file holds. Some stand in a subfolder of the agent's."""
    known = (each for agent in AGENTS.values() for each in agent.own_files.entry_paths)
    for inner in sorted(known, key=len, reverse=True):
        if f"/{entry_path}".endswith(f"/{inner}"):
            return entry_path.removesuffix(inner).rstrip("/")
    return paths.parent(entry_path)
