"""opencode: AGENTS.md in each folder, else CLAUDE.md. Observed."""

from collections.abc import Iterator, Mapping

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import PROMPT_LIMITS, Agent, ServerFile, Servers, UserFiles
from instructc.targets.agents.opencode.hook_entries import HOOKS
from instructc.targets.agents.opencode.prompts import PROMPTS
from instructc.targets.agents.opencode.servers import OpencodeFormat
from instructc.targets.budget import limits_of
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.loading import Load, Session
from instructc.targets.reader import Reader
from instructc.targets.shared.loads import load_first, load_named
from instructc.targets.shared.user_places import config_home, folder_with


class _Reader(Reader):
    first_of = (paths.AGENTS_MD, "CLAUDE.md")
    nested = "on-read"
    skill_folders = (SHARED_SKILLS, ".opencode/skills", ".claude/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        at_launch: list[Load] = []
        for folder in reversed(session.above):
            at_launch += load_first(tree, self.first_of, folder, "launch", "read at launch")
        has_agents_md = any(paths.name(load.path) == paths.AGENTS_MD for load in at_launch)
        for load in at_launch:
            if has_agents_md and paths.name(load.path) != paths.AGENTS_MD:
                yield load._replace(arrives="never", reason="read only without an AGENTS.md")
            else:
                yield load
        yield from load_named(tree, "opencode.json", {load.path for load in at_launch})
        for folder in session.below:
            yield from load_first(tree, self.first_of, folder, "on-read", f"applies in {folder}/")


_SERVERS = Servers(
    [ServerFile(path, "mcp", OpencodeFormat) for path in ("opencode.json", "opencode.jsonc")],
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


def describe(config: Config) -> Agent:
    return Agent(
        name="opencode",
        is_observed=True,
        limits=limits_of("opencode", PROMPT_LIMITS, config),
        reader=_Reader(),
        user_files=_user_files,
        hooks=HOOKS,
        prompts=PROMPTS,
        servers=_SERVERS,
    )
