"""Edits TOML text in place, so that removing what was added restores the bytes.

tomlkit spells the values. Its document model is not used for edits, as it does not keep every layout.
"""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import Stretch, with_its_comments
from instructc.compiler.workspace.settings.merge import Route
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.json_text import line_at

_ONE_LINE_STRING = r'"(?:[^"\\\n]|\\.)*+"' + r"""|'[^'\n]*+'"""
_KEY = re.compile(rf"(?:{_ONE_LINE_STRING}|[\w. \t-])++")
_GAP = re.compile(r"(?:[\s,]|#[^\n]*+)*+")
_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\(?s:.)|"(?!""))*+"{3,5}'
    r"|'{3}(?s:.*?)'{3,5}"
    rf"|{_ONE_LINE_STRING}|[\[\]{{}}]"
    r"|[^\s,#\[\]{}\"']++(?: \d\d:[^\s,#\]}]++)?"  # Any other value; a date may have a time.
)
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_DEEPEST_HEADER = 2
"""A table further down is written inline."""
_LINE_END = re.compile(r"\r?\n")


class _Statement(NamedTuple):
    """A table's header, or a key with its value."""

    keys: Route
    """From the top of the file."""
    table: Route
    """The keys of the header above it, or of the inline table that it stands in."""
    start: int
    end: int
    value_start: int | None = None
    """None for a header."""
    is_inline: bool = False


class TomlEditor:
    """A settings file in TOML. Any method may raise InputError."""

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path

    def get(self, route: Route) -> Any:
        value: Any = _parse(self.text, self.path)
        for step in route:
            if not isinstance(value, dict):
                return None
            value = value.get(step)
        return value

    def line_of(self, route: Route) -> int:
        found = self._under(route)
        return line_at(self.text, found[0].start) if found else 1

    def stretches(self, route: Route) -> list[Stretch]:
        found: list[Stretch] = []
        for is_inside, neighbours in groupby(self._statements(), lambda each: _begins(each.keys, route)):
            if is_inside:
                run = list(neighbours)
                found.append(
                    with_its_comments(self.path, self.text, (run[0].start, max(each.end for each in run)))
                )
        return found

    def require(self, route: Route, kind: type) -> None:
        """A table that is not there comes with its first member."""
        value = self.get(route)
        if value is not None and not isinstance(value, kind):
            message = f"`{'.'.join(map(str, route))}` must be a table"
            at = Location(self.path, self.line_of(route))
            raise InputError(
                error("invalid-settings", at, message, "Correct it; instructc adds entries here.")
            )

    def append(self, route: Route, values: Sequence[Any]) -> None:
        self.put(route, [*(self.get(route) or ()), *values])

    def put(self, route: Route, value: Any) -> None:
        for statement in self._under(route):
            if statement.keys == route and statement.value_start:
                self._splice(statement.value_start, statement.end, _spelled(value))
                return
        self.remove(route[:-1], {route[-1]})
        self.add(route[:-1], {str(route[-1]): value})

    def add(self, route: Route, members: Mapping[str, Any]) -> None:
        is_inline = bool(self._values_around(route))
        for name, value in members.items():
            if is_inline:
                self._add_inline(self._values_around(route)[-1], (*route, name), value)
            elif isinstance(value, dict) and len(route) < _DEEPEST_HEADER:
                self._add_table((*route, name), value)
            else:
                self._add_line((*route, name), value)
        self.get(())  # Raises if the edit broke the file.

    def remove(self, route: Route, steps: Collection[int | str]) -> None:
        # From the end, so that the offsets of the others hold.
        for statement in reversed(self._members(route, steps)):
            if not statement.is_inline:
                self._cut_line(statement)
        while found := self._members(route, steps):
            self._cut_inline(found[0])

    def is_empty(self, route: Route) -> bool:
        if not route:
            return not self.text.strip()
        return bool(self.get(route) == {})

    def layout(self, route: Route) -> str:
        return "plain"

    def restore(self, route: Route, layout: str) -> None:
        """A removal leaves nothing to restore."""

    def has_comments_outside(self) -> bool:
        return not self.is_empty(())

    def _statements(self) -> Sequence[_Statement]:
        self.get(())  # The scan relies on valid text.
        return _scan(self.text)

    def _under(self, route: Route) -> list[_Statement]:
        return [each for each in self._statements() if _begins(each.keys, route)]

    def _members(self, route: Route, steps: Collection[int | str]) -> list[_Statement]:
        depth = len(route)
        return [each for each in self._under(route) if each.keys != route and each.keys[depth] in steps]

    def _values_around(self, route: Route) -> list[_Statement]:
        """The inline tables that are or hold this one, from the outside in."""
        return [each for each in self._statements() if each.value_start and _begins(route, each.keys)]

    def _add_table(self, route: Route, fields: dict[str, Any]) -> None:
        lines = [f"[{_dotted(route)}]", *(_pair((key,), value) for key, value in fields.items())]
        if not self.text:
            self.text += "".join(f"{line}\n" for line in lines)
            return
        end = len(re.sub(r"\r?\n\Z", "", self.text))
        self._add_lines(end, ["", *lines])

    def _add_line(self, route: Route, value: Any) -> None:
        parent = route[:-1]
        beside = [each for each in self._under(parent) if not each.is_inline and _begins(parent, each.table)]
        if not beside:
            self._add_table(parent, {str(route[-1]): value})
            return
        last = beside[-1]
        self._add_lines(_skip(_REST_OF_LINE, self.text, last.end), [_pair(route[len(last.table) :], value)])

    def _add_lines(self, offset: int, lines: Sequence[str]) -> None:
        """Each goes in with the line end before it, which is the one that `_cut_line` takes."""
        found = _LINE_END.search(self.text, offset) or _LINE_END.search(self.text)
        line_end = found[0] if found else "\n"
        self._splice(offset, offset, "".join(line_end + line for line in lines))

    def _cut_line(self, statement: _Statement) -> None:
        """A header takes one blank line with it."""
        before = self.text[: statement.start].rstrip(" \t")
        after = self.text[_skip(_REST_OF_LINE, self.text, statement.end) :]
        line_ends = r"(?:\r?\n){1,2}" if statement.value_start is None else r"\r?\n"
        if before:
            self.text = before[:-4] + re.sub(rf"{line_ends}\Z", "", before[-4:]) + after
        else:
            self.text = before + re.sub(rf"\A{line_ends}", "", after)

    def _add_inline(self, table: _Statement, route: Route, value: Any) -> None:
        assert table.value_start
        pair = _pair(route[len(table.keys) :], value)
        inside = self._inside(table.keys)
        if inside:
            self._splice(inside[-1].end, inside[-1].end, f", {pair}")
        else:
            self._splice(table.value_start + 1, table.value_start + 1, pair)

    def _cut_inline(self, statement: _Statement) -> None:
        siblings = self._inside(statement.table)
        index = siblings.index(statement)
        if index:
            self._splice(siblings[index - 1].end, statement.end, "")
        else:
            self._splice(statement.start, _skip(re.compile(r"(?:\s*, ?)?"), self.text, statement.end), "")

    def _inside(self, table: Route) -> list[_Statement]:
        return [each for each in self._statements() if each.is_inline and each.table == table]

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]


