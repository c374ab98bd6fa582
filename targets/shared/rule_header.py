"""The front matter of other tools' rule files, in every spelling that people use."""

import re
from functools import lru_cache
from typing import NamedTuple

from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.patterns import globs
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml


class RuleHeader(NamedTuple):
    """A rule file's keys, each with its values as text, and its body."""

    keys: dict[str, list[str]]
    """In lower case; `a.b` for a nested one."""
    body: str
    is_yaml: bool = True

    def text(self, key: str) -> str:
        return " ".join(self.keys.get(key, ())).strip()

    def word(self, key: str) -> str:
        """A flag, or one of a fixed set of values: in lower case."""
        return self.text(key).lower()

    def patterns(self, key: str) -> list[str]:
        parts = (part for value in self.keys.get(key, ()) for part in globs.split_commas(value))
        return [pattern for part in parts if (pattern := part.strip("\"' "))]


@lru_cache(maxsize=4096)
def read_header(text: str) -> RuleHeader:
    """Callers must not change the result."""
    parts = split_front_matter(text)
    if parts.header is None or not re.match(r"(\s*#.*)*\s*([\w-]+\s*:|\Z)", parts.header):
        return RuleHeader({}, text)
    try:
        return RuleHeader(_flat(read_yaml(parts.header, Location("")).value), parts.body)
    except InputError:
        return RuleHeader(_by_line(parts.header), parts.body, is_yaml=False)


def _flat(value: object, prefix: str = "") -> dict[str, list[str]]:
    if not isinstance(value, dict):
        return {}
    keys: dict[str, list[str]] = {}
    for key, item in value.items():
        items = item if isinstance(item, list) else [item]
        name = prefix + key.strip().lower()
        keys[name] = [str(each) for each in items if isinstance(each, str)]
        keys |= _flat(item, f"{name}.")
    return keys


def _by_line(header: str) -> dict[str, list[str]]:
    """Reads front matter that is not valid YAML, one line at a time."""
    keys: dict[str, list[str]] = {}
    key = ""
    for line in filter(str.strip, header.split("\n")):
        top_level = re.match(r"([\w-]+)\s*:\s*(?:[>|][+-]?\s*$)?(.*)", line)
        nested = re.match(r"\s+([\w-]+):\s(.*)", line)
        if top_level:
            key, value = top_level[1].lower(), top_level[2]
            if value.startswith("{"):  # As in `key: {a: b, c: d}`.
                pairs = re.findall(r"([\w-]+): ([^,}]*)", value)
                keys |= {f"{key}.{name.lower()}": [text.strip()] for name, text in pairs}
        elif nested and key != "description":
            key, value = f"{key.partition('.')[0]}.{nested[1].lower()}", nested[2]
        elif line.lstrip().startswith("#"):
            continue
        else:
            value = line
        value = value.strip().removeprefix("- ").strip()
        if key != "description":
            value = re.sub(r"\s+#.*", "", value)
        keys.setdefault(key, []).append(value)
    return {key: _unwrapped(list(filter(None, values)), key == "description") for key, values in keys.items()}


def _unwrapped(values: list[str], is_text: bool) -> list[str]:
    """The values without the brackets of a list, or else without their quotes."""
    joined = ",".join(values)
    if not is_text and joined.startswith("[") and joined.endswith("]"):
        return [joined[1:-1]]
    return [re.sub(r"""^(["'])([^"']*)\1$""", r"\2", value) for value in values]
