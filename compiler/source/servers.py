"""Checks the `servers` of `config.yaml`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from instructc.compiler.source.validation import dotted, unknown_agents
from instructc.schemas.config import Config, Server
from instructc.schemas.diagnostic import Diagnostic, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.syntax import variables
from instructc.schemas.syntax.credentials import Credential, credentials_in
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.yaml_text import Parsed, with_typed_scalars
from instructc.targets.servers import texts_of

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
"""What every agent accepts, also as part of a tool's name."""
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def with_checked_servers(config: Config, parsed: Parsed, faults: list[Diagnostic]) -> Config:
    """The config with an empty server for each that is at fault, so that its name is still known."""
    servers = {}
    for name, server in config.servers.items():
        found = list(server_faults(name, server, parsed))
        faults += found
        servers[name] = Server() if found else replace(server, native=with_typed_scalars(server.native))
    return replace(config, servers=servers)


def server_faults(name: str, server: Server, parsed: Parsed) -> Iterator[Diagnostic]:
    def at(*keys: str | int) -> Location:
        return Location(paths.CONFIG, parsed.line_of(("servers", name, *keys)))

    for credential in credentials_in(vars(server)):
        key = masked(dotted(("servers", name, *credential.keys)))[:200]
        message = f"`{key}` holds what looks like a credential"
        yield error("server-credential", at(*credential.keys), message, credential_fix(name, credential))
    if not NAME.fullmatch(name):
        message = f"not every agent accepts `{masked(name)[:80]}` as the name of a server"
        yield error("invalid-value", at(), message, "Use up to 64 letters, digits, `-` and `_`.")
        return
    yield from unknown_agents(server.agents, at("agents"))
    yield from unknown_agents(server.native, at("native"))
    for key, message, fix in _misuses(server):
        yield error("invalid-value", at(key), f"the server `{name}` {message}", fix)


def credential_fix(server: str, credential: Credential) -> str:
    variable = credential.name
    if variable.lower() in ("", "url", "command", "authorization"):
        variable = f"{server}_token"
    elif "env" not in credential.keys:
        variable = f"{server}_{variable}"
    variable = re.sub(r"[^A-Z0-9]+", "_", variable.upper()).strip("_")
    return (
        f'Write `"{variables.reference(variable)}"` in its place, and set {variable} where the agent starts. '
        "If the value was ever committed, revoke it."
    )


def _misuses(server: Server) -> Iterator[tuple[str, str, str]]:
    """The key, the fault and the fix."""
    if bool(server.command) == bool(server.url):
        yield "url", "needs either `command` or `url`", "Give `command` for a local server, or else `url`."
        return
    for key, needed in (("args", "command"), ("env", "command"), ("headers", "url")):
        if getattr(server, key) and not getattr(server, needed):
            yield key, f"has `{key}`, which only goes with `{needed}`", "Remove it."
    if server.url and not re.match(r"(?i)https?://|\$\{", server.url):
        yield "url", "has a `url` that is not HTTP", "Begin it with `https://`."
    for key, text in texts_of(server):
        for variable in variables.editor_variables(text):
            fix = "Write a relative path, or give that editor its own value under `native`."
            yield key, f"has `{variable}`, which only an editor fills in", fix
        if _CONTROL_CHARACTER.search(text):
            yield key, f"has a control character in `{key}`", "Remove it, or use single quotes."
