"""A source document and its front matter."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from instructc.schemas.diagnostic import Location
from instructc.schemas.fields import Exact, Lint, Name, Pattern, PatternOrEmpty, Text, key
from instructc.schemas.immutable import immutable
from instructc.schemas.kinds import RECORD_TYPES, TYPES, DocumentType, Priority, Status
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Verbatim
from instructc.schemas.syntax.inline import first_sentence, one_line
from instructc.schemas.syntax.markdown import Markdown

_NOT_PROSE = ("@", "![", "[![")
"""How an import, an image and a badge start."""
_NUMBERED = r"(?i)(?:([a-z]{2,10})[-_]?)?(?!\d{4}-\d\d-\d\d)0*(\d{1,6})(?![^-_. ])"
"""`0007-x`, `ADR-7` or `ARCH-002-x`. A date is no number."""


@immutable
class Examples:
    bad: tuple[Exact, ...] = key((), "Lines that `deny_text` must find.")
    good: tuple[Exact, ...] = key((), "Lines that it must pass.")


@immutable
class Enforce:
    deny_edit: tuple[Pattern, ...] = key((), "Patterns of files that no agent may edit.")
    deny_read: tuple[Pattern, ...] = key((), "Patterns of files that no agent may read.")
    deny_command: tuple[Pattern, ...] = key((), "Prefixes of commands that no agent may run.")
    deny_text: tuple[Exact, ...] = key((), "Regular expressions that no line added in the scope may match.")
    run: Text | None = key(None, "A shell command that checks the changed files in the scope.")
    examples: Examples | None = key(None, "The build holds `deny_text` to them.")


@dataclass(slots=True, eq=False, repr=False)
class FrontMatter:
    """The front matter of an instructc document."""

    type: DocumentType | None = key(None, "Default: from the top folder, else rule.")
    id: Text | None = key(None, "Default: the path below .instructions/, without .md.")
    title: Text | None = key(None, "Default: the first heading.")
    summary: Text | None = key(None, "Stands for the body in a pointer. Default: its first sentence.")
    status: Status | None = key(None, "Only live documents reach an agent.")
    scope: tuple[PatternOrEmpty, ...] | None = key(None, "Patterns as in .gitignore. Default: everywhere.")
    when: Text | None = key(None, "A situation in which the agent fetches the document.")
    priority: Priority = key("normal", "Who keeps their place when space runs out.")
    order: int = key(0, "Position in a shared file.")
    agents: tuple[Name, ...] | None = key(None, "Only these agents. Default: all.")
    date: datetime.date | None = key(None, "When it was written or decided.")
    expires: datetime.date | None = key(None, "When it needs review. Builds ignore this.")
    template: bool = key(False, "Whether the body is a Jinja template.")
    sealed: bool = key(
        False, "In a pack: no repository can supersede, override, extend, exclude or step it down."
    )
    enforce: Enforce | None = None
    kind: Literal["feedback", "project", "reference"] = key("project", "Of a memory.")
    lint: Lint | None = None
    tags: tuple[str, ...] = ()
    metadata: Any = None
    requires: tuple[Text, ...] = key((), "Documents that go wherever this one does.")
    implements: tuple[Text, ...] = key((), "The decisions or specs behind this one.")
    confirmed: tuple[Text, ...] = key(
        (), "Written by `confirm`: hashes of the texts that it was read against."
    )
    supersedes: tuple[Text, ...] = key((), "Documents that this one replaces.")
    overrides: tuple[Text, ...] = key((), "Wider documents that this one is an exception to.")
    conflicts: tuple[Text, ...] = key((), "Documents that must not apply to the same file.")
    related: tuple[Text, ...] = key((), "Documents to link to.")
    part_of: tuple[Text, ...] = key((), "The one document of which this is a subsection.")


@dataclass(eq=False, repr=False)
class PromptFrontMatter(FrontMatter):
    """The front matter of an instructc document."""

    name: Text | None = key(None, "Of a subagent or command. Default: its path in its folder, with hyphens.")
    description: Text | None = key(None, "Of a subagent or command: what it does, and when to use it.")
    access: Literal["read-only", "full"] = key("full", "Of a subagent: whether it may edit and run commands.")
    native: Mapping[Name, Mapping[str, Any]] = key({}, "Of a subagent or command: each agent's own keys.")


class Prompt(NamedTuple):
    """What a subagent or a command has beyond an ordinary document."""

    name: str
    description: str
    is_read_only: bool
    native: Mapping[str, Mapping[str, Any]]
    """By agent, the keys of its own format. None takes out a key that we would write."""


class Skill(NamedTuple):
    """What a skill has beyond an ordinary document."""

    name: str
    description: str
    header: str
    """The lines of its front matter that are the agents' and not ours."""
    files: Mapping[str, Verbatim]
    """Its supporting files, by their paths in its folder."""


