"""How an agent spells an MCP server. The base class is the `mcpServers` entry that most agents took up."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from instructc.schemas.config import Server
from instructc.schemas.syntax import variables
from instructc.schemas.syntax.variables import NAME, VARIABLE

Entry = dict[str, Any]
"""A server in an agent's own format."""


class Limitation(NamedTuple):
    """Something in a server that an agent cannot express."""

    key: str
    """Of the agent's entry. A `native` value for it settles the matter."""
    what: str
    """Follows the agent's name in a sentence."""
    fix: str
    is_fatal: bool = False
    """Whether the agent is better off without the server."""


class Reading(NamedTuple):
    """An entry, taken apart."""

    server: Server
    native: Entry
    """What `server` cannot say. None stands for a key that the entry must not have."""


def texts_of(server: Server) -> Iterator[tuple[str, str]]:
    """Each text that may hold a variable, with its key in config.yaml."""
    for key in ("command", "url"):
        if getattr(server, key):
            yield key, getattr(server, key)
    yield from (("args", text) for text in server.args)
    yield from (("env", text) for text in server.env.values())
    yield from (("headers", text) for text in server.headers.values())


def with_native(entry: Entry, native: Mapping[str, Any]) -> Entry:
    """A native key replaces ours, or removes it if its value is None."""
    return {key: value for key, value in {**entry, **native}.items() if value is not None}


def filled(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if value}


class ServerFormat:
    """`write` and `read` are inverses, but for what `limitations` reports."""

    spelling = "${%s}"
    """Of a variable."""
    own_variable = VARIABLE.pattern
    """Matches a variable in any spelling of the agent's, with the group `name`."""
    has_defaults = True
    also_expands = ""
    """Matches text that is no variable to us, but is one to the agent."""
    http_type: str | None = "http"
    renamed: Mapping[str, str] = {}
    """Its key for each of ours that it calls otherwise."""

    def write(self, server: Server) -> Entry:
        """The entry, without `native`."""
        if server.url:
            headers = {name: self.spelled(text) for name, text in server.headers.items()}
            return filled({"type": self.http_type, "url": self.spelled(server.url), "headers": headers})
        env = {name: self.spelled(text) for name, text in server.env.items()}
        args = list(map(self.spelled, server.args))
        return filled({"command": self.spelled(server.command or ""), "args": args, "env": env})

    def limitations(self, server: Server) -> Iterator[Limitation]:
        for key, text in texts_of(server):
            own_key = self.renamed.get(key, key)
            for found in VARIABLE.finditer(text):
                if found["default"] and not self.has_defaults:
                    what = f"has no defaults for variables, so `{found['name']}` in `{key}` must be set"
                    yield Limitation(own_key, what, "Remove the default")
            if self.also_expands:
                for found in re.finditer(self.also_expands, variables.literal_text(text)):
                    what = f"expands `{found[0][:60]}` in `{key}`, which to instructc is plain text"
                    yield Limitation(own_key, what, "Write a variable as `${NAME}`")

    def read(self, entry: Entry) -> Reading:
        rest = dict(entry)
        if "url" in rest:
            if rest.get("type") in ("http", "streamable-http", "streamableHttp"):
                del rest["type"]
            elif self.http_type:
                rest.setdefault("type", None)
            url = self.take(rest, "url", str)
            return Reading(Server(url=url, headers=self.take(rest, "headers", dict) or {}), rest)
        if rest.get("type") in ("stdio", "local"):
            del rest["type"]
        command, env = self.take(rest, "command", str), self.take(rest, "env", dict) or {}
        return Reading(
            Server(command=command, args=tuple(self.take(rest, "args", list) or ()), env=env), rest
        )

    def spelled(self, text: str) -> str:
        if self.has_defaults:
            return text
        return VARIABLE.sub(lambda found: self.spelling % found["name"], text)

    def take(self, entry: Entry, key: str, kind: type) -> Any:
        """Moves a text, or a list or mapping of texts, out of an entry and into our spelling.

        A value that would then mean something else stays, and the result is None.
        """
        if not isinstance(entry.get(key), kind):
            return None
        value = entry[key]
        items = value.values() if isinstance(value, dict) else value
        texts = [items] if isinstance(items, str) else list(items)
        if not all(map(self._is_portable, texts)):
            return None
        del entry[key]
        respelled = [re.sub(self.own_variable, self._in_our_spelling, text) for text in map(str, texts)]
        if isinstance(value, dict):
            return dict(zip(value, respelled, strict=True))
        return respelled if isinstance(value, list) else respelled[0]

    def _is_portable(self, text: object) -> bool:
        if not isinstance(text, str) or variables.editor_variables(text):
            return False
        return not re.search(r"\$\{|\{file:", re.sub(self.own_variable, "", text))

    @staticmethod
    def _in_our_spelling(found: re.Match[str]) -> str:
        if VARIABLE.fullmatch(found[0]):
            return found[0]
        return variables.reference(found[found.lastgroup or "name"])


class EditorFormat(ServerFormat):
    """As VS Code spells them, and Cursor after it. From their docs."""

    spelling = "${env:%s}"
    own_variable = rf"\$\{{env:(?P<name>{NAME})\}}"
    has_defaults = False
    also_expands = own_variable
    http_type = None
