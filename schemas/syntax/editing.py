"""Changes to files that people keep, which leave their comments, key order and line ends as they are."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim
from instructc.schemas.syntax.encoding import decode_exactly, encode_like, with_unix_line_ends
from instructc.schemas.syntax.text import split_front_matter, split_lines, with_paragraph
from instructc.schemas.syntax.yaml_text import quote

# The expressions stay text until first use: most builds edit nothing.
_QUOTED_OR_COMMENT = (
    r"""(?<!\w)(?:"(?:[^"\\]|\\.)*"|'[^']*')"""  # Matched so that a `#` inside quotes is passed over.
    r"|(?<!\S)(?P<comment>#.*)"
)
_KEY = r"\s*(?P<key>[\w-]+)\s*:(?:\s|$)"
_PLAIN_LINE = r"\w+ *: |#"
_END_MARKER = r"(?m)^\.\.\.(?!\S)"
_LIST_ITEM = r"(?P<indent> *)- "


def edit_yaml(text: str, change: Callable[[Any], None], at: Location) -> str:
    """The YAML after `change` has altered its mapping. Other lines keep their bytes. Raises InputError."""
    # A dump leaves out the end marker and what follows it, and new keys belong above it.
    marker = re.search(_END_MARKER, text)
    end = marker.start() if marker else len(text)
    return _edit_mapping(text[:end], change, at) + text[end:]


def _edit_mapping(text: str, change: Callable[[Any], None], at: Location) -> str:
    from ruamel.yaml import YAML  # Deferred: slow to import.
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    try:
        _, indent, offset = load_yaml_guess_indent(text)
        data = yaml.load(text)
    except (YAMLError, ValueError):
        message = "this YAML cannot be edited without changing more than was asked"
        raise InputError(error("invalid-yaml", at, message, "Quote its dates and odd values.")) from None
    offset = offset or 0
    yaml.indent(sequence=max(indent or 2, offset + 2), offset=offset)

    def dump(mapping: Any) -> str:
        out = io.StringIO()
        if mapping:
            yaml.dump(mapping, out)
        return out.getvalue()

    if text and not text.endswith("\n"):
        text += "\n"
    if data is None:
        data = {}
        change(data)
        return text + dump(data)
    before = dump(data)
    change(data)
    after = dump(data)
    patched = _patched(split_lines(text), split_lines(before), split_lines(after))
    return patched if _mean_the_same(patched, after) else after


def edited_config(tree: Tree, change: Callable[[Any], None]) -> Verbatim:
    """config.yaml, which need not exist, after `change`. Raises InputError."""
    old = tree.read_source(paths.CONFIG) if tree.kind(paths.CONFIG) else ""
    return as_saved(tree, paths.CONFIG, edit_yaml(old, change, Location(paths.CONFIG)))


def comment_in(line: str) -> str:
    """The comment that ends a line of YAML, with its `#`; else empty."""
    comments = filter(None, re.findall(_QUOTED_OR_COMMENT, line))
    return str(next(comments, "")).rstrip()


def _patched(written: Sequence[str], before: Sequence[str], after: Sequence[str]) -> str:
    """The text as written, with the change between two dumps of it: a dump respells every line."""
    preamble, spellings = _spellings(written, before)
    comments_kept = {comment_in(line) for line in after}
    lines = [preamble]
    for action, old_start, old_end, new_start, new_end in _diff(before, after):
        old_spellings = spellings[old_start:old_end]
        if action == "equal":
            lines += old_spellings
            continue
        neighbours = [
            (before[at], spellings[at]) for at in (old_start, old_start - 1) if 0 <= at < len(before)
        ]
        for line in after[new_start:new_end]:
            lines.append(_indented_like(line, neighbours))
        for line in split_lines("".join(old_spellings)):
            comment = comment_in(line)
            if comment and comment not in comments_kept:
                lines.append(f"{comment}\n")
    return "".join(lines)


def _diff(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    """difflib's opcodes: an action, a range of `old` and a range of `new`."""
    from difflib import SequenceMatcher  # Deferred: most builds edit nothing.

    return SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()


def _spellings(written: Sequence[str], dumped: Sequence[str]) -> tuple[str, list[str]]:
    """The written text before the first dumped line, and that which each dumped line stands for."""
    steps = _diff(list(map(_identity, dumped)), list(map(_identity, written)))
    slots = [""] * (len(dumped) + 1)  # The first is for the preamble.
    for _, dumped_start, dumped_end, written_start, written_end in steps:
        for offset, line in enumerate(written[written_start:written_end], 1):
            # Written lines that have no partner go with the dumped line before them.
            slots[min(dumped_start + offset, dumped_end)] += line
    preamble, *spellings = slots
    return preamble, spellings


def _identity(line: str) -> str:
    """What a dump keeps of a line: its key, or else all but its spaces."""
    match = re.match(_KEY, line)
    return match["key"] if match else "".join(line.split())


def _indented_like(line: str, neighbours: Sequence[tuple[str, str]]) -> str:
    """A new item of a list, as far in as its siblings are written. A neighbour is dumped, then written."""
    item = re.match(_LIST_ITEM, line)
    if not item:
        return line
    for dumped, written in neighbours:
        sibling = re.match(_LIST_ITEM, written)
        if sibling and dumped.startswith(item[0]):
            return sibling["indent"] + line.lstrip(" ")
    return line


def _mean_the_same(one: str, other: str) -> bool:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return bool(YAML().load(one) == YAML().load(other))
    except YAMLError:
        return False


def key_in(data: Mapping[str, Any], key: str) -> str:
    """The key as the file spells it."""
    return next((written for written in data if str(written).lower() == key), key)


def mapping_at(data: Any, key: str) -> Any:
    """The mapping under a key, which is made if it is missing or empty."""
    written = key_in(data, key)
    if not data.get(written):
        data[written] = {}
    return data[written]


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
    """A value as people write it: a short list on one line, and a glob in quotes."""
    from ruamel.yaml.comments import CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, list):
        items = CommentedSeq(map(_styled, value))
        width = sum(len(f'"{item!s}", ') for item in value)
        if width < 80:
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and "*" in value:
        return DoubleQuotedScalarString(value)
    return value


