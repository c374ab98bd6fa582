"""MCP servers for Codex, which expands nothing, and passes variables on by name. Observed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from instructc.schemas.config import Server
from instructc.schemas.syntax.variables import NAME, VARIABLE, reference
from instructc.targets.servers import Entry, Limitation, Reading, ServerFormat, filled, texts_of

_BEARER = rf"(?i:Bearer) {VARIABLE.pattern}"


class CodexFormat(ServerFormat):
    own_variable = "(?!)"
    has_defaults = False

    def write(self, server: Server) -> Entry:
        if server.url:
            return filled({"url": server.url, **_header_keys(server)})
        env = {name: text for name, text in server.env.items() if not VARIABLE.search(text)}
        names = [name for name, text in server.env.items() if _sole_variable(text) == name]
        return filled({"command": server.command, "args": list(server.args), "env": env, "env_vars": names})

    def limitations(self, server: Server) -> Iterator[Limitation]:
        yield from super().limitations(server)
        for key, text in texts_of(server):
            found = VARIABLE.search(text)
            if found and key in ("command", "args", "url"):
                what = f"cannot put the variable `{found['name']}` in `{key}`"
                yield Limitation(key, what, "Pass it in `env` or `headers`", is_fatal=True)
        for name, text in server.env.items():
            if VARIABLE.search(text) and _sole_variable(text) != name:
                what = f"passes a variable on only whole and under its own name, so `env.{name}` is left out"
                yield Limitation("env_vars", what, f'Write `{name}: "{reference(name)}"`')
        for name, text in server.headers.items():
            if VARIABLE.search(text) and not _sole_variable(text) and not _bearer_variable(name, text):
                what = f"cannot join text and a variable in a header, so `headers.{name}` is left out"
                yield Limitation("env_http_headers", what, "Put the whole value in one variable")

    def read(self, entry: Entry) -> Reading:
        rest = dict(entry)
        if "url" in rest:
            url = self.take(rest, "url", str)
            headers = self.take(rest, "http_headers", dict) or {}
            for name, variable in (self.take(rest, "env_http_headers", dict) or {}).items():
                headers[name] = reference(variable)
            bearer = self.take(rest, "bearer_token_env_var", str)
            if bearer:
                headers["Authorization"] = f"Bearer {reference(bearer)}"
            return Reading(Server(url=url, headers=headers), rest)
        server, rest = super().read(rest)
        names = rest.get("env_vars")
        if isinstance(names, list) and all(re.fullmatch(NAME, str(name)) for name in names):
            passed_on = {name: reference(name) for name in self.take(rest, "env_vars", list) or ()}
            server = replace(server, env={**passed_on, **server.env})
        return Reading(server, rest)


def _header_keys(server: Server) -> Entry:
    keys: Entry = {"http_headers": {}, "env_http_headers": {}}
    for name, text in server.headers.items():
        if _bearer_variable(name, text):
            keys["bearer_token_env_var"] = _bearer_variable(name, text)
        elif _sole_variable(text):
            keys["env_http_headers"][name] = _sole_variable(text)
        elif not VARIABLE.search(text):
            keys["http_headers"][name] = text
    return keys


def _sole_variable(text: str) -> str:
    found = VARIABLE.fullmatch(text)
    return found["name"] if found else ""


def _bearer_variable(header: str, text: str) -> str:
    found = re.fullmatch(_BEARER, text)
    return found["name"] if found and header.lower() == "authorization" else ""
