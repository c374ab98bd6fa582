"""YAML values as we hold them: every scalar is text, and each key has its line."""

import re
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

_NOT_TEXT = (
    r"(?i)[-+]?\.?\d[\d_.:-]*(e[-+]?\d+)?|0[xob][\da-f_]+|[-+]?\.(inf|nan)|y|n|yes|no|on|off|true|false"
)


class Bare(str):
    """A scalar that was written without quotes, and so may be meant as a number or a flag."""

    __slots__ = ()


class Parsed(NamedTuple):
    """A YAML value, and where its parts stand."""

    value: Any
    lines: dict[KeyPath, int]
    """The line of each key and list item. Keys are in lower case here."""

    def line_of(self, keys: KeyPath, default: int = 1) -> int:
        """The line of a key, or else of the nearest one above it that is written."""
        path = tuple(key.lower() if isinstance(key, str) else key for key in keys)
        while path:
            if path in self.lines:
                return self.lines[path]
            path = path[:-1]
        return default


def with_typed_scalars(value: Any, *, as_written: bool = False) -> Any:
    """A YAML value with each unquoted flag and number in it converted. `no` stays text.

    With `as_written`, each still prints as it was typed: `3.10` stays text, and null is "".
    """
    if isinstance(value, dict):
        return {key: with_typed_scalars(item, as_written=as_written) for key, item in value.items()}
    if isinstance(value, list):
        return [with_typed_scalars(item, as_written=as_written) for item in value]
    if isinstance(value, Bare):
        return _typed_scalar(str(value), as_written)
    if value is None and as_written:
        return ""
    return value


def _typed_scalar(text: str, as_written: bool) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?[0-9]{1,15}", text) and str(int(text)) == text:
        return int(text)
    if re.fullmatch(r"-?[0-9]{1,15}\.[0-9]{1,15}", text) and (str(float(text)) == text or not as_written):
        return float(text)
    return text


def quote(text: str) -> str:
    """A YAML scalar that every reader takes for this text."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def could_pass_for_a_number_or_flag(text: str) -> bool:
    """Whether some version of YAML takes this text, without quotes, for no text."""
    return bool(re.fullmatch(_NOT_TEXT, text))
