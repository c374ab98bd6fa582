"""`.instructions/config.yaml`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from instructc.schemas.fields import AnyCase, Lint, Model, OneOrMany, Text
from instructc.schemas.kinds import DocumentType

VERSION = 1


class Source(Model):
    path: Text = Field(description="A folder or file, from the repository root.")
    type: AnyCase[DocumentType] = Field(default="decision", description="The type of the documents there.")


class ClaudeOptions(Model):
    entry: AnyCase[Literal["import", "symlink", "inline"]] = Field(
        default="import", description="How CLAUDE.md gives Claude Code the text of AGENTS.md."
    )


class Config(Model):
    """Settings of an instructc source tree."""

    version: int = Field(default=VERSION, description="The version of the source format.")
    title: Text | None = Field(default=None, description="The first heading of AGENTS.md.")
    agents: OneOrMany[AnyCase[Text]] = Field(
        default=("claude", "codex", "cursor"), description="Whom to build for. AGENTS.md is always written."
    )
    overflow: AnyCase[Literal["fit", "error"]] = Field(
        default="fit", description="Over a limit: move text one link away, or fail."
    )
    nested: bool = Field(default=True, description="Whether to write AGENTS.md below the root.")
    limits: dict[AnyCase[str], dict[AnyCase[str], Annotated[int, Field(ge=0)]]] = Field(
        default={}, description="Each agent's limits, where they differ from the defaults."
    )
    claude: ClaudeOptions = Field(default_factory=ClaudeOptions)
    sources: OneOrMany[Source] = Field(
        default=(), description="Records outside the source tree, read in place."
    )
    vars: dict[str, Any] = Field(default={}, description="Values for templates.")
    lint: Lint = Field(default_factory=Lint)
