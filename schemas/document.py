"""A source document and its front matter."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from instructc.schemas import paths
from instructc.schemas.diagnostic import Location
from instructc.schemas.fields import AnyCase, Lint, Model, OneOrMany, Text
from instructc.schemas.kinds import RECORD_TYPES, TYPES, DocumentType, Priority, Status
from instructc.schemas.markdown import Markdown, first_sentence, one_line
from instructc.schemas.scope import Scope
from instructc.schemas.tree import Verbatim


class Enforce(Model):
    deny_edit: OneOrMany[Text] = Field(default=(), description="Patterns of files that no agent may edit.")
    deny_command: OneOrMany[Text] = Field(
        default=(), description="Prefixes of commands that no agent may run."
    )


class FrontMatter(Model):
    """The front matter of an instructc document."""

    type: AnyCase[DocumentType] | None = Field(
        default=None, description="Default: from the top folder, else rule."
    )
    id: Text | None = Field(default=None, description="Default: the path below .instructions/, without .md.")
    title: Text | None = Field(default=None, description="Default: the first heading.")
    summary: Text | None = Field(
        default=None, description="Stands for the body in a pointer. Default: its first sentence."
    )
    status: AnyCase[Status] | None = Field(default=None, description="Only live documents reach an agent.")
    scope: OneOrMany[str] | None = Field(
        default=None, description="Patterns as in .gitignore. Default: everywhere."
    )
    when: Text | None = Field(
        default=None, description="A situation in which the agent fetches the document."
    )
    priority: AnyCase[Priority] = Field(
        default="normal", description="Who keeps their place when space runs out."
    )
    order: int = Field(default=0, description="Position in a shared file.")
    agents: OneOrMany[AnyCase[Text]] | None = Field(
        default=None, description="Only these agents. Default: all."
    )
    date: datetime.date | None = Field(default=None, description="When it was written or decided.")
    expires: datetime.date | None = Field(
        default=None, description="When it needs review. Builds ignore this."
    )
    template: bool = Field(default=False, description="Whether the body is a Jinja template.")
    enforce: Enforce | None = None
    kind: AnyCase[Literal["feedback", "project", "reference"]] = Field(
        default="project", description="Of a memory."
    )
    lint: Lint | None = None
    tags: OneOrMany[str] = ()
    metadata: Any = None
    requires: OneOrMany[Text] = Field(default=(), description="Documents that go wherever this one does.")
    implements: OneOrMany[Text] = Field(default=(), description="The decisions or specs behind this one.")
    supersedes: OneOrMany[Text] = Field(default=(), description="Documents that this one replaces.")
    overrides: OneOrMany[Text] = Field(
        default=(), description="Wider documents that this one is an exception to."
    )
    conflicts: OneOrMany[Text] = Field(
        default=(), description="Documents that must not apply to the same file."
    )
    related: OneOrMany[Text] = Field(default=(), description="Documents to link to.")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    header: str
    """The lines of its front matter that are the agents' and not ours."""
    files: Mapping[str, Verbatim]
    """Its supporting files, by their paths in its folder."""


@dataclass(frozen=True, eq=False)
class Document:
    id: str
    path: str
    type: DocumentType
    status: Status
    scope: Scope
    """Nowhere, if the document has a `when`."""
    meta: FrontMatter
    body: Markdown
    """After its template, if it is one."""
    body_line: int
    key_lines: Mapping[str, int]
    skill: Skill | None = None

    def at(self, key: str = "") -> Location:
        return Location(self.path, self.key_lines.get(key, 1))

    @property
    def is_record(self) -> bool:
        """Whether agents get one line for it, and not its body."""
        return self.type in RECORD_TYPES

    @cached_property
    def topic(self) -> str:
        """A name that no edit of the body changes."""
        words = paths.name(self.id).replace("-", " ").replace("_", " ")
        return one_line(self.meta.title or words[:1].upper() + words[1:])

    @cached_property
    def title(self) -> str:
        heading = self.body.headings[0].text if self.body.headings else ""
        return one_line(self.meta.title or heading) or self.topic

    @cached_property
    def summary(self) -> str:
        if written := self.meta.summary or (self.skill and self.skill.description):
            return one_line(written)
        prose = (text for text in self.body.paragraphs() if not text.startswith(("@", "![", "[![")))
        return next(filter(None, map(first_sentence, prose)), self.title)

    @property
    def position(self) -> tuple[int, int, str]:
        return self.meta.order, TYPES.index(self.type), self.id
