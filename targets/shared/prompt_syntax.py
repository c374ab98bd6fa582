"""The two syntaxes of subagent and command files: Markdown under front matter, and TOML."""

import re
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax import toml_text
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import could_pass_for_a_number_or_flag, with_typed_scalars

_CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x1f\x7f]"


class Framed(NamedTuple):
    """A file's text in pieces."""

    head: str
    passages: list[str]
    tail: str = ""


class _Dumper(yaml.SafeDumper):
    """Writes each text on one line, and in double quotes if it needs an escape."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        is_misread = tag.endswith(":str") and could_pass_for_a_number_or_flag(value)
        if "---" in value or not value.isprintable() or is_misread:
            style = '"'
        return super().represent_scalar(tag, value, style)


class FrontMatterSyntax:
    body_key = ""

    def frame(self, keys: Mapping[str, Any], passages: list[str]) -> Framed:
        """The file for these keys, whose body is the passages joined."""
        header = "".join(self.line_for(key, value) for key, value in keys.items())
        return Framed(f"---\n{header}---\n\n", passages)

    def line_for(self, key: str, value: Any) -> str:
        line = yaml.dump({key: value}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
        return line.replace("---", "--\\x2d")  # Claude Code ends the front matter there, even in a value.

    def parse(self, text: str, path: str) -> tuple[dict[str, Any], str]:
        """The keys and the body. Raises InputError."""
        parts = split_front_matter(text)
        if parts.header is None:
            return {}, text
        try:
            keys = _read_keys(parts.header, Location(path, parts.header_line))
        except InputError:
            keys = _read_key_by_key(parts.header, Location(path, parts.header_line))
        return keys, parts.body


def _read_keys(header: str, start: Location) -> dict[str, Any]:
    value = read_yaml(header, start).value or {}
    if not isinstance(value, dict):
        raise InputError(error("invalid-yaml", start, "this YAML holds no keys", "Write `key: value` lines."))
    return dict(with_typed_scalars(value))


def _read_key_by_key(header: str, start: Location) -> dict[str, Any]:
    """Agents take a value that is not valid YAML, such as `Use when: asked`, as text."""
    keys: dict[str, Any] = {}
    for entry in re.split(r"(?m)^(?=[\w-]+:)", header):
        try:
            keys |= _read_keys(entry, start)
        except InputError:
            key, _, value = entry.partition(":")
            if not re.fullmatch(r"[\w-]+", key):
                raise
            keys[key] = value.strip()
    return keys


class TomlSyntax:
    def __init__(self, body_key: str) -> None:
        self.body_key = body_key

    def frame(self, keys: Mapping[str, Any], passages: list[str]) -> Framed:
        head = "".join(toml_text.pair([key], value, padding="") + "\n" for key, value in keys.items())
        body, quotes = "".join(passages), "'" * 3
        if quotes in body or re.search(_CONTROL_CHARACTER, body):
            passages, quotes = list(map(_escaped, passages)), '"' * 3
        return Framed(f"{head}{self.body_key} = {quotes}\n", passages, f"{quotes}\n")

    def parse(self, text: str, path: str) -> tuple[dict[str, Any], str]:
        import tomllib  # Deferred: a build only writes.

        try:
            keys = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as fault:
            message = f"this is not valid TOML: {fault}"
            raise InputError(error("invalid-prompt", Location(path), message, "Correct it.")) from None
        body = keys.pop(self.body_key, None)
        if not isinstance(body, str):
            message = f"this file has no text under `{self.body_key}`"
            raise InputError(error("invalid-prompt", Location(path), message, "Put the prompt there."))
        return keys, body


Syntax = FrontMatterSyntax | TomlSyntax


def _escaped(text: str) -> str:
    """The text inside a TOML string of several lines. Its lines stay lines."""
    text = re.sub(r'\\|"(?="")', r"\\\g<0>", text)
    return re.sub(_CONTROL_CHARACTER, lambda found: f"\\u{ord(found[0]):04x}", text)
