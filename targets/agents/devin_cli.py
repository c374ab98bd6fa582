"""Devin CLI: AGENTS.md in each folder, and the rules of Windsurf and Cursor. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.agents.cursor.agent import CursorRules
from instructc.targets.agents.windsurf import NEWER_RULE_FILES, WindsurfRules
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.loading import Load, Session, load_each, load_first, load_rules, setting_value
from instructc.targets.reader import CuttingReader

_LAUNCH_FILE = ".devin/global_rules.md"
_BESIDE_CLAUDE = (
    "by its docs, Devin CLI also reads CLAUDE.md and .claude/, so some text may reach it twice unless its "
    "`read_config_from` leaves Claude out"
)


class _DevinRules(WindsurfRules):
    files = NEWER_RULE_FILES


class _Reader(CuttingReader):
    reads_rules_of = ("cursor", "windsurf")
    skill_folders = (SHARED_SKILLS, ".devin/skills")

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        names = [paths.AGENTS_MD, "AGENT.md", ".windsurfrules"]
        if _reads_from(tree, "claude"):
            names.append("CLAUDE.md")
        yield from map(self.cut, load_each(tree, names, session))
        yield from load_first(tree, (_LAUNCH_FILE, ".windsurf/global_rules.md"), "")
        for folder in session.above:
            yield from load_rules(tree, _DevinRules(), session, folder)
        if _reads_from(tree, "windsurf"):
            for folder, arrives, _ in session.folders():
                yield from load_rules(tree, WindsurfRules(), session, folder, arrives)
        if _reads_from(tree, "cursor"):
            yield from load_rules(tree, CursorRules(), session)


def _reads_from(tree: Tree, tool: str) -> bool:
    return setting_value(tree, ".devin/config.json", "read_config_from", tool) is not False


def describe(config: Config) -> Agent:
    # Rules of its own would repeat theirs. Beside both, Windsurf's caveat names the duplicate.
    reads_others_rules = "cursor" in config.agents or "windsurf" in config.agents
    return Agent(
        name="devin-cli",
        limits={"file_bytes": 32768, "reserved_bytes": 0},
        caveats=[_BESIDE_CLAUDE] if "claude" in config.agents else [],
        own_files=OwnFiles(launch_file=_LAUNCH_FILE),
        reads=_Reader,
        rules=None if reads_others_rules else WindsurfRules(),
    )
