"""An agent: its description, a model of how it reads, and an emitter for each kind of thing that it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from instructc.targets.budget import Budget, utf16_length
from instructc.targets.emitters import Entries, IgnoreFile, RuleFiles, Rules, Skills
from instructc.targets.hooks import Hooks
from instructc.targets.personal import PersonalFiles
from instructc.targets.prompts import Prompts
from instructc.targets.reader import Reader
from instructc.targets.servers import ServerFormat


class ServerFile(NamedTuple):
    """A file that lists MCP servers."""

    path: str
    key: str
    """Of the object that holds them by name."""
    format: type[ServerFormat] = ServerFormat
    hidden_by: str = ""
    """A file beside which this one is not read."""


class Servers(NamedTuple):
    """Where an agent takes MCP servers from."""

    files: Sequence[ServerFile]
    """Ours go into the first that exists, or else into the first."""
    trust: str
    """What a person must do before a server works."""
    other_files: Sequence[ServerFile] = ()
    """Those that it reads too, and we never add to."""
    frame: str = "{}"
    """What a new file starts with."""
    reserved_names: Sequence[str] = ()
    """Of the client's own servers."""


class OwnFiles(NamedTuple):
    """Where people keep an agent's files by hand, apart from AGENTS.md and the rule folder that we write."""

    entry_paths: Sequence[str] = ()
    """Files in any folder that take the place of AGENTS.md for this agent."""
    launch_file: str = ""
    """A file without a scope, which instructc reads but never writes."""
    rule_folders: Sequence[RuleFiles] = ()


class UserFiles(NamedTuple):
    """An agent's user-level files. Each is addressed by the path of its repository equivalent."""

    places: Mapping[str, str]
    """Where each path lies, from `~` or absolute. The first is the agent's folder. No other file is read."""
    instructions: str
    """The file that it reads at launch."""
    skill_folders: Sequence[str]
    """Ours go into the first."""
    overrides: Sequence[str] = ()
    """Those that it reads in place of that one."""
    fallbacks: Sequence[str] = ()
    """Those that it reads only without that one."""
    server_file: ServerFile | None = None
    """Set if the file that it has in a repository will not do."""
    reads_as_in_a_repository: bool = False
    """Whether its reader model holds for these files too."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Agent:
    """The defaults describe an agent that reads only the root AGENTS.md and the shared skills."""

    name: str
    other_names: Sequence[str] = ()
    """What other tools call it."""
    is_observed: bool = False
    """Whether the reader model is checked against the real client."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """Those that config.yaml can set. A module gives the defaults, and the registry applies the config."""
    caveats: Sequence[str] = ()
    """What no layout can mend under this config, such as a duplicate beside another agent."""
    own_files: OwnFiles = field(default_factory=OwnFiles)
    reads: Callable[[str, Mapping[str, int], Rules | None], Reader] = Reader
    """The class of its reader model."""
    personal: PersonalFiles | None = None
    user_files: Callable[[Mapping[str, str]], UserFiles] | None = None
    """From the variables of the environment."""

    entries: Entries | None = None
    rules: Rules | None = None
    skills: Skills = field(default_factory=Skills)
    hooks: Hooks | None = None
    servers: Servers | None = None
    prompts: Prompts | None = None
    ignore_file: IgnoreFile | None = None

    @cached_property
    def reader(self) -> Reader:
        return self.reads(self.name, self.limits, self.rules)

    @property
    def private_file(self) -> str | None:
        """Where text for this agent alone goes, to load at launch."""
        if self.entries and self.entries.private_file:
            return self.entries.private_file
        if self.rules:
            return f"{self.rules.files.folder}/{self.name}-only{self.rules.files.suffix}"
        return None

    @property
    def has_scoped_rules(self) -> bool:
        """Whether a rule file of its own can load on a scope."""
        return self.rules is not None and self.rules.has_scopes

    @property
    def needs_nested(self) -> bool:
        """Whether a nested AGENTS.md is its only way to load a folder's text."""
        return self.reader.nested != "never" and not self.has_scoped_rules

    def rule_budgets(self, path: str, text: str) -> list[Budget]:
        """The limits on one of its rule files."""
        budgets = []
        if "rule_lines" in self.limits:
            used, limit = text.count("\n"), self.limits["rule_lines"]
            budgets.append(Budget(self.name, "rule_lines", path, used, limit, "lines", (path,)))
        if self.rules and self.rules.max_characters:
            used, limit = utf16_length(text), self.rules.max_characters
            budgets.append(Budget(self.name, "rule_characters", path, used, limit, "characters", (path,)))
        return budgets
