"""What the compiler asks of an agent: its files, its limits, and a model of how it loads a repository."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from instructc.schemas import paths
from instructc.schemas.config import Config
from instructc.schemas.scope import NOWHERE, Scope
from instructc.schemas.tree import Tree

Arrival = Literal["launch", "on-read", "on-request", "never"]


@dataclass(frozen=True)
class Session:
    """A conversation: where the agent starts, and which files it opens."""

    cwd: str = ""
    files: tuple[str, ...] = ()
    any_file: bool = False
    """Take every scope as matched, to see all that could arrive."""
    home: Tree | None = None
    """The user's home folder. Personal files count only when this is set."""
    managed: Tree | None = None
    """The folder of the organisation's policy files."""
    root: str = "/repository"
    """The absolute path of the repository, for settings that name it."""
    main_root: str = ""
    """That of the main checkout, if this is a worktree."""

    @cached_property
    def above(self) -> list[str]:
        """From the root down to the working folder."""
        return paths.chain(self.cwd)

    @cached_property
    def visited(self) -> list[str]:
        """The other folders that lead to an opened file, outermost first."""
        steps = {folder for file in self.files for folder in paths.chain(paths.parent(file))}
        return sorted(steps.difference(self.above))

    @cached_property
    def below(self) -> list[str]:
        return [folder for folder in self.visited if paths.within(folder, self.cwd)]

    def opens(self, matches: Callable[[str], bool], folder: str = "") -> bool:
        """Whether an opened file matches patterns that start at `folder`."""
        inside = (paths.relative(file, folder) for file in self.files if paths.within(file, folder))
        return self.any_file or any(map(matches, inside))


@dataclass(frozen=True)
class Load:
    """One file as an agent takes it in, or passes it over."""

    path: str
    arrives: Arrival
    reason: str
    text: str = ""
    """As saved, up to where the agent cuts it."""
    lost: str = ""
    """What the agent cuts off."""
    hop: int = 0
    """How many imports lead here."""
    fault: str = ""
    """A diagnostic code, if the file's author would be surprised."""


class Budget(NamedTuple):
    agent: str
    key: str
    """The limit's name."""
    subject: str
    used: int
    limit: int
    unit: Literal["lines", "bytes", "characters", "hops"]
    files: tuple[str, ...]

    @property
    def is_over(self) -> bool:
        return self.used > self.limit

    def describe(self) -> str:
        return (
            f"{self.subject}: {self.used:,} {self.unit}, against a limit of {self.limit:,} for {self.agent}"
        )


class Trigger(NamedTuple):
    """When a rule file loads: on a scope, in a situation, or with neither, always."""

    scope: Scope = NOWHERE
    when: str = ""


class Header(NamedTuple):
    text: str
    """The front matter, with its fences."""
    is_exact: bool = True
    """False if the agent would also load the rule outside its scope."""


class Entry(NamedTuple):
    """A file that leads an agent to AGENTS.md."""

    path: str
    lines: str = ""
    link: str = ""
    copies_root: bool = False


@dataclass(frozen=True)
class RuleFiles:
    """An agent's own folder of rules."""

    folder: str
    suffix: str
    has_when: bool = False
    has_subfolders: bool = True
    title_first: bool = False
    """Whether the first line of the body must be a title, not the banner."""
    max_characters: int | None = None

    def paths_in(self, tree: Tree, folder: str = "") -> list[str]:
        top = tree.resolve(paths.child(folder, self.folder))
        found = tree.walk(top, everything=True) if top else ()
        return [path for path in found if path.endswith(self.suffix)]


class Agent:
    """The defaults describe an agent that reads the root AGENTS.md and nothing else."""

    name: ClassVar[str]
    default_limits: ClassVar[Mapping[str, int]] = {}
    rules: ClassVar[RuleFiles | None] = None
    entry_names: ClassVar[Sequence[str]] = ()
    """The names of the files that `entries` may give."""
    reads_nested: ClassVar[bool] = False
    """Whether it can load the AGENTS.md of a folder by itself, in the layout that we write."""
    imports_from_html: ClassVar[bool] = False
    """Whether it takes an `@word` in HTML or a comment for an import."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.limits = {**self.default_limits, **config.limits.get(self.name, {})}

    def entries(self, folders: Sequence[str]) -> list[Entry]:
        """`folders` are those that get an AGENTS.md."""
        return []

    @property
    def private_file(self) -> str | None:
        """Where text for this agent alone goes, to load at launch."""
        return f"{self.rules.folder}/{self.name}-only{self.rules.suffix}" if self.rules else None

    def header(self, trigger: Trigger) -> Header:
        """For a file of `rules`."""
        return Header("")

    def can_import(self, path: str) -> bool:
        """Whether `@path` in the private file loads that file."""
        return False

    def caveats(self) -> Iterator[str]:
        """Duplicates and leaks that no layout avoids with the configured agents."""
        return iter(())

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        """The instruction files that concern this agent, in the order in which they arrive."""
        yield from load_file(tree, paths.AGENTS_MD, "launch", "read at launch")

    def as_sent(self, load: Load) -> str:
        """The text that the model gets."""
        return load.text

    def launch_budgets(self, tree: Tree, folder: str) -> Iterator[Budget]:
        """The limits that the AGENTS.md of `folder` counts against."""
        return iter(())

    def other_budgets(self, tree: Tree) -> Iterator[Budget]:
        """The limits that no step down can change."""
        for path in self.rules.paths_in(tree) if self.rules else ():
            yield from self.rule_budgets(path, tree.read_leniently(path))

    def rule_budgets(self, path: str, text: str) -> Iterator[Budget]:
        if "rule_lines" in self.limits:
            used = text.count("\n")
            yield Budget(self.name, "rule_lines", path, used, self.limits["rule_lines"], "lines", (path,))
        if self.rules and (most := self.rules.max_characters):
            yield Budget(self.name, "rule_characters", path, utf16_length(text), most, "characters", (path,))


def utf16_length(text: str) -> int:
    """Characters as the agents count them, being written in JavaScript."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def load_file(tree: Tree, path: str, arrives: Arrival, reason: str, fault: str = "") -> list[Load]:
    """The file, if there is one."""
    return [Load(path, arrives, reason, tree.read_leniently(path), fault=fault)] if tree.file(path) else []


def cut_at(load: Load, size: int) -> Load:
    """The load with no more than `size` bytes."""
    data = load.text.encode()
    if len(data) <= size:
        return load
    kept = data[:size].decode(errors="ignore")
    reason = f"{load.reason}; cut after {size:,} of {len(data):,} bytes"
    return Load(load.path, load.arrives, reason, kept, load.text[len(kept) :], load.hop)