class RecordNumber(NamedTuple):
    """The number in a record's name."""

    series: str
    """The letters before it, in lower case; else `adr` or `spec`."""
    digits: str
    """Without leading zeros."""


@dataclass(eq=False, repr=False, slots=True)
class Document:
    """One source file, parsed, with its defaults filled in."""

    id: str
    path: str
    type: DocumentType
    status: Status
    scope: Scope
    """The files that it applies to: none, if it has a `when`."""
    meta: FrontMatter
    body: Markdown
    """The text below the front matter. A template is already expanded."""
    body_line: int
    key_lines: Mapping[str, int]
    skill: Skill | None = None
    is_readable: bool = True
    prompt: Prompt | None = None
    is_in_place: bool = False
    """Whether it is an agent's own instruction file, which people edit where it stands."""
    members: Sequence[str] = ()
    """Of a feature in another tool's layout: all the texts in its folder."""
    is_listed: bool = True
    """Whether agents are told of it."""
    is_in_index: bool = False
    """Whether its line stays out of what loads at launch, which then leads to an index."""
    pack: str = ""
    """The pack that it comes from, with which its id begins."""
    sealed_by: str = ""
    """The id of the sealed document that it is, or is part of, is required by or supersedes in its pack."""
    _topic: str = field(default="", init=False)

    @property
    def is_sealed(self) -> bool:
        return bool(self.sealed_by)

    @property
    def seal_in_words(self) -> str:
        return "sealed" if self.sealed_by == self.id else f"under the seal of {self.sealed_by}"

    @property
    def id_in_tree(self) -> str:
        """Its id without its pack."""
        return self.id.removeprefix(f"{self.pack}:") if self.pack else self.id

    def at(self, key: str = "") -> Location:
        """Where a key of the front matter stands; else the file's first line."""
        return Location(self.path, self.key_lines.get(key, 1))

    def at_text(self, text: str) -> Location:
        """Where a text first stands in the body; else the body's first line."""
        offset = max(0, self.body.text.find(text))
        return Location(self.path, self.body_line + self.body.line_of(offset))

    @property
    def is_record(self) -> bool:
        """Whether agents get one line for it, and not its body."""
        return self.type in RECORD_TYPES

    @property
    def is_reason(self) -> bool:
        """Whether other documents can implement it."""
        return self.type in ("decision", "spec")

    @property
    def number(self) -> RecordNumber | None:
        found = re.match(_NUMBERED, paths.name_in_id(self.id)) if self.is_reason else None
        if not found:
            return None
        return RecordNumber((found[1] or self.type.replace("decision", "adr")).lower(), found[2])

    @property
    def is_called_by_name(self) -> bool:
        """Whether it has files of its own, and no place among the instructions."""
        return bool(self.skill or self.prompt)

    @property
    def topic(self) -> str:
        """A name that no edit of the body changes."""
        if not self._topic:
            words = paths.name_in_id(self.id).replace("-", " ").replace("_", " ")
            self._topic = one_line(self.meta.title or words[:1].upper() + words[1:])
        return self._topic

    @property
    def title(self) -> str:
        """The `title` key, else the first heading, else the topic."""
        if self.meta.title or not self.body.headings:
            return self.topic
        return one_line(self.body.headings[0].text) or self.topic

    @property
    def summary(self) -> str:
        """The `summary` key, else the description, else the first sentence, else the title."""
        if self.meta.summary:
            return one_line(self.meta.summary)
        called = self.skill or self.prompt
        if called and called.description:
            return one_line(called.description)
        for paragraph in self.body.paragraphs():
            if not paragraph.startswith(_NOT_PROSE) and (sentence := first_sentence(paragraph)):
                return sentence
        return self.title

    @property
    def position(self) -> tuple[int, int, str]:
        """The key by which documents are sorted in a shared file."""
        return self.meta.order, TYPES.index(self.type), self.id
