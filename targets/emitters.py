"""The emitters: what an agent fills in for each kind of thing that instructc writes for it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from instructc.schemas.output import FileOutput, Output
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim
from instructc.targets.shared import dialect
from instructc.targets.shared.rule_header import read_header

Mode = Literal["always", "scoped", "described", "manual", "never"]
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


class Entries(NamedTuple):
    """For an agent that does not read AGENTS.md by itself."""

    name: str
    """The name of its entry files."""
    for_folders: Callable[[Sequence[str]], list[EntryFile]]
    """From the folders that get an AGENTS.md, the files to write."""
    private_file: str = ""
    """Set if text for this agent alone goes into an entry file, and not into a rule."""
    own_lines: Sequence[str] = ()
    """Prose of ours in an entry file, which `init` must not take for a person's."""
    styles: Mapping[str, str] | None = None
    """The line of config.yaml for each value of `init --entry`. That under `subfolders` adds a link."""
    hides_fallback: bool = False
    """Whether `private_file` must exist even when empty, or the agent would read another agent's."""


class RuleFiles(NamedTuple):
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

    mode: Mode
    patterns: Sequence[str] = ()
    misread: str = ""
    """Why this is not what its author meant."""


class Rules:
    """An agent's format of rule files. A subclass sets `files` and writes `header`. `read` is its inverse."""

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
    mode_key = patterns_key = ""
    modes: Mapping[str, Mode] = {}
    """Where one key says when a rule loads: what each of its values means, in lower case."""

    def header(self, trigger: Trigger) -> Header:
        return Header("")

    def read(self, text: str) -> Rule:
        key, header = self.mode_key, read_header(text)
        mode = self.modes.get(header.word(key)) if key and header.word(key) else "always"
        if mode is None:
            return Rule("always", misread=f"`{key}: {header.text(key)[:40]}` is not known")
        return Rule(mode, header.patterns(self.patterns_key) if mode == "scoped" else ())

    def matches(self, patterns: Sequence[str], path: str) -> bool:
        return dialect.any_plain_match(patterns, path)

    def as_scope(self, pattern: str) -> str:
        """One of its patterns, in the form of a document's `scope`."""
        return pattern if "/" in pattern.rstrip("/") or pattern == "**" else f"/{pattern}"

    def is_for_review(self, text: str) -> bool:
        """Whether a rule is meant for its vendor's code review alone, and no coding agent."""
        return False


class Skills(NamedTuple):
    folder: str = SHARED_SKILLS
    """Where instructc writes them."""
    escapes_arguments: bool = False
    """Whether `$1` in a skill of that folder is an argument, unless it is written `\\$1`."""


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
