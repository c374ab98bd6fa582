"""Augment: CLAUDE.md and AGENTS.md in each folder, and rules without scopes. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import SHARED_SKILLS, Header, Rule, RuleFiles, Rules, Trigger
from instructc.targets.loading import Load, Session, load_each, load_file
from instructc.targets.reader import Reader
from instructc.targets.shared.rule_header import read_header

_LAUNCH_FILE = ".augment-guidelines"
_BESIDE_A_LINK = (
    "by its docs, Augment reads both CLAUDE.md and AGENTS.md, so a link gives it the text twice; "
    "`claude: {entry: import}` avoids it"
)


class _Rules(Rules):
    files = RuleFiles(".augment/rules", ".md")
    has_scopes = False

    def header(self, trigger: Trigger) -> Header:
        return Header("---\ntype: always_apply\n---\n")

    def read(self, text: str) -> Rule:
        match read_header(text).word("type"):
            case "agent_requested" | "auto":
                return Rule("described")
            case "manual":
                return Rule("manual")
        return Rule("always")


class _Reader(Reader):
    nested = "on-read"
    skill_folders = (".augment/skills", ".claude/skills", SHARED_SKILLS)

    def entry_files(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from load_each(tree, ("CLAUDE.md", paths.AGENTS_MD), session)
        yield from load_file(tree, _LAUNCH_FILE)


def describe(config: Config) -> Agent:
    is_beside_a_link = "claude" in config.agents and config.claude.entry == "symlink"
    return Agent(
        name="augment",
        other_names=("augmentcode", "auggie"),
        caveats=[_BESIDE_A_LINK] if is_beside_a_link else [],
        own_files=OwnFiles(launch_file=_LAUNCH_FILE),
        reads=_Reader,
        rules=_Rules(),
    )
