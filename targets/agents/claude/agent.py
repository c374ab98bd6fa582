"""Claude Code: CLAUDE.md with its imports, and `.claude/rules`. Observed."""

from collections.abc import Iterator, Mapping

from instructc.schemas.config import Config
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import count_lines
from instructc.targets.agent import PROMPT_LIMITS, Agent, OwnFiles, ServerFile, Servers, UserFiles
from instructc.targets.agents.claude import patterns, personal, reader, syntax
from instructc.targets.agents.claude.hook_entries import HOOKS
from instructc.targets.agents.claude.prompts import PROMPTS
from instructc.targets.budget import Budget, limits_of
from instructc.targets.emitters import Entries, EntryFile, EntryStyles, Header, Rule, Rules, Skills, Trigger
from instructc.targets.loading import Load, Session
from instructc.targets.reader import Mention, Reader
from instructc.targets.shared import dialect
from instructc.targets.shared.rule_header import read_header
from instructc.targets.shared.user_places import folder_with

_NAME = "claude"
_LIMITS = {
    "launch_lines": 200,
    "rule_lines": 200,
    "import_depth": 4,
    "reserved_lines": 0,
    "skill_characters": 23_500,
    **PROMPT_LIMITS,
}
_ENTRY = "CLAUDE.md"
_INNER_ENTRY = ".claude/CLAUDE.md"
_SKILLS = ".claude/skills"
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
            translated = list(map(_hidden_from_copilot, translated))
        return Header(f"---\npaths:{dialect.yaml_list(translated)}\n---\n", is_exact)

    def read(self, text: str) -> Rule:
        scope = syntax.scope_of(text)
        if scope.patterns:
            return Rule("scoped", scope.patterns, scope.misread)
        return Rule("always", misread=scope.misread)

    def as_scope(self, pattern: str) -> str:
        folder = pattern.removesuffix("/**")
        if folder != pattern and "/" not in folder and folder.strip("*."):
            return f"**/{pattern}"
        return pattern


def _hidden_from_copilot(pattern: str) -> str:
    """Copilot takes `!x` for "every other file". In braces, only Claude reads it."""
    if pattern.startswith("!"):
        return f"{{{pattern}}}"
    return pattern


class _Reader(Reader):
    skill_folders = (_SKILLS,)
    forgets_scoped_text = True

    def __init__(self, limits: Mapping[str, int]) -> None:
        self._limits = limits

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        return reader.Loader(tree, session).load()

    def mentions(self, text: str) -> list[Mention]:
        return syntax.imports(text)

    def can_import(self, path: str) -> bool:
        return syntax.is_importable(path)

    def as_sent(self, load: Load) -> str:
        return syntax.as_sent(load.text)

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        if folder:
            return
        found = reader.Loader(tree, Session()).load_at_launch()
        loads = [load for load in found if load.arrives == "launch" or load.hop]
        at_launch = [load for load in loads if load.arrives == "launch"]
        used = sum(count_lines(load.text) for load in at_launch)
        files = tuple(load.path for load in at_launch)
        limit, reserved = self._limits["launch_lines"], self._limits["reserved_lines"]
        yield Budget(_NAME, "launch_lines", "the text at launch", used, limit, "lines", files, reserved)
        if loads:
            deepest = max(loads, key=lambda load: load.hop)
            subject = f"the imports down to {deepest.path}"
            limit = min(self._limits["import_depth"], reader.MAX_HOPS)
            yield Budget(_NAME, "import_depth", subject, deepest.hop, limit, "hops", (deepest.path,))

    def listing_budgets(self, tree: Tree) -> Iterator[Budget]:
        skills = list(self.skills(tree, Session()))
        if skills:
            used = sum(len(_line_in_listing(skill)) for skill in skills)
            files, limit = tuple(skill.path for skill in skills), self._limits["skill_characters"]
            yield Budget(_NAME, "skill_characters", "the list of skills", used, limit, "characters", files)


def _line_in_listing(skill: Load) -> str:
    header = read_header(skill.text)
    if header.text("disable-model-invocation") == "true":
        return ""
    return f"- {header.text('name')}: {header.text('description')}{header.text('when_to_use')}\n"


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


_SERVERS = Servers(
    [ServerFile(".mcp.json", "mcpServers")],
    trust="Approve it when Claude Code asks. Headless, a call needs `mcp__NAME` in `permissions.allow`.",
    reserved_names=("claude-in-chrome", "computer-use", "ide", "workspace"),
)


def _user_files(environment: Mapping[str, str]) -> UserFiles:
    moved = environment.get("CLAUDE_CONFIG_DIR")
    places = folder_with(
        ".claude", moved or "~/.claude", "CLAUDE.md", "rules", "skills", "agents", "commands"
    )
    return UserFiles(
        places={**places, ".mcp.json": f"{moved or '~'}/.claude.json"},
        instructions=".claude/CLAUDE.md",
        skill_folders=(".claude/skills",),
        reads_as_in_a_repository=True,
    )


def describe(config: Config) -> Agent:
    limits = limits_of(_NAME, _LIMITS, config)
    # Copilot reads a root CLAUDE.md and `.claude/rules`, but not `.claude/CLAUDE.md`.
    beside_copilot = "copilot" in config.agents
    files = _entry_files(config, beside_copilot=beside_copilot)
    entries = Entries(
        _ENTRY,
        for_folders=lambda _: files,
        private_file=_INNER_ENTRY if beside_copilot else "",
        own_lines=(_FALLBACK,),
        styles=EntryStyles(
            as_link="claude: {entry: symlink}",
            as_import="claude: {entry: import}",
            as_copy="claude: {entry: inline}",
            for_subfolders="claude: {subfolder_link: true}",
        ),
    )
    return Agent(
        name=_NAME,
        other_names=("claudecode",),
        is_observed=True,
        limits=limits,
        own_files=OwnFiles(entry_paths=(f".claude/{paths.AGENTS_MD}", _ENTRY, _INNER_ENTRY)),
        reader=_Reader(limits),
        personal=personal.ClaudesFiles(),
        entries=entries,
        rules=_Rules(beside_copilot=beside_copilot),
        skills=Skills(_SKILLS, escapes_arguments=True),
        user_files=_user_files,
        hooks=HOOKS,
        servers=_SERVERS,
        prompts=PROMPTS,
    )
