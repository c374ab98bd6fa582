"""The emitters: what an agent fills in for each kind of thing that instructc writes for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from instructc.schemas.config import HookEvent
from instructc.schemas.output import FileOutput, Output
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim
from instructc.targets.shared import dialect

SHARED_SKILLS = ".agents/skills"
_IGNORE_HEADER = "# These are for another agent."


class EntryFile(NamedTuple):
    """A file that leads an agent to AGENTS.md: by some lines, as a link, or as a copy."""

    path: str
    lines: str = ""
    link: str = ""
    copies_root: bool = False
    is_optional: bool = False
    """Whether it gives way to a person's file at its path."""


class EntryStyles(NamedTuple):
    """How config.yaml makes an agent's entry file a link to AGENTS.md, an import of it, or a copy."""

    as_link: str
    as_import: str
    as_copy: str
    for_subfolders: str
    """Adds a link to the import, for a start in a subfolder."""

    def setting_for(self, mode: str) -> str:
        """The line of config.yaml for a value of `init --entry`."""
        return {"symlink": self.as_link, "import": self.as_import, "inline": self.as_copy}[mode]


@dataclass(frozen=True)
class Entries:
    """For an agent that does not read AGENTS.md by itself."""

    name: str
    """The name of its entry files."""
    for_folders: Callable[[Sequence[str]], list[EntryFile]]
    """From the folders that get an AGENTS.md, the files to write."""
    private_file: str = ""
    """Set if text for this agent alone goes into an entry file, and not into a rule."""
    own_lines: Sequence[str] = ()
    """Prose of ours in an entry file, which `init` must not take for a person's."""
    styles: EntryStyles | None = None
    hides_fallback: bool = False
    """Whether `private_file` must exist even when empty, or the agent would read another agent's."""


@dataclass(frozen=True)
class RuleFiles:
    """A folder of rules."""

    folder: str
    suffix: str
    has_subfolders: bool = True
    not_rules: tuple[str, ...] = ()
    """Subfolders that serve another purpose."""

    def paths_in(self, tree: Tree, folder: str = "") -> list[str]:
        top = tree.resolve(paths.child(folder, self.folder))
        if not top:
            return []
        others = tuple(f"{top}/{name}/" for name in self.not_rules)
        found = tree.walk(top, everything=True)
        return [path for path in found if path.endswith(self.suffix) and not path.startswith(others)]


class Trigger(NamedTuple):
    """When a rule file is to load: on a scope, in a situation, or with neither, always."""

    scope: Scope = NOWHERE
    when: str = ""
    name: str = ""
    """Of a rule that has a `when`."""

    @property
    def is_always(self) -> bool:
        return not (self.scope or self.when)


class Header(NamedTuple):
    text: str
    """The front matter, with its fences."""
    is_exact: bool = True
    """False if the agent would also load the rule outside its scope."""


class Rule(NamedTuple):
    """A rule file as its agent understands it."""

    mode: Literal["always", "scoped", "described", "manual", "never"]
    patterns: Sequence[str] = ()
    misread: str = ""
    """Why this is not what its author meant."""


class Rules:
    """An agent's format of rule files. A subclass sets `files`, and writes `header` and `read`."""

    files: RuleFiles
    has_scopes = True
    """False if the agent loads every rule at launch, whatever its front matter says."""
    has_when = False
    """Whether the agent can fetch a rule by its description."""
    has_imports = False
    """Whether the agent expands an `@path` in a rule."""
    title_first = False
    """Whether the first line of the body must be a title, not the banner."""
    max_characters: int | None = None

    def header(self, trigger: Trigger) -> Header:
        return Header("")

    def read(self, text: str) -> Rule:
        return Rule("always")

    def matches(self, patterns: Sequence[str], path: str) -> bool:
        return dialect.any_plain_match(patterns, path)

    def as_scope(self, pattern: str) -> str:
        """One of its patterns, in the form of a document's `scope`."""
        if "/" in pattern.rstrip("/") or pattern == "**":
            return pattern
        return f"/{pattern}"

    def is_for_review(self, text: str) -> bool:
        """Whether a rule is meant for its vendor's code review alone, and no coding agent."""
        return False


@dataclass(frozen=True)
class Skills:
    folder: str = SHARED_SKILLS
    """Where instructc writes them."""
    escapes_arguments: bool = False
    """Whether `$1` in a skill of that folder is an argument, unless it is written `\\$1`."""


class HookNeeds(NamedTuple):
    """What a source tree asks of one agent's hooks."""

    deny_edit: Sequence[Scope] = ()
    deny_read: Sequence[Scope] = ()
    deny_command: Sequence[str] = ()
    injects: bool = False
    """Whether the hook gives text. It then runs after each read, edit and command, and on compaction."""
    checks: bool = False
    """Whether a rule has `deny_text` or `run`. The hook then also runs after each edit and command."""
    events: Sequence[HookEvent] = ()
    """Those on which the team has a hook, and which this agent has."""
    timeout: int = 0
    """In seconds, the longest that the team's hooks may take on one event."""


Touch = Literal["read", "edit", "create"]
"""What an agent does to a file with one of its own tools."""


@dataclass(frozen=True)
class Hooks:
    files: Sequence[str]
    """Every path that `emit` may write."""
    emit: Callable[[HookNeeds], Sequence[Output]]
    """A patch for a person's settings file; a whole file for one that is ours alone."""
    whole_files: Sequence[str] = ()
    """Those of `files` that are ours alone."""
    events: Sequence[HookEvent] = ()
    """The team's events that the agent has."""
    can_inject: bool = False
    trust: str = ""
    """One sentence: what a person must trust or approve before the hook runs."""
    only_at_root: bool = False
    """Whether the agent reads only the settings of the folder in which it starts."""
    in_package: Callable[[str, HookNeeds], Sequence[Output]] = lambda folder, needs: ()
    """For such an agent, what holds it when it starts in that folder."""
    from_main_checkout: bool = False
    """Whether, in a linked worktree, it reads the entries of the main checkout."""
    also_runs: str = ""
    """Another agent whose entries it runs too."""
    off_switches: Sequence[tuple[str, tuple[str, ...], bool]] = ()
    """The settings that turn all hooks off: a file, its keys and the value."""
    loads_rules_on: Sequence[Touch] = ("read",)
    """When the agent loads a scoped rule file of its own."""
    loads_nested_on: Sequence[Touch] = ("read",)
    """When it loads an AGENTS.md below its launch folder, if its reader's `nested` is "on-read"."""


class IgnoreFile(NamedTuple):
    """A file that keeps an agent from loading another agent's outputs beside its own."""

    path: str
    lines_for: Callable[[Sequence[Output]], list[str]]

    def outputs(self, tree: Tree, others: Sequence[Output]) -> list[Output]:
        """None where a person keeps a file of that name."""
        lines = self.lines_for(others)
        if not lines or (tree.kind(self.path) and not self.is_ours(tree)):
            return []
        return [FileOutput(self.path, Verbatim("\n".join([_IGNORE_HEADER, *lines, ""]).encode()))]

    def is_ours(self, tree: Tree) -> bool:
        return _IGNORE_HEADER in tree.read_leniently(self.path)
