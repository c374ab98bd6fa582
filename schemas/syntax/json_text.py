"""The one reader of settings files: JSON with comments and trailing commas, and where each value stands."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo.tree import MAX_SOURCE_BYTES

MAX_DEPTH = 100
COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
LINE_END = re.compile(r"\r\n|\r|\n")

_SPACE_AND_COMMENTS = re.compile(rf"(?:[ \t\r\n]++|{COMMENT})*+")
_SCALAR = re.compile(
    r'"(?:[^"\\\r\n]++|\\.)*+"'  # A string on one line.
    r"|-?[0-9][0-9.eE+-]*+"  # What could be a number; `json` decides.
    r"|true|false|null"
)
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>")


@dataclass
class Node:
    """A value, with its offsets in the text."""

    value: Any
    start: int
    end: int
    children: list["Child"] = field(default_factory=list)

    @cached_property
    def by_step(self) -> dict[int | str, list["Child"]]:
        """A key that is set twice has two."""
        found: dict[int | str, list[Child]] = {}
        for child in self.children:
            found.setdefault(child.step, []).append(child)
        return found


@dataclass(slots=True)
class Child:
    """An item of a list, or a member of an object."""

    step: int | str
    """The index or the key."""
    gap_start: int
    """Where the white space and comments before it begin."""
    start: int
    """Where its key starts, or else its value."""
    node: Node
    comma: int | None = None
    """The offset of the comma after it."""


@lru_cache(maxsize=8)
def parse(text: str, path: str, max_size: int = MAX_SOURCE_BYTES) -> Node | None:
    """The text's value, which callers must not change. None if it has only comments. Raises InputError."""
    if len(text) > max_size:
        message = f"the file is larger than {max_size // 2**20} MiB"
        raise InputError(error("invalid-settings", Location(path), message, "Move the bulk of it elsewhere."))
    return _Parser(text, path).document()


def line_at(text: str, offset: int) -> int:
    """The line that holds an offset, from 1."""
    return bisect_right(_line_starts(text), offset)


@lru_cache(maxsize=8)
def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in LINE_END.finditer(text))]


class _Parser:
    """A recursive descent through one text."""

    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._path = path
        self._offset = 0

    def document(self) -> Node | None:
        if not self._peek():
            return None
        root = self._value(depth=1)
        if self._peek():
            raise self._unexpected("the end of the file", "Remove the rest, or move it inside the braces.")
        return root

    def _peek(self) -> str:
        """Passes over white space and comments. Returns the next character, or nothing at the end."""
        gap = _SPACE_AND_COMMENTS.match(self._text, self._offset)
        assert gap
        self._offset = gap.end()
        return self._text[self._offset : self._offset + 1]

    def _value(self, depth: int) -> Node:
        opener = self._peek()
        if opener not in ("{", "["):
            return self._scalar()
        if depth > MAX_DEPTH:
            raise self._fault(f"values are nested more than {MAX_DEPTH} deep", "Flatten them.")
        start = self._offset
        self._offset += 1
        value: Any
        if opener == "{":
            children = self._children("}", depth)
            value = {child.step: child.node.value for child in children}
        else:
            children = self._children("]", depth)
            value = [child.node.value for child in children]
        return Node(value, start, self._offset, children)

    def _children(self, closer: str, depth: int) -> list[Child]:
        children: list[Child] = []
        gap_start = self._offset
        while self._peek() != closer:
            start = self._offset
            step: int | str = len(children)
            if closer == "}":
                step = self._key()
            child = Child(step, gap_start, start, self._value(depth + 1))
            children.append(child)
            following = self._peek()
            if following == ",":
                child.comma = self._offset
                self._offset += 1
            elif following != closer:
                raise self._unexpected(f"`,` or `{closer}`", "Add the one that is missing before this.")
            gap_start = self._offset
        self._offset += 1
        return children

    def _key(self) -> str:
        if self._peek() != '"':
            raise self._unexpected(
                "a key or `}`", "Put each key in straight double quotes, and close each `{`."
            )
        key: str = self._scalar().value
        if self._peek() != ":":
            raise self._unexpected("`:`", "Put a colon between the key and its value.")
        self._offset += 1
        return key

    def _scalar(self) -> Node:
        token = _SCALAR.match(self._text, self._offset)
        if token is None and self._peek() == '"':
            raise self._fault(
                "a string is not closed on its line", 'End it with `"`; write a line break as `\\n`.'
            )
        if token is None:
            raise self._unexpected("a value", "Write one; text goes in straight double quotes.")
        try:
            value = json.loads(token[0])
        except ValueError:
            if token[0].startswith('"'):
                cause = "a string has an unknown escape or a control character"
                raise self._fault(cause, "Write a backslash as `\\\\`, and a tab as `\\t`.") from None
            raise self._fault("a number is malformed or too long", "Correct it, or quote it.") from None
        self._offset = token.end()
        return Node(value, token.start(), token.end())

    def _unexpected(self, expected: str, fix: str) -> InputError:
        found = self._peek()
        if self._text.startswith(_CONFLICT_MARKERS, self._offset):
            return self._fault("it has a merge conflict", "Resolve the conflict.")
        if self._text.startswith("/*", self._offset):
            return self._fault("a comment is never closed", "End it with `*/`.")
        if not found:
            return self._fault(f"expected {expected}, but the file ends", "Close each `{` and `[`.")
        if not found.isprintable():
            return self._fault(f"it has the invisible character U+{ord(found):04X}", "Remove it.")
        return self._fault(f"expected {expected}, found `{found}`", fix)

    def _fault(self, cause: str, fix: str) -> InputError:
        at = Location(self._path, line_at(self._text, self._offset))
        return InputError(error("invalid-settings", at, f"this is not valid JSON: {cause}", fix))
