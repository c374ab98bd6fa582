"""A manifest as lines, so that one kind of expression searches JSON, TOML and plain text alike."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


def flattened(tree: Tree, path: str) -> str:
    """JSON and TOML as `/key/subkey value` lines, or none if broken. Other text loses its comments."""
    text = tree.read_leniently(path)
    if paths.extension(path) not in ("json", "toml"):
        return re.sub(r"(?m)^[ \t]*+(?:#|//|<!--).*", "", text)
    try:
        return "\n".join(_lines(json.loads(text) if path.endswith("json") else tomllib.loads(text), ""))
    except (ValueError, RecursionError):
        return ""


def _lines(value: Any, keys: str) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (line for key, item in value.items() for line in _lines(item, f"{keys}/{key}"))
    elif isinstance(value, list):
        yield from (line for item in value for line in _lines(item, keys))
    else:
        yield f"{keys} {value}"
