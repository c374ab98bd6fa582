"""The one reader of settings files: JSON with comments and trailing commas, and where each value stands."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.text import end_of_match

MAX_DEPTH = 100
COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
LINE_END = re.compile(r"\r\n|\r|\n")

_GAP = re.compile(rf"(?:[ \t\r\n]++|{COMMENT})*+")
_NOT_IN_JSON = (
    r'"(?:[^"\\\r\n]++|\\.)*+"?'  # Matched so that what a string holds is passed over.
    rf"|(?P<extra>{COMMENT}|,(?={_GAP.pattern}[\]}}]))"
    r"|/\*(?s:.*)"  # So is a comment that is never closed,
    rf"|[\[{{]{_GAP.pattern},"  # and a comma that follows no value.
)


@dataclass
class Node:
    """A value, with its offsets in the text."""

    text: str
    value: Any
    start: int
    end: int
    step: int | str = 0
    """Its index or key."""
    key_start: int = 0
    """As `start`, if it has no key."""
    gap_start: int = 0
    """Where the white space and comments before it begin."""
    comma: int | None = None
    """The offset of the comma after it."""

    @cached_property
    def children(self) -> list["Node"]:
        """The items of a list, or the members of an object."""
        text, read = self.text, json.JSONDecoder().raw_decode
        children: list[Node] = []
        offset = self.start + 1
        while isinstance(self.value, dict | list) and text[_skip(text, offset)] not in "]}":
            start = key_start = _skip(text, offset)
            step = len(children)
            if isinstance(self.value, dict):
                step, key_end = read(_as_json(text), key_start)
                start = _skip(text, _skip(text, key_end) + 1)
            value, end = read(_as_json(text), start)
            comma = _skip(text, end) if text[_skip(text, end)] == "," else None
            children.append(Node(text, value, start, end, step, key_start, offset, comma))
            offset = comma + 1 if comma else end
        return children

    @cached_property
    def by_step(self) -> dict[int | str, list["Node"]]:
        """A key that is set twice has two."""
        found: dict[int | str, list[Node]] = {}
        for child in self.children:
            found.setdefault(child.step, []).append(child)
        return found


@lru_cache(maxsize=8)
def parse(text: str, path: str) -> Node | None:
    """The text's value, which callers must not change. None if it has only comments. Raises InputError."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    try:
        value = json.loads(_as_json(text))
        if not _is_too_deep(value):
            return Node(text, value, start, len(_as_json(text).rstrip()))
    except json.JSONDecodeError as fault:
        cause = "it has a merge conflict" if text.startswith("<<<<<<<", fault.pos) else fault.msg
        raise _invalid(Location(path, line_at(text, fault.pos)), cause.removesuffix(" at")) from None
    except (ValueError, RecursionError):
        pass
    raise _invalid(Location(path), f"values are nested more than {MAX_DEPTH} deep, or a number is too long")


def line_at(text: str, offset: int) -> int:
    """The line that holds an offset, from 1."""
    return bisect_right(_line_starts(text), offset)


@lru_cache(maxsize=8)
def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in LINE_END.finditer(text))]


@lru_cache(maxsize=8)
def _as_json(text: str) -> str:
    """With spaces in place of comments and trailing commas, so that every offset holds."""
    return re.sub(_NOT_IN_JSON, lambda found: " " * len(found[0]) if found["extra"] else found[0], text)


def _skip(text: str, offset: int) -> int:
    return end_of_match(_GAP, text, offset)


def _is_too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not room or any(_is_too_deep(item, room - 1) for item in items)


def _invalid(at: Location, cause: str) -> InputError:
    return InputError(error("invalid-settings", at, f"this is not valid JSON: {cause}", "Correct it."))
