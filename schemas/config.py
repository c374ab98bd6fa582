"""`.instructions/config.yaml`."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from instructc.schemas.fields import Count, Exact, LintOptions, Name, Pattern, Text, key
from instructc.schemas.immutable import immutable
from instructc.schemas.kinds import DocumentType

VERSION = 2
"""Of the source format."""

HookEvent = Literal["session-start", "before-command", "after-edit", "stop"]


@immutable
class SourceFolder:
    path: Text = field(metadata={"description": "A folder or file, from the repository root."})
    type: DocumentType = key("decision", "The type of the documents there.")
    listed: bool = key(True, "Whether agents are told of these records. The graph has them either way.")


@immutable
class ClaudeOptions:
    entry: Literal["import", "symlink", "inline"] = key(
        "import", "How Claude Code gets the text of AGENTS.md."
    )
    subfolder_link: bool = key(
        False, "With `import`: whether a link gives it that text when it starts in a subfolder."
    )


@immutable
class TeamHook:
    event: HookEvent = field(metadata={"description": "When it runs."})
    run: Text = field(metadata={"description": "A shell command, run at the repository root."})
    scope: tuple[Pattern, ...] = key((), "For `after-edit`: patterns of the files. Default: all.")
    agents: tuple[Name, ...] = key((), "Only these agents. Default: all.")
    timeout: Count = key(60, "In seconds.")

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents


@immutable
class Server:
    """An MCP server. In its texts, `${NAME}` stands for a variable of the agent's environment."""

    command: Text | None = key(None, "The program of a local server, which speaks on stdio.")
    args: tuple[Exact, ...] = key((), "Its arguments.")
    env: Mapping[Text, Exact] = key({}, "Its environment variables.")
    url: Text | None = key(None, "The address of an HTTP server.")
    headers: Mapping[Text, Exact] = key({}, "Sent with each request.")
    agents: tuple[Name, ...] = key((), "Only these agents. Default: all.")
    native: Mapping[Name, Mapping[str, Any]] = key({}, "Keys of one agent's own format, for it alone.")

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents


@immutable
class PackEntry:
    source: Text = field(metadata={"description": "A git URL, or a folder from the repository root."})
    ref: Text | None = key(None, "A tag, branch or commit, or a pattern for the highest matching tag.")
    folder: Text | None = key(None, "Where the pack is in its source.")
    only: tuple[Text, ...] = key((), "Ids, globs or `tag:NAME` of the documents to take. Default: all.")
    exclude: tuple[Text, ...] = key((), "Those to leave out.")
    vars: Mapping[str, Any] = key({}, "Values for the pack's templates.")
    allow: tuple[Literal["servers", "hooks", "permissions"], ...] = key(
        (), "What of the pack may run programs, or widen what an agent may do."
    )


@immutable
class Config:
    """Settings of an instructc source tree."""

    version: int = key(VERSION, "The version of the source format.")
    requires_instructc: Text | None = key(
        None, "The versions of instructc that may read this, such as `>=0.2`."
    )
    title: Text | None = key(None, "The first heading of AGENTS.md.")
    agents: tuple[Name, ...] = key(("claude", "codex", "cursor"), "The agents to build for.")
    overflow: Literal["low", "fit", "error"] = key(
        "low", "What a pointer may replace to meet a limit: `priority: low`, all but `must`, or nothing."
    )
    nested: bool = key(True, "Whether to write AGENTS.md below the root.")
    inject: bool = key(False, "Whether a hook gives each agent the scoped text that it does not load itself.")
    hooks: Mapping[Text, TeamHook] = key({}, "The team's commands by name, run on each agent's events.")
    enforce: Literal["everywhere", "ci"] = key(
        "everywhere", "With `ci`, the rules' `enforce` sets up no hook, and only `guard --diff` applies it."
    )
    start_folders: tuple[Text, ...] | None = key(
        None, "Where agents may start and still run the hook. Default: each package with rules of its own."
    )
    servers: Mapping[Text, Server] = key({}, "MCP servers, by name.")
    packs: Mapping[Text, PackEntry] = key({}, "Shared source trees, by name.")
    limits: Mapping[Name, Mapping[Name, Count]] = key(
        {}, "Each agent's, where they differ from the defaults."
    )
    claude: ClaudeOptions = field(default_factory=ClaudeOptions)
    sources: tuple[SourceFolder, ...] = key((), "Records outside the source tree, read in place.")
    in_place: tuple[Pattern, ...] = key(
        (), "Patterns of hand-written instruction files that are documents where they stand."
    )
    skip: tuple[Pattern, ...] = key(
        (), "Patterns of instruction files and of formatters' settings to leave alone."
    )
    vars: Mapping[str, Any] = key({}, "Values for templates.")
    lint: LintOptions = field(default_factory=LintOptions)