def as_typed(value: Any) -> Any:
    """A nested value to put in YAML, with quotes on each text that could pass for something else."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, dict):
        return {key: as_typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return _styled([as_typed(item) for item in value])
    if isinstance(value, str) and not re.fullmatch(r"[A-Za-z][\w./-]*", value):
        return DoubleQuotedScalarString(value)
    return value


def edit_front_matter(text: str, change: Callable[[Any], None], path: str) -> str:
    """A document's text with its keys changed. Raises InputError."""
    header = split_front_matter(text).header or ""
    return _with_header(text, edit_yaml(header, change, Location(path)))


def with_keys(text: str, values: Mapping[str, str | None], path: str) -> str:
    """A document's text with keys set to texts, and those without a value removed. Raises InputError.

    New keys below plain ones are only appended, which is much faster than an edit.
    """
    header = split_front_matter(text).header or ""
    is_plain = all(re.match(_PLAIN_LINE, line) for line in split_lines(header))
    if not is_plain or any(re.search(rf"(?im)^{re.escape(key)} *:", header) for key in values):
        return edit_front_matter(text, setting(values), path)
    lines = (f"{key}: {quote(value)}\n" for key, value in values.items() if value is not None)
    return _with_header(text, header + "".join(lines))


def with_comments(text: str, comments: Sequence[str]) -> str:
    """A document's text with these lines at the end of its front matter, unless it has them."""
    header = split_front_matter(text).header or ""
    lines = "".join(f"{comment}\n" for comment in comments)
    if f"\n{lines}" in f"\n{header}":
        return text
    return _with_header(text, header + lines)


def _with_header(text: str, header: str) -> str:
    parts = split_front_matter(text)
    if parts.header is None:
        return f"---\n{header}---\n{text}"
    opening = "".join(split_lines(text)[: parts.header_line - 1])
    rest = text[len(opening) + len(parts.header) :]
    return opening + header + rest


def with_body(text: str, body: str) -> str:
    """A document's text with another body. The blank lines before the body stay."""
    parts = split_front_matter(text)
    front_matter = "".join(split_lines(text)[: parts.body_line - 1])
    blank_lines = len(parts.body) - len(parts.body.lstrip("\n"))
    return front_matter + "\n" * blank_lines + body


def new_document(keys: Mapping[str, Any], body: str) -> str:
    """The text of a document with this front matter and body. Keys without a value are left out."""
    given = {key: value for key, value in keys.items() if value}
    if given:
        header = edit_yaml("", setting(given), Location(""))
        return f"---\n{header}---\n{body}"
    if re.search(r"--|___|\* ?\* ?\*", body[:2000]):  # A rule across the page could pass for front matter.
        return f"---\n---\n{body}"
    return body


def as_saved(tree: Tree, path: str, text: str) -> Verbatim:
    """The text with the line ends, the encoding and the run bit of the file that it replaces."""
    return in_place_of(tree, path, _with_line_ends_of(exact_text(tree, path), text))


def exact_text(tree: Tree, path: str) -> str:
    """A file with its own line ends; empty if there is none."""
    return decode_exactly(_existing_bytes(tree, path))


def in_place_of(tree: Tree, path: str, text: str) -> Verbatim:
    """The inverse of `exact_text`."""
    old = _existing_bytes(tree, path)
    return Verbatim(encode_like(old, text), bool(old) and tree.is_executable(path))


def _with_line_ends_of(old: str, text: str) -> str:
    """Where `old` mixes line ends, each line keeps that of the line that it is, or replaces."""
    ends = re.findall(r"\r\n?|\n", old)
    if len(set(ends)) < 2:
        return text.replace("\n", "\r\n") if "\r\n" in ends else text
    from difflib import SequenceMatcher  # Deferred: most builds edit nothing.

    *lines, unended = text.split("\n")
    old_lines = with_unix_line_ends(old).removesuffix("\n").split("\n")
    ended = []
    for _, old_start, _, start, end in SequenceMatcher(a=old_lines, b=lines).get_opcodes():
        for index, line in enumerate(lines[start:end], old_start):
            ended.append(line + ends[min(index, len(ends) - 1)])
    return "".join(ended) + unended


def appended(tree: Tree, path: str, text: str) -> Verbatim:
    """A file with a paragraph added, and no other byte changed."""
    return in_place_of(tree, path, with_paragraph(exact_text(tree, path), text))


def _existing_bytes(tree: Tree, path: str) -> bytes:
    return tree.read_bytes(path) if tree.kind(path) == "file" else b""
