"""Edits TOML text in place, so that removing what was added restores the bytes.

tomlkit's documents are not used, as they do not keep every layout.
"""

import re
import tomllib
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import TOML_STRING, Stretch
from instructc.compiler.workspace.settings.editor import Editor, Route
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.text import Edit, apply_edits, end_of_match
from instructc.schemas.syntax.toml_text import dotted, pair, spelled

_KEY = re.compile(rf"(?:{TOML_STRING}|[\w. \t-])++")
_GAP = re.compile(r"(?:[\s,]|#[^\n]*+)*+")
_TOKEN = re.compile(
    rf"{TOML_STRING}|[\[\]{{}}]"
    r"|[^\s,#\[\]{}\"']++(?: \d\d:[^\s,#\]}]++)?"  # Any other value; a date may have a time.
)
_COMMA = re.compile(r"(?:\s*, ?)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_DEEPEST_HEADER = 2
"""A table further down is written inline."""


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


class TomlEditor(Editor):
    """A table that is not there comes with its first member, and goes with its last."""

    def get(self, route: Route) -> Any:
        value: Any = _parse(self.text, self.path)
        for step in route:
            if not isinstance(value, dict):
                return None
            value = value.get(step)
        return value

    def places(self, route: Route) -> list[Stretch]:
        runs: list[Stretch] = []
        for each in self._under(route):
            if runs and each.start <= end_of_match(_GAP, self.text, runs[-1][1]):
                runs[-1] = runs[-1][0], max(runs[-1][1], each.end)
            else:
                runs.append((each.start, each.end))
        return runs

    def put(self, values: Mapping[Route, Any]) -> None:
        self.remove([route for route in values if not self._pair_at(route)])
        edits = []
        added: dict[Route, dict[int | str, Any]] = {}
        tables: dict[Route, dict[int | str, Any]] = {}
        for route, value in values.items():
            old = self._pair_at(route)
            if old and old.value_start:
                edits.append(Edit(old.value_start, old.end, spelled(value)))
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
            return [pair((*route[len(table) :], name), value) for name, value in members.items()]

        inline = self._inline_table(route)
        if inline and inline.value_start:
            inside = self._inside(inline.keys)
            offset = inside[-1].end if inside else inline.value_start + 1
            return Edit(offset, offset, (", " if inside else "") + ", ".join(pairs(inline.keys)))
        beside = [each for each in self._under(route) if not each.is_inline and len(each.table) <= len(route)]
        if not beside:
            return None
        last = beside[-1]
        return self._new_lines(end_of_match(_REST_OF_LINE, self.text, last.end), pairs(last.table))

    def _append_tables(self, tables: Mapping[Route, Mapping[int | str, Any]]) -> None:
        lines = []
        for route, members in tables.items():
            lines += ["", f"[{dotted(route)}]", *(pair((key,), value) for key, value in members.items())]
        if self.text:
            end = len(re.sub(r"\r?\n\Z", "", self.text))
            self.text = apply_edits(self.text, [self._new_lines(end, lines)])
        else:
            self.text = "".join(f"{line}\n" for line in lines[1:])

    def _new_lines(self, offset: int, lines: Sequence[str]) -> Edit:
        """Each goes in with the line end before it, which is the one that `_cut_line` takes."""
        return Edit(offset, offset, "".join(self._line_end(offset) + line for line in lines))

    def _cut_line(self, statement: _Statement) -> None:
        """A header takes one blank line with it."""
        before = self.text[: statement.start].rstrip(" \t")
        after = self.text[end_of_match(_REST_OF_LINE, self.text, statement.end) :]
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
                yield Edit(each.start, end_of_match(_COMMA, self.text, each.end), "")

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
    offset = end_of_match(_GAP, text, 0)
    while offset < len(text):
        if text[offset] == "[":
            brackets = 2 if text.startswith("[[", offset) else 1
            key_end = end_of_match(_KEY, text, offset + brackets)
            table = _keys(text[offset + brackets : key_end])
            found = [_Statement(table, table, offset, key_end + brackets)]
        else:
            found = list(_scan_pair(text, offset, table, is_inline=False))
        for each in found:
            for length in range(len(each.keys) + 1):
                statements.setdefault(each.keys[:length], []).append(each)
        offset = end_of_match(_GAP, text, found[0].end)
    return statements


def _scan_pair(text: str, start: int, table: Route, *, is_inline: bool) -> Iterator[_Statement]:
    key_end = end_of_match(_KEY, text, start)
    keys = (*table, *_keys(text[start:key_end]))
    value_start = end_of_match(_GAP, text, key_end + 1)
    yield _Statement(keys, table, start, _end_of_value(text, value_start), value_start, is_inline)
    if text[value_start] != "{":
        return
    offset = end_of_match(_GAP, text, value_start + 1)
    while text[offset] != "}":
        found = list(_scan_pair(text, offset, keys, is_inline=True))
        yield from found
        offset = end_of_match(_GAP, text, found[0].end)


def _end_of_value(text: str, offset: int) -> int:
    depth = 0
    while True:
        depth += (text[offset] in "[{") - (text[offset] in "]}")
        offset = end_of_match(_TOKEN, text, offset)
        if not depth:
            return offset
        offset = end_of_match(_GAP, text, offset)


def _keys(written: str) -> Route:
    keys = []
    value = tomllib.loads(f"{written} = 0")
    while isinstance(value, dict):
        [(key, value)] = value.items()
        keys.append(key)
    return tuple(keys)
