"""Spells TOML keys and values, each on one line."""

import json
import re
from collections.abc import Iterable


def pair(keys: Iterable[object], value: object, padding: str = " ") -> str:
    return f"{dotted(keys)} = {spelled(value, padding)}"


def dotted(keys: Iterable[object]) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else spelled(key) for key in map(str, keys))


def spelled(value: object, padding: str = " ") -> str:
    """`padding` goes inside the braces of a table. TOML has no null, so such a value is left out."""
    if isinstance(value, dict):
        pairs = (pair([key], item, padding) for key, item in value.items() if item is not None)
        return "{" + padding + ", ".join(pairs) + padding + "}"
    if isinstance(value, list):
        return "[" + ", ".join(spelled(item, padding) for item in value if item is not None) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