@lru_cache(maxsize=8)
def _parse(text: str, path: str) -> dict[str, Any]:
    """The text's value, which callers must not change."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as fault:
        cause, _, place = str(fault).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        at = Location(path, int(line[1]) if line else 1)
        message = f"this is not valid TOML 1.0: {cause[:100]}"
        raise InputError(error("invalid-settings", at, message, "Correct it.")) from None


@lru_cache(maxsize=8)
def _scan(text: str) -> Sequence[_Statement]:
    """The statements of a valid text, each inline table before its own."""
    statements = []
    table: Route = ()
    offset = _skip(_GAP, text, 0)
    while offset < len(text):
        if text[offset] == "[":
            brackets = 2 if text.startswith("[[", offset) else 1
            key_end = _skip(_KEY, text, offset + brackets)
            table = _keys(text[offset + brackets : key_end])
            found = [_Statement(table, table, offset, key_end + brackets)]
        else:
            found = list(_scan_pair(text, offset, table, is_inline=False))
        statements += found
        offset = _skip(_GAP, text, found[0].end)
    return statements


def _scan_pair(text: str, start: int, table: Route, *, is_inline: bool) -> Iterator[_Statement]:
    key_end = _skip(_KEY, text, start)
    keys = (*table, *_keys(text[start:key_end]))
    value_start = _skip(_GAP, text, key_end + 1)
    yield _Statement(keys, table, start, _end_of_value(text, value_start), value_start, is_inline)
    if text[value_start] != "{":
        return
    offset = _skip(_GAP, text, value_start + 1)
    while text[offset] != "}":
        found = list(_scan_pair(text, offset, keys, is_inline=True))
        yield from found
        offset = _skip(_GAP, text, found[0].end)


def _end_of_value(text: str, offset: int) -> int:
    depth = 0
    while True:
        depth += (text[offset] in "[{") - (text[offset] in "]}")
        offset = _skip(_TOKEN, text, offset)
        if not depth:
            return offset
        offset = _skip(_GAP, text, offset)


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    assert found
    return found.end()


def _keys(written: str) -> Route:
    keys = []
    value = tomllib.loads(f"{written} = 0")
    while isinstance(value, dict):
        [(key, value)] = value.items()
        keys.append(key)
    return tuple(keys)


def _begins(keys: Route, start: Route) -> bool:
    return keys[: len(start)] == start


def _pair(keys: Route, value: Any) -> str:
    return f"{_dotted(keys)} = {_spelled(value)}"


def _dotted(keys: Route) -> str:
    import tomlkit  # Deferred: only a change needs it.

    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _spelled(value: Any) -> str:
    """On one line. TOML has no null, so such a value is left out."""
    import tomlkit

    if isinstance(value, dict):
        pairs = (_pair((key,), item) for key, item in value.items() if item is not None)
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(_spelled(item) for item in value if item is not None) + "]"
    return str(tomlkit.item(value).as_string())
