"""Devin Desktop, formerly Windsurf: AGENTS.md beside its own rules. From users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.config import Config
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import Header, Mode, RuleFiles, Rules, Trigger
from instructc.targets.loading import Load, Session, load_file, triggered
from instructc.targets.reader import CuttingReader
from instructc.targets.shared import dialect

_CHARACTERS = 12_000
# We write to the older folder, which both generations read.
_RULE_FILES = RuleFiles(".windsurf/rules", ".md", has_subfolders=False)
NEWER_RULE_FILES = _RULE_FILES._replace(folder=".devin/rules")
_LAUNCH_FILE = ".windsurfrules"
_MODES: dict[str, Mode] = {
    "always_on": "always",
    "glob": "scoped",
    "model_decision": "described",
    "agent": "described",
    "manual": "manual",
}
_BESIDE_CURSOR = (
    "by its docs, Devin CLI also reads .cursor/rules, so scoped rules reach it twice unless its "
    "`read_config_from` leaves Cursor out"
)


class WindsurfRules(Rules):
    files = _RULE_FILES
    has_when = True
    mode_key, patterns_key = "trigger", "globs"
    modes = _MODES
    max_characters = _CHARACTERS

    def header(self, trigger: Trigger) -> Header:
        patterns, is_exact = dialect.plain_globs(trigger.scope)
        keys = "always_on"
        if patterns:
            keys = f"glob\nglobs:{dialect.yaml_list(patterns)}"
        elif trigger.when:
            keys = f"model_decision\ndescription: {quote(dialect.description(trigger.when))}"
        return Header(f"---\ntrigger: {keys}\n---\n", is_exact)


class _Reader(CuttingReader):
    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from load_file(tree, _LAUNCH_FILE)
        yield from map(self.cut, self.entry_files(tree, session))
        rules = WindsurfRules()
        for path in (*NEWER_RULE_FILES.paths_in(tree), *_RULE_FILES.paths_in(tree)):
            text = tree.read_leniently(path)
            load = Load(path, "launch", "always applies", text[:_CHARACTERS], text[_CHARACTERS:])
            yield triggered(load, rules.read(text), rules, session)


class _AdvisingReader(_Reader):
    """For the default limit, which no client was seen to enforce."""

    only_warns = True


def describe(config: Config) -> Agent:
    is_limit_chosen = "file_bytes" in config.limits.get("windsurf", {})
    return Agent(
        name="windsurf",
        other_names=("devin",),
        limits={"file_bytes": 32768, "reserved_bytes": 0},
        caveats=[_BESIDE_CURSOR] if "cursor" in config.agents else [],
        own_files=OwnFiles(launch_file=_LAUNCH_FILE, rule_folders=(NEWER_RULE_FILES,)),
        reads=_Reader if is_limit_chosen else _AdvisingReader,
        rules=WindsurfRules(),
    )
