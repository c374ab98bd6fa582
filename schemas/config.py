"""`.instructions/config.yaml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from instructc.schemas.fields import Count, Lint, Name, Text, key
from instructc.schemas.kinds import DocumentType

VERSION = 1


@dataclass(frozen=True)
class SourceFolder:
    path: Text = field(metadata={"description": "A folder or file, from the repository root."})
    type: DocumentType = key("decision", "The type of the documents there.")


@dataclass(frozen=True)
class ClaudeOptions:
    entry: Literal["import", "symlink", "inline"] = key(
        "import", "How Claude Code gets the text of AGENTS.md."
    )


@dataclass(frozen=True)
class Config:
    """Settings of an instructc source tree."""

    version: int = key(VERSION, "The version of the source format.")
    title: Text | None = key(None, "The first heading of AGENTS.md.")
    agents: tuple[Name, ...] = key(("claude", "codex", "cursor"), "AGENTS.md is always written.")
    overflow: Literal["fit", "error"] = key("fit", "Over a limit: move text one link away, or fail.")
    nested: bool = key(True, "Whether to write AGENTS.md below the root.")
    limits: Mapping[Name, Mapping[Name, Count]] = key(
        {}, "Each agent's, where they differ from the defaults."
    )
    claude: ClaudeOptions = field(default_factory=ClaudeOptions)
    sources: tuple[SourceFolder, ...] = key((), "Records outside the source tree, read in place.")
    vars: Mapping[str, Any] = key({}, "Values for templates.")
    lint: Lint = field(default_factory=Lint)
