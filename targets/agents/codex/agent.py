"""Codex CLI: the chain of AGENTS.md from the root to the working folder, cut at a byte limit. Observed."""

from collections.abc import Iterator, Mapping

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import PROMPT_LIMITS, Agent, ServerFile, Servers, UserFiles
from instructc.targets.agents.codex.hook_entries import HOOKS
from instructc.targets.agents.codex.prompts import PROMPTS
from instructc.targets.agents.codex.servers import CodexFormat
from instructc.targets.budget import Budget, limits_of
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.loading import Load, Session, cut_at, load_file
from instructc.targets.reader import Reader
from instructc.targets.shared.loads import load_first
from instructc.targets.shared.user_places import folder_with

_NAME = "codex"
_LIMITS = {"chain_bytes": 32768, "reserved_bytes": 0, **PROMPT_LIMITS}


class _Reader(Reader):
    first_of = ("AGENTS.override.md", paths.AGENTS_MD)
    nested = "if-started-there"
    skill_folders = (SHARED_SKILLS, ".codex/skills")

    def __init__(self, limits: Mapping[str, int]) -> None:
        self._limits = limits

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        room = self._limits["chain_bytes"]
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
        subject = "the root AGENTS.md"
        if folder:
            subject = f"the AGENTS.md chain to {folder}/"
        files = tuple(load.path for load in loads)
        limit, reserved = self._limits["chain_bytes"], self._limits["reserved_bytes"]
        yield Budget(_NAME, "chain_bytes", subject, used, limit, "bytes", files, reserved)

    def _chain(self, tree: Tree, cwd: str) -> Iterator[Load]:
        for folder in paths.chain(cwd):
            yield from load_first(tree, self.first_of, folder, "launch", "read at launch")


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


def describe(config: Config) -> Agent:
    limits = limits_of(_NAME, _LIMITS, config)
    return Agent(
        name=_NAME,
        other_names=("codexcli",),
        is_observed=True,
        limits=limits,
        reader=_Reader(limits),
        user_files=_user_files,
        hooks=HOOKS,
        servers=_SERVERS,
        prompts=PROMPTS,
    )
