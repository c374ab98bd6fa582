"""Credentials in a server's settings, where the name beside a value says more than the value does."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from instructc.schemas.syntax.secrets import find_secrets
from instructc.schemas.syntax.variables import VARIABLE

_SECRET_NAME = re.compile(
    r"(?i)(token|secret|credentials?|authorization|cookie|apikey|signature|(?<![a-z])(key|auth|pat|sig))$"
    r"|(?-i:[a-z]Key)$"
)
_PASSWORD_NAME = re.compile(r"(?i)(passw(or)?d|passphrase|(?<![a-z])pass|[_-]pwd)$")
_PLACEHOLDER = re.compile(
    r"(?i)example|your|xxxx|placeholder|change[-_]?me|dummy|redacted|replace|\.\.\.|\*\*\*|<[^<>]*>"
    r"|^[a-z_-]{0,30}(token|key|secret|password|here|todo)$"
    r"|^(true|false|none|null)$"
)
_NO_VALUE = re.compile(
    r"^\$\w+$|\$\{|\{env:|\{file:|^%\w+%$|\$\("  # Some agent's or shell's variable.
    r"|^[.~]{0,2}/|^[A-Za-z]:[\\/]|^\w+://|\.(json|pem|key|txt)$"  # A path or an address.
)
_SCHEME = re.compile(r"(?i)^(bearer|basic|token|apikey)\s+")
_USERINFO = re.compile(r"://(?P<user>[^\s/@:]*)(?::(?P<password>[^\s/@]*))?@")
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]++)"?(?:=|: ?)"?(?=(?P<value>(?i:bearer |basic )?[^\s&;"]{1,200}))"""
)
_FLAG = re.compile(r"--?[\w-]+")
_SHORTEST_PASSWORD, _SHORTEST_TOKEN, _LONG = 4, 8, 20


class Credential(NamedTuple):
    """Where one stands. Its text is not kept."""

    keys: tuple[str | int, ...]
    name: str
    """Of the setting, flag or parameter that holds it; may be empty."""


def credentials_in(value: Any, keys: tuple[str | int, ...] = (), name: str = "") -> Iterator[Credential]:
    """Those in a server's entry, in any agent's format or in ours."""
    if isinstance(value, Mapping):
        for key, member in value.items():
            if any(find_secrets(str(key))):
                yield Credential(keys, "")
            elif key != "env_http_headers":  # It holds the names of variables.
                yield from credentials_in(member, (*keys, key), str(key))
    elif isinstance(value, list | tuple):
        flag = ""
        for index, item in enumerate(value):
            yield from credentials_in(item, (*keys, index), flag)
            flag = item if isinstance(item, str) and _FLAG.fullmatch(item) else ""
    elif isinstance(value, str):
        with_defaults = VARIABLE.sub(lambda found: found["default"] or found[0], value)
        for text in (value, with_defaults):
            holder = _holder_of_credential(name, text)
            if holder is not None:
                yield Credential(keys, holder)
                return


def _holder_of_credential(name: str, text: str) -> str | None:
    if _is_credential(name, text):
        return name
    for found in _USERINFO.finditer(text):
        if _is_credential("password", found["password"] or ""):
            return "password"
        if len(found["user"]) >= _LONG and _is_credential("token", found["user"]):
            return "token"
    for found in _ASSIGNMENT.finditer(VARIABLE.sub("${}", text)):
        if _is_credential(found["name"], found["value"]):
            return found["name"]
    return name if any(find_secrets(text)) else None


def _is_credential(name: str, text: str) -> bool:
    value = _SCHEME.sub("", text.strip())
    if value.startswith("-") or _NO_VALUE.search(value) or _PLACEHOLDER.search(value):
        return False
    if _PASSWORD_NAME.search(name):
        return len(value) >= _SHORTEST_PASSWORD
    has_scheme = value != text.strip()
    if " " in value or not (has_scheme or _SECRET_NAME.search(name)):
        return False
    return len(value) >= _LONG or (len(value) >= _SHORTEST_TOKEN and any(map(str.isdigit, value)))
