"""What may be copied from a server in a private file: only what is plainly public."""

import re
from collections.abc import Iterable, Iterator

from instructc.compiler.adopt.setup.prompt_files import refusal
from instructc.schemas.config import Server
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.secrets import find_secrets
from instructc.schemas.syntax.variables import NAME
from instructc.targets.servers import Entry

_VARIABLE = rf"\$\{{{NAME}\}}"
_WORD = r"(?:[A-Za-z][a-z]{0,19}\d{0,2}|[A-Z]{1,5}|\d{1,5})"
_WORDS = rf"{_WORD}(?:[._ -]{_WORD})*"
_STEPS = rf"(?:\.?{_WORDS}/)*\.?{_WORDS}/?"
_FLAG = r"-[A-Za-z]|--[a-z]+(?:-[a-z]+)*"
_PATH = rf"\.|(?:[.~]?\.?|{_VARIABLE})/{_STEPS}|{_STEPS}\.(?:[cm]?js|ts|py|sh|jar)"
_PACKAGE = rf"@?{_STEPS}(?:(?:@|==)(?:latest|\d+(?:\.\d+){{0,2}}))?"
_PROGRAM = rf"[a-z]+\d?(?:[._-]{_WORD})*"
_ADDRESS = rf"https?://{_WORDS}(?::\d+)?(?:/(?:api|mcp|sse|v\d))*/?"
_RUNNERS = ("npx", "bunx", "pnpx", "uvx")
_NO_VALUE_FOLLOWS = ("", "-y", "--yes")
_SUBCOMMANDS = ("mcp", "run", "serve", "server", "start", "stdio")
_SECRET_FLAG = re.compile(r"^-p$|auth|cred|key|pass|pw|secret|token")


def possible_secrets(server: Server, native: Entry) -> list[tuple[str, str]]:
    """The key and the text of each value that is not plainly a variable, a flag, a package or a path."""
    found = [("args", text) for text in _doubtful_arguments(server)]
    if server.command and not re.fullmatch(f"{_PROGRAM}|{_PATH}", server.command):
        found.append(("command", server.command))
    if server.url and not re.fullmatch(f"{_ADDRESS}|{_VARIABLE}", server.url):
        found.append(("url", server.url))
    for key, values in (("env", server.env), ("headers", server.headers)):
        found += ((key, text) for text in values.values() if not re.fullmatch(f"(Bearer )?{_VARIABLE}", text))
    for key, value in native.items():
        is_setting = isinstance(value, int | float | None) or value in ({}, [], ["*"], "sse")
        if not is_setting:
            found.append((key, str(value)))
    return found


def _doubtful_arguments(server: Server) -> Iterator[str]:
    expects_package = paths.name(server.command or "") in _RUNNERS
    previous = ""
    for text in server.args:
        if re.fullmatch(f"{_FLAG}|{_VARIABLE}", text):
            previous = text
            continue
        is_package = expects_package and previous in _NO_VALUE_FOLLOWS and re.fullmatch(_PACKAGE, text)
        is_public = is_package or text in _SUBCOMMANDS or re.fullmatch(f"{_PATH}|{_ADDRESS}", text)
        if not is_public or _SECRET_FLAG.search(previous):
            yield text
        expects_package, previous = False, text


def require_no_secret(tree: Tree, files: Iterable[str]) -> None:
    """Raises InputError for a file that a copy in the source tree, often among dotfiles, would expose."""
    for path in files:
        if tree.home and (tree.is_owner_only(path) or any(find_secrets(tree.read_leniently(path)))):
            message = f"{path} may hold a secret: only you may read it, or some text looks like a credential"
            fix = "Move the secret into a variable, and let others read the file."
            raise refusal(path, message, fix)
