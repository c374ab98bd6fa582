"""The one YAML reader. It builds a value from PyYAML's events, within limits of size and depth."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.syntax.yaml_quoting import quoting_fix
from instructc.schemas.syntax.yaml_text import Bare, KeyPath, Parsed

MAX_ALIASED_NODES = 10_000
MAX_DEPTH = 50

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}
_FREE_FORM_KEYS = ("vars", "metadata", "native", "servers")
"""The top-level keys under which people choose the names, so that letter case tells them apart."""

_CONTROL_CHARACTER = r"[^\t\n\x20-\x7e\xa0-\ufffd\U00010000-\U0010ffff]"
_HINTS = (
    (r"(?m)^```", "Remove the Markdown fence."),
    (r"(?m)^ *\t", "Indent with spaces, not tabs."),
    (r"(?m)^[^:\n]*:?\xa0", "Replace the no-break space with an ordinary one."),
)


def read_yaml(text: str, start: Location) -> Parsed:
    """Parses a YAML text, which begins at `start` in its file. Raises InputError."""
    builder = _Builder(text, start)
    try:
        return Parsed(builder.document(), builder.lines)
    except yaml.MarkedYAMLError as fault:
        lines = [mark.line for mark in (fault.context_mark, fault.problem_mark) if mark]
        raise builder.invalid(fault.problem or "", *lines) from None
    except yaml.YAMLError:
        before = re.split(_CONTROL_CHARACTER, text)[0]
        raise builder.invalid("it holds a control character", before.count("\n")) from None


class _Builder:
    """In place of `yaml.load`, which ends the process on deep nesting. Lines count from 0 here."""

    def __init__(self, text: str, start: Location) -> None:
        self.lines: dict[KeyPath, int] = {}
        self._text = text
        self._start = start
        self._anchors: dict[str, tuple[Any, int]] = {}  # Each one's value, and its size in nodes.
        self._nodes = 0
        self._aliased_nodes = 0

    def document(self) -> Any:
        self._events: Iterator[Any] = iter(_Loader(self._text).get_event, None)
        next(self._events)  # The stream starts.
        if type(next(self._events)) is not yaml.DocumentStartEvent:
            return None
        root = self._value(next(self._events), ())
        next(self._events)  # The document ends.
        event: Any = next(self._events)
        if type(event) is not yaml.StreamEndEvent:
            raise self.invalid("a second document starts here", event.start_mark.line)
        return root

    def _value(self, event: Any, path: KeyPath) -> Any:
        kind, nodes_before = type(event), self._nodes
        if kind is yaml.AliasEvent:
            return self._expand_alias(event.anchor, event.start_mark.line)
        if event.tag:
            raise self.invalid("a value that starts with `!` needs quotes", event.start_mark.line)
        self._nodes += 1
        if kind is yaml.ScalarEvent and event.style:  # In quotes, or a block.
            value = event.value
        elif kind is yaml.ScalarEvent:
            value = None if event.value in _NULLS else Bare(event.value)
        elif len(path) >= MAX_DEPTH:
            message = f"this is nested over {MAX_DEPTH} deep"
            raise self._fault("yaml-too-large", event.start_mark.line, message, "Flatten it.")
        else:
            value = self._mapping(path) if kind is yaml.MappingStartEvent else self._list(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._nodes - nodes_before
        return value

    def _list(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            inner = (*path, len(items))
            self.lines[inner] = self._start.line + event.start_mark.line
            items.append(self._value(event, inner))
        return items

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        within_a_key = (*path, "")
        is_free_form = path and path[0] in _FREE_FORM_KEYS
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key, line = self._value(event, within_a_key), event.start_mark.line
            if isinstance(key, (list, dict)):
                raise self.invalid("a value that starts with `{` or `[` needs quotes", line)
            key = str(key or "")
            inner = (*path, key.lower())
            if key in mapping or (inner in self.lines and not is_free_form):
                message = f"the key `{key}` is already set on line {self.lines[inner]}"
                fix = "Keep one of them; to give several values, use a list."
                raise self._fault("duplicate-key", line, message, fix)
            self.lines[inner] = self._start.line + line
            mapping[key] = self._value(next(self._events), inner)
        return mapping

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

    def invalid(self, problem: str, *lines: int) -> InputError:
        """The error for a syntax fault at these lines. If it can, it names the mistake behind `problem`."""
        written = self._text.rstrip("\n").split("\n")
        for line in [min(line, len(written) - 1) for line in lines] or [0]:
            with_line_above = "\n".join(written[max(0, line - 1) : line + 1])
            hints = (hint for mistake, hint in _HINTS if re.search(mistake, with_line_above))
            fix = next(hints, "") or quoting_fix(written[line])
            if fix:
                return self._fault("invalid-yaml", line, "this line is not valid YAML", fix)
        fix = "Write `key: value`; quote values with punctuation."
        return self._fault("invalid-yaml", line, f"this is not valid YAML: {problem}", fix)

    def _fault(self, code: str, line: int, message: str, fix: str) -> InputError:
        return InputError(error(code, Location(self._start.path, self._start.line + line), message, fix))
