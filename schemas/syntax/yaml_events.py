"""Builds a value from PyYAML's events, within limits of size and depth."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.yaml_quoting import quoting_fix
from instructc.schemas.syntax.yaml_text import Bare, KeyPath, Parsed

MAX_ALIASED_NODES = 10_000
MAX_DEPTH = 50

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_COLLECTION_ENDS = {yaml.SequenceEndEvent, yaml.MappingEndEvent}
_FREE_FORM_KEYS = ("vars", "metadata", "native", "servers")
"""The top-level keys under which people choose the names, so that letter case tells them apart."""

# The expressions stay text until first use: only faults need them.
_CONTROL_CHARACTER = r"[^\t\n\x20-\x7e\xa0-\ufffd\U00010000-\U0010ffff]"
_NO_BREAK_SPACE = r"[^:]*:?\xa0"
_HINTS = (
    (r" *\t", "Indent with spaces, not tabs."),
    (_NO_BREAK_SPACE, "Replace the no-break space with an ordinary one."),
)


class _OpenCollection:
    """A list or mapping whose end has not been read."""

    def __init__(
        self, value: list[Any] | dict[str, Any], path: KeyPath, anchor: str | None, nodes_before: int
    ) -> None:
        self.value = value
        self.path = path
        self.anchor = anchor
        self.nodes_before = nodes_before
        self.key_lines: dict[str, int] = {}
        self.pending_key: str | None = None  # The key whose value comes next.


def read_events(text: str, start: Location) -> Parsed:
    """Parses any YAML text, which begins at `start` in its file. Raises InputError."""
    builder = _Builder(text, start)
    try:
        # Events, not `yaml.load`: its recursion ends the process on deep nesting.
        builder.read(iter(_Loader(text).get_event, None))
    except yaml.MarkedYAMLError as fault:
        lines = [mark.line for mark in (fault.context_mark, fault.problem_mark) if mark]
        raise builder.invalid(fault.problem or "", *lines) from None
    except yaml.YAMLError:
        raise builder.invalid("it holds a control character", _control_character_line(text)) from None
    return Parsed(builder.root, builder.lines)


def _control_character_line(text: str) -> int:
    match = re.search(_CONTROL_CHARACTER, text)
    if not match:
        return 0
    return text.count("\n", 0, match.start())


class _Builder:
    """Builds a value from the parser's events. Lines count from 0 here, as the parser's do."""

    def __init__(self, text: str, start: Location) -> None:
        self.root: Any = None
        self.lines: dict[KeyPath, int] = {}
        self._text = text
        self._start = start
        self._open: list[_OpenCollection] = []
        self._anchors: dict[str, tuple[Any, int]] = {}  # Each one's value, and its size in nodes.
        self._nodes = 0
        self._aliased_nodes = 0

    def read(self, events: Iterable[Any]) -> None:
        for event in events:
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self._add_scalar(event)
            elif kind is yaml.MappingStartEvent:
                self._start_collection({}, event)
            elif kind is yaml.SequenceStartEvent:
                self._start_collection([], event)
            elif kind in _COLLECTION_ENDS:
                closed = self._open.pop()
                if closed.anchor:
                    self._anchors[closed.anchor] = closed.value, self._nodes - closed.nodes_before
            elif kind is yaml.AliasEvent:
                value = self._expand_alias(event.anchor or "", event.start_mark.line)
                self._add(value, event)
            elif kind is yaml.DocumentStartEvent and self._nodes:
                raise self.invalid("a second document starts here", event.start_mark.line)

    def _add_scalar(self, event: Any) -> None:
        if event.style:  # In quotes, or a block.
            value = event.value
        else:
            value = None if event.value in _NULLS else Bare(event.value)
        self._add(value, event)
        if event.anchor:
            self._anchors[event.anchor] = value, 1

    def _start_collection(self, empty: list[Any] | dict[str, Any], event: Any) -> None:
        if len(self._open) >= MAX_DEPTH:
            message = f"this is nested over {MAX_DEPTH} deep"
            raise self._fault("yaml-too-large", event.start_mark.line, message, "Flatten it.")
        nodes_before = self._nodes
        path = self._add(empty, event)
        self._open.append(_OpenCollection(empty, path, event.anchor, nodes_before))

    def _expand_alias(self, anchor: str, line: int) -> Any:
        if anchor not in self._anchors:
            raise self.invalid("a value that starts with `*` needs quotes", line)
        value, size = self._anchors[anchor]
        self._nodes += size
        self._aliased_nodes += size
        if self._aliased_nodes > MAX_ALIASED_NODES:
            message = f"the YAML aliases expand to more than {MAX_ALIASED_NODES:,} nodes"
            raise self._fault("yaml-too-large", line, message, "Write the values out, without aliases.")
        return value

    def _add(self, value: Any, event: Any) -> KeyPath:
        """Puts a value in the innermost open collection. Returns the value's path; a key has none."""
        line = event.start_mark.line
        if getattr(event, "tag", None):
            raise self.invalid("a value that starts with `!` needs quotes", line)
        self._nodes += 1
        if not self._open:
            self.root = value
            return ()
        parent = self._open[-1]
        if isinstance(parent.value, list):
            path = (*parent.path, len(parent.value))
            self.lines[path] = self._start.line + line
            parent.value.append(value)
            return path
        key = parent.pending_key
        if key is None:
            self._add_key(parent, value, line)
            return ()
        parent.pending_key = None
        parent.value[key] = value
        return (*parent.path, key.lower())

    def _add_key(self, parent: _OpenCollection, key: Any, line: int) -> None:
        if isinstance(key, (list, dict)):
            raise self.invalid("a value that starts with `{` or `[` needs quotes", line)
        written = str(key or "")
        lowered = written.lower()
        name = lowered
        if parent.path and parent.path[0] in _FREE_FORM_KEYS:
            name = written
        if name in parent.key_lines:
            message = f"the key `{key}` is already set on line {parent.key_lines[name]}"
            fix = "Keep one of them; to give several values, use a list."
            raise self._fault("duplicate-key", line, message, fix)
        line_in_file = self._start.line + line
        parent.pending_key = written
        parent.key_lines[name] = line_in_file
        self.lines[(*parent.path, lowered)] = line_in_file

    def invalid(self, problem: str, *lines: int) -> InputError:
        """The error for a syntax fault at these lines. If it can, it names the mistake behind `problem`."""
        written = self._text.rstrip("\n").split("\n")
        suspects = [min(line, len(written) - 1) for line in lines] or [0]
        for line in suspects:
            if written[line].startswith("```"):
                return self._fault("invalid-yaml", line, "this is a Markdown fence, not YAML", "Remove it.")
            fix = quoting_fix(written[line])
            if fix and not re.match(_NO_BREAK_SPACE, written[max(0, line - 1)]):
                return self._fault("invalid-yaml", line, "this value is not valid YAML without quotes", fix)
        line = suspects[-1]
        fix = _hint(written[line], written[max(0, line - 1)])
        return self._fault("invalid-yaml", line, f"this is not valid YAML: {problem}", fix)

    def _fault(self, code: str, line: int, message: str, fix: str) -> InputError:
        return InputError(error(code, Location(self._start.path, self._start.line + line), message, fix))


def _hint(line: str, line_above: str) -> str:
    """The fix for a syntax fault that quotes would not cure."""
    for mistake, hint in _HINTS:
        if re.match(mistake, line) or re.match(mistake, line_above):
            return hint
    return "Write `key: value`; quote values with punctuation."
