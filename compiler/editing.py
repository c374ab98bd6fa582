"""Changes to files that people keep, which leave their comments, key order and line ends as they are."""

import io
from collections.abc import Callable, Mapping
from typing import Any

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.text import split_front_matter, split_lines
from instructc.schemas.tree import Tree, Verbatim

_BOM = b"\xef\xbb\xbf"


def edit_yaml(text: str, change: Callable[[Any], None], at: Location) -> str:
    """`change` gets the mapping. Raises InputError."""
    from ruamel.yaml import YAML  # Deferred: slow to import.
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    try:
        _, indent, offset = load_yaml_guess_indent(text)
        data = yaml.load(text)
    except (YAMLError, ValueError):
        message = "this YAML cannot be edited without changing more than was asked"
        raise InputError(error("invalid-yaml", at, message, "Quote its dates and odd values.")) from None
    yaml.indent(sequence=max(indent or 2, (offset or 0) + 2), offset=offset or 0)
    comments, data = (text, {}) if data is None else ("", data)
    change(data)
    out = io.StringIO()
    yaml.dump(data, out)
    return comments + (out.getvalue() if data else "")


def key_in(data: Mapping[str, Any], key: str) -> str:
    """The key as the file spells it."""
    return next((each for each in data if str(each).lower() == key), key)


def setting(values: Mapping[str, Any]) -> Callable[[Any], None]:
    """A change that sets keys, and removes those whose value is None."""

    def change(data: Any) -> None:
        for key, value in values.items():
            if value is None:
                data.pop(key_in(data, key), None)
            else:
                data[key_in(data, key)] = _styled(value)

    return change


def _styled(value: Any) -> Any:
    from ruamel.yaml.comments import CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, list):
        items = CommentedSeq(map(_styled, value))
        if sum(len(str(item)) + 4 for item in value) < 80:
            items.fa.set_flow_style()
        return items
    return DoubleQuotedScalarString(value) if isinstance(value, str) and "*" in value else value


def edit_front_matter(text: str, change: Callable[[Any], None], path: str) -> str:
    """A document's text with its keys changed. Raises InputError."""
    parts = split_front_matter(text)
    header = edit_yaml(parts.header or "", change, Location(path))
    return f"---\n{header}---\n{parts.body}"


def with_body(text: str, body: str) -> str:
    """A document's text with another body."""
    parts = split_front_matter(text)
    blank = parts.body[: len(parts.body) - len(parts.body.lstrip("\n"))]
    return "".join(split_lines(text)[: parts.body_line - 1]) + blank + body


def new_document(keys: Mapping[str, Any], body: str) -> str:
    """Keys without a value are left out."""
    given = {key: value for key, value in keys.items() if value}
    header = edit_yaml("", setting(given), Location("")) if given else ""
    # A body with a rule across the page could pass for front matter.
    return f"---\n{header}---\n{body}" if header or "--" in body[:2000] else body


def as_saved(tree: Tree, path: str, text: str) -> Verbatim:
    """The text with the line ends and the BOM of the file that it replaces."""
    old = tree.read_bytes(path) if tree.kind(path) == "file" else b""
    data = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
    return Verbatim(_BOM * old.startswith(_BOM) + data)


def appended(tree: Tree, path: str, text: str) -> Verbatim:
    """A file with a paragraph added, and no other byte changed."""
    old = tree.read_bytes(path) if tree.kind(path) == "file" else b""
    gap = "" if not old else "\n" if old.endswith(b"\n") else "\n\n"
    return Verbatim(old + (gap + text).replace("\n", "\r\n" if b"\r\n" in old else "\n").encode())
