"""The emitter of subagents and commands: an agent's format of them, and its inverse."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.immutable import immutable
from instructc.schemas.kinds import DocumentType
from instructc.schemas.syntax.text import trim
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax, Syntax

ARGUMENTS = "$ARGUMENTS"
_ARGUMENTS = r"\$ARGUMENTS(?![A-Za-z0-9_\[])"


class PromptFolder(NamedTuple):
    """A folder of subagents or of commands. People keep files of their own there too."""

    folder: str
    suffix: str
    """What follows the name: an extension, or the file in a folder of that name."""

    def path_of(self, name: str) -> str:
        return f"{self.folder}/{name}{self.suffix}"


class OlderCommands(NamedTuple):
    """A format of commands that an agent has replaced by skills. `init --all` reads it."""

    place: PromptFolder
    syntax: str = ""
    """A pattern for what the agent acts on in such a body, and not in a skill."""


class PromptFile(NamedTuple):
    """What one agent's file of a subagent or a command says, in the terms of a source document."""

    name: str
    description: str
    body: str = ""
    is_read_only: bool = False
    native: Mapping[str, Any] = {}
    """The keys of the agent's own. None stands for a key that we would write, and the file lacks."""
    servers: Sequence[str] = ()
    """Those whose tools it keeps although it is read-only."""


class Expansion(NamedTuple):
    """Text in a body that an agent acts on, and a spelling of it that the agent leaves alone."""

    pattern: str
    as_text: str
    """A template for `re.Match.expand`."""
    meaning: str


@immutable
class PromptFormat:
    """One agent's format of a subagent or of a command."""

    place: PromptFolder
    syntax: Syntax = field(default_factory=FrontMatterSyntax)
    has_name: bool = True
    """Whether the name is a key too, and not only that of the file."""
    name_pattern: str = r"[a-z0-9][a-z0-9_-]{0,63}"
    name_rule: str = "at most 64 lower-case letters, digits, hyphens and underscores"
    fixed_keys: Mapping[str, Any] = field(default_factory=dict)
    read_only_keys: Mapping[str, Any] = field(default_factory=dict)
    """Empty if the agent cannot keep a subagent from writing."""
    server_tools: str = ""
    """How the list under `tools` names all the tools of the server `{}`."""
    known_keys: Collection[str] = ()
    """Set if the agent drops a file with any other key."""
    harmless_keys: Collection[str] = ()
    """The native keys that a pack may set, beside `description` and `model`: they widen nothing."""
    built_in_names: Collection[str] = ()
    """Of the client's own subagents or commands."""
    server_name_pattern: str = ".*"
    """Of a server whose tools `server_tools` can name."""
    max_characters: int | None = None
    """Of the body."""
    arguments: str = ARGUMENTS
    """What stands for the words that the user typed after a command."""
    expansions: Sequence[Expansion] = ()
    injects_mentions: bool = False
    """Whether `@path` in a body brings in that file."""
    reminder: str = ""
    """A last paragraph that leads to the root instructions, where a subagent may not get them."""
    companions: Mapping[str, str] = field(default_factory=dict)
    """The text of YAML files that go with each, by their paths from its folder."""
    also_reads: Sequence[PromptFolder] = ()
    """Other folders in which the agent finds them. Of one name, that in its own folder wins."""
    shares: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The other agents' folders whose file serves this agent too, with the keys that it needs there."""
    trust: str = ""
    """What a person must trust or approve first."""

    def keys(self, prompt: PromptFile) -> dict[str, Any]:
        """All that the file holds but for the body."""
        keys: dict[str, Any] = {"name": prompt.name} if self.has_name else {}
        keys |= {"description": prompt.description, **self.fixed_keys}
        if prompt.is_read_only:
            keys |= self.read_only_keys
            if self.server_tools and prompt.servers:
                tools, more = keys["tools"], list(map(self.server_tools.format, prompt.servers))
                keys["tools"] = ", ".join([tools, *more]) if isinstance(tools, str) else [*tools, *more]
        return _overlaid(keys, prompt.native)

    def is_read_only(self, keys: Mapping[str, Any]) -> bool:
        """Whether these keys say all that ours for `read-only` do."""
        return bool(self.read_only_keys) and _includes(keys, self.read_only_keys)

    def with_arguments(self, body: str) -> str:
        return re.sub(_ARGUMENTS, lambda _: self.arguments, body)

    def read(self, text: str, path: str, name: str) -> PromptFile:
        """What a file of this format says. `name` is that of the file, which a key can override.

        The body has `$ARGUMENTS`, and keeps the agent's other syntax: see `expansions_in`. Raises InputError.
        """
        keys, body = self.syntax.parse(text, path)
        if self.has_name:
            name = str(keys.get("name") or name)
        description = keys.get("description") or ""
        if not isinstance(description, str):
            message = "`description` must be text"
            raise InputError(error("invalid-prompt", Location(path), message, "Quote it."))
        if self.reminder:
            body = body.replace(f"\n{self.reminder}\n", "")
        body = trim(body.replace(self.arguments, ARGUMENTS))
        prompt = PromptFile(name, description.strip(), body, self.is_read_only(keys))
        written = {**keys, "description": prompt.description}
        if self.has_name:
            written["name"] = name
        return prompt._replace(native=self.native_keys(written, prompt))

    def native_keys(self, written: Mapping[str, Any], prompt: PromptFile) -> dict[str, Any]:
        """The `native` with which a prompt would have the keys that are `written`."""
        return _difference(written, self.keys(prompt._replace(native={})))

    def expansions_in(self, body: str) -> list[str]:
        """What the agent would act on in a body, apart from the arguments and `@path`."""
        return [found[0] for each in self.expansions for found in re.finditer(each.pattern, body)]


class Prompts(NamedTuple):
    """Where an agent takes subagents and commands, and in which format."""

    subagent: PromptFormat
    command: PromptFormat
    older_commands: OlderCommands | None = None

    @property
    def folders(self) -> Mapping[DocumentType, PromptFolder]:
        return {"subagent": self.subagent.place, "command": self.command.place}

    def format_of(self, kind: DocumentType) -> PromptFormat:
        return self.subagent if kind == "subagent" else self.command


def _overlaid(ours: Mapping[str, Any], native: Mapping[str, Any]) -> dict[str, Any]:
    """Our keys with the agent's own laid over them, at every depth."""
    keys = dict(ours)
    for key, value in native.items():
        if value is None:
            keys.pop(key, None)
        elif isinstance(value, dict) and isinstance(keys.get(key), dict):
            keys[key] = _overlaid(keys[key], value)
        else:
            keys[key] = value
    return keys


def _difference(written: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """The native keys that make `written` of `ours`."""
    native = {}
    for key, value in written.items():
        if isinstance(value, dict) and isinstance(ours.get(key), dict):
            if value != ours[key]:
                native[key] = _difference(value, ours[key])
        elif value != ours.get(key):
            native[key] = value
    return native | {key: None for key in ours if key not in written}


def _includes(written: object, wanted: object) -> bool:
    if isinstance(wanted, dict):
        return isinstance(written, dict) and all(_includes(written.get(key), wanted[key]) for key in wanted)
    return _as_set(written) == _as_set(wanted)


def _as_set(value: object) -> set[str]:
    """A list, or a text with commas, without its order."""
    items = value if isinstance(value, list) else str(value).split(",")
    return {str(item).strip() for item in items}
