"""Edits TOML text in place, so that removing what was added restores the bytes.

tomlkit spells the values. Its document model is not used for edits, as it does not keep every layout.
"""

import re
import tomllib
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import Stretch, with_its_comments
from instructc.compiler.workspace.settings.merge import Route
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.json_text import line_at
from instructc.schemas.syntax.text import Edit, apply_edits

_ONE_LINE_STRING = r'"(?:[^"\\\n]|\\.)*+"' + r"""|'[^'\n]*+'"""
_KEY = re.compile(rf"(?:{_ONE_LINE_STRING}|[\w. \t-])++")
_GAP = re.compile(r"(?:[\s,]|#[^\n]*+)*+")
_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\(?s:.)|"(?!""))*+"{3,5}'
    r"|'{3}(?s:.*?)'{3,5}"
    rf"|{_ONE_LINE_STRING}|[\[\]{{}}]"
    r"|[^\s,#\[\]{}\"']++(?: \d\d:[^\s,#\]}]++)?"  # Any other value; a date may have a time.
)
_COMMA = re.compile(r"(?:\s*, ?)?")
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
        runs: list[Stretch] = []
        for each in self._under(route):
            if runs and each.start <= _skip(_GAP, self.text, runs[-1][1]):
                runs[-1] = runs[-1][0], max(runs[-1][1], each.end)
            else:
                runs.append((each.start, each.end))
        return [with_its_comments(self.path, self.text, run) for run in runs]

    def require(self, route: Route, kind: type) -> None:
        """A table that is not there comes with its first member."""
        value = self.get(route)
        if value is not None and not isinstance(value, kind):
            message = f"`{'.'.join(map(str, route))}` must be a table"
            at = Location(self.path, self.line_of(route))
            raise InputError(
                error("invalid-settings", at, message, "Correct it; instructc adds entries here.")
            )

    def put(self, values: Mapping[Route, Any]) -> None:
        self.remove([route for route in values if not self._pair_at(route)])
        edits = []
        added: dict[Route, dict[int | str, Any]] = {}
        tables: dict[Route, dict[int | str, Any]] = {}
        for route, value in values.items():
            pair = self._pair_at(route)
            if pair and pair.value_start:
                edits.append(Edit(pair.value_start, pair.end, _spelled(value)))
            elif isinstance(value, dict) and len(route) <= _DEEPEST_HEADER and not self._inline_table(route):
                tables[route] = value
            else:
                added.setdefault(route[:-1], {})[route[-1]] = value
        for route, members in added.items():
            edit = self._addition(route, members)
            if edit:
                edits.append(edit)
            else:
                tables[route] = members
        self.text = apply_edits(self.text, edits)
        self._append_tables(tables)
        self.get(())  # Raises if the edit broke the file.

    def remove(self, routes: Collection[Route]) -> None:
        inline = {each for route in routes for each in self._under(route) if each.is_inline}
        tables = {each.table for each in inline}
        self.text = apply_edits(self.text, (cut for table in tables for cut in self._cuts(table, inline)))
        lines = {each for route in routes for each in self._under(route) if not each.is_inline}
        # From the end, so that the offsets of the others hold.
        for statement in sorted(lines, key=lambda each: -each.start):
            self._cut_line(statement)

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

    def _under(self, route: Route) -> Sequence[_Statement]:
        """The statements at and below a route, in the order of the text."""
        self.get(())  # The scan relies on valid text.
        return _scan(self.text).get(route, ())

    def _pair_at(self, route: Route) -> _Statement | None:
        """The `key = value` for exactly this route."""
        for first in self._under(route)[:1]:
            if first.keys == route and first.value_start:
                return first
        return None

    def _inline_table(self, route: Route) -> _Statement | None:
        """The innermost one that is or holds this route."""
        pairs = (self._pair_at(route[:length]) for length in range(len(route), 0, -1))
        return next(filter(None, pairs), None)

    def _addition(self, route: Route, members: Mapping[int | str, Any]) -> Edit | None:
        """New members after those that a table has. None if it needs a header first."""

        def pairs(table: Route) -> list[str]:
            return [_pair((*route[len(table) :], name), value) for name, value in members.items()]

        inline = self._inline_table(route)
        if inline and inline.value_start:
            inside = self._inside(inline.keys)
            offset = inside[-1].end if inside else inline.value_start + 1
            return Edit(offset, offset, (", " if inside else "") + ", ".join(pairs(inline.keys)))
        beside = [each for each in self._under(route) if not each.is_inline and _begins(route, each.table)]
        if not beside:
            return None
        return self._new_lines(_skip(_REST_OF_LINE, self.text, beside[-1].end), pairs(beside[-1].table))

    def _append_tables(self, tables: Mapping[Route, Mapping[int | str, Any]]) -> None:
        lines = []
        for route, members in tables.items():
            lines += ["", f"[{_dotted(route)}]", *(_pair((key,), value) for key, value in members.items())]
        if self.text:
            end = len(re.sub(r"\r?\n\Z", "", self.text))
            self.text = apply_edits(self.text, [self._new_lines(end, lines)])
        else:
            self.text = "".join(f"{line}\n" for line in lines[1:])

    def _new_lines(self, offset: int, lines: Sequence[str]) -> Edit:
        """Each goes in with the line end before it, which is the one that `_cut_line` takes."""
        found = _LINE_END.search(self.text, offset) or _LINE_END.search(self.text)
        line_end = found[0] if found else "\n"
        return Edit(offset, offset, "".join(line_end + line for line in lines))

    def _cut_line(self, statement: _Statement) -> None:
        """A header takes one blank line with it."""
        before = self.text[: statement.start].rstrip(" \t")
        after = self.text[_skip(_REST_OF_LINE, self.text, statement.end) :]
        line_ends = r"(?:\r?\n){1,2}" if statement.value_start is None else r"\r?\n"
        if before:
            self.text = before[:-4] + re.sub(rf"{line_ends}\Z", "", before[-4:]) + after
        else:
            self.text = before + re.sub(rf"\A{line_ends}", "", after)

    def _cuts(self, table: Route, leaving: Container[_Statement]) -> Iterator[Edit]:
        """A member of an inline table takes the comma before it or, if none stays before it, the next."""
        previous_end = 0
        for each in self._inside(table):
            if each not in leaving:
                previous_end = each.end
            elif previous_end:
                yield Edit(previous_end, each.end, "")
                previous_end = each.end
            else:
                yield Edit(each.start, _skip(_COMMA, self.text, each.end), "")

    def _inside(self, table: Route) -> list[_Statement]:
        return [each for each in self._under(table) if each.is_inline and each.table == table]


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
def _scan(text: str) -> Mapping[Route, Sequence[_Statement]]:
    """The statements of a valid text, by each route that they lie on. An inline table precedes its own."""
    statements: dict[Route, list[_Statement]] = {}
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
        for each in found:
            for length in range(len(each.keys) + 1):
                statements.setdefault(each.keys[:length], []).append(each)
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
