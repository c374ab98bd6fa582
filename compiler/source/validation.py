"""Reads parsed YAML into a model, and words the faults for the person who typed it."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from instructc.schemas.diagnostic import Diagnostic, Location, error, suggest, warning
from instructc.schemas.patterns.parsing import likely_mistake
from instructc.schemas.syntax.yaml_quoting import quoting_fix
from instructc.schemas.syntax.yaml_text import KeyPath, Parsed
from instructc.targets.registry import AGENTS

M = TypeVar("M")

# Our key for each that other tools use.
_OUR_KEY_FOR = {
    **dict.fromkeys(("paths", "path", "globs", "glob", "applyto", "files", "filematchpattern"), "scope"),
    **dict.fromkeys(("description", "desc"), "summary"),
    **dict.fromkeys(("targets", "tools"), "agents"),
    **dict.fromkeys(("depends_on", "depends"), "requires"),
    "name": "title",
}
FLAGS = {**dict.fromkeys(("true", "yes", "on"), True), **dict.fromkeys(("false", "no", "off"), False)}
_FAULTY: Any = object()
"""Stands for a value whose fault has been reported."""


def _parse_int(text: str) -> int:
    return int(text.removesuffix(".0"))


def _parse_flag(text: str) -> bool:
    return FLAGS[text.lower()]


def _parse_date(text: str) -> datetime.date:
    return datetime.datetime.fromisoformat(text).date()


# For each type: what messages call it, and its parser, which raises ValueError or KeyError.
_SCALARS: Mapping[type, tuple[str, Callable[[str], Any]]] = {
    str: ("text", str),
    int: ("a whole number", _parse_int),
    bool: ("true or false", _parse_flag),
    datetime.date: ("a date such as 2026-01-31", _parse_date),
}


def validate(model: type[M], parsed: Parsed, start: Location, text: str, faults: list[Diagnostic]) -> M:
    """The model, without the keys that are at fault. `text` is the YAML, which begins at `start`."""
    if not isinstance(parsed.value, (dict, NoneType)):
        fix = (
            "Write `key: value` lines, with a space after the colon. For a rule across the page, write `***`."
        )
        faults.append(error("invalid-yaml", start, "this YAML holds no keys", fix))
        return model()
    result: M = _Reader(parsed, start, text, faults).read_model(model, parsed.value or {}, ())
    return result


class Shape(NamedTuple):
    """The type of a field, taken apart once so that reading a value is quick."""

    origin: Any
    arguments: tuple[Any, ...]
    """The type's arguments. Those of a list or a mapping are shapes themselves."""
    is_scalar: bool


@cache
def keys_of(model: type) -> dict[str, Shape]:
    """The shape of each of a model's fields, by name."""
    return {field.name: _shape(field.type) for field in fields(model)}


def _shape(kind: Any) -> Shape:
    origin = get_origin(kind) or kind
    arguments = get_args(kind)
    if origin in (Union, UnionType):  # Always `X | None`.
        return _shape(arguments[0])
    if origin in (tuple, Mapping):
        return Shape(origin, tuple(map(_shape, arguments)), is_scalar=False)
    is_scalar = origin is not Any and not is_dataclass(origin)
    return Shape(origin, arguments, is_scalar)


class _Reader:
    """Converts the values of one YAML text. For one that is at fault, it reports that and gives `_FAULTY`.

    In each method, `keys` is the path to the value.
    """

    def __init__(self, parsed: Parsed, start: Location, text: str, faults: list[Diagnostic]) -> None:
        self._parsed = parsed
        self._start = start
        self._text = text
        self._faults = faults

    def read_model(self, model: Any, data: dict[str, Any], keys: KeyPath) -> Any:
        shapes = keys_of(model)
        given = {}
        for written, value in data.items():
            key = written.lower()
            path = (*keys, key)
            if key not in shapes:
                self._fault(
                    "unknown-key", path, f"unknown key `{_dotted(path)}`", _unknown_key_fix(key, shapes)
                )
            elif value is not None:
                item = self._read(shapes[key], value, path)
                if item is not _FAULTY:
                    given[key] = item
        if keys:  # Only nested models have required keys.
            for key in _required_keys(model):
                if key not in given:
                    path = (*keys, key)
                    return self._fault(
                        "invalid-value", path, f"`{_dotted(path)}` is missing", f"Add `{key}:`."
                    )
        return model(**given)

    def _read(self, shape: Shape, value: Any, keys: KeyPath) -> Any:
        if shape.origin is Literal:
            return self._read_choice(shape.arguments, value, keys)
        if shape.is_scalar:
            return self._read_scalar(shape, value, keys)
        if shape.origin is Any:
            return value
        if shape.origin is tuple:
            return self._read_list(shape, value, keys)
        if not isinstance(value, dict):
            message = f"`{_dotted(keys)}` must be indented `key: value` lines"
            return self._fault("invalid-value", keys, message, "Write indented `key: value` lines.")
        if shape.origin is Mapping:
            return self._read_mapping(shape, value, keys)
        return self.read_model(shape.origin, value, keys)

    def _read_list(self, shape: Shape, value: Any, keys: KeyPath) -> Any:
        """A tuple of the items. One value may stand for a list; one faulty item spoils the whole."""
        if not isinstance(value, list):
            value = [value]
        item_shape = shape.arguments[0]
        items = [self._read(item_shape, item, (*keys, index)) for index, item in enumerate(value)]
        if _FAULTY in items:
            return _FAULTY
        return tuple(items)

    def _read_mapping(self, shape: Shape, data: dict[str, Any], keys: KeyPath) -> dict[Any, Any]:
        """A dictionary of the entries that are not at fault."""
        key_shape, value_shape = shape.arguments
        entries = {}
        for written, value in data.items():
            key = self._read(key_shape, written, keys)
            item = self._read(value_shape, value, (*keys, written))
            if key is not _FAULTY and item is not _FAULTY:
                entries[key] = item
        return entries

    def _read_choice(self, choices: tuple[str, ...], value: Any, keys: KeyPath) -> Any:
        if isinstance(value, str):
            choice = value.strip().lower()
            if choice in choices:
                return choice
        shown = str(value)[:80]
        message = f"`{_dotted(keys)}` cannot be `{shown}`"
        return self._fault("invalid-value", keys, message, suggest(shown, choices))

    def _read_scalar(self, shape: Shape, value: Any, keys: KeyPath) -> Any:
        if shape.origin is Annotated:
            kind, *constraints = shape.arguments
        else:
            kind = shape.origin
            constraints = []
        wording, parse = _SCALARS[kind]
        if not isinstance(value, str):
            return self._expected(wording, keys)
        text = str(value) if "exact" in constraints else value.strip()
        if "lower" in constraints:
            text = text.lower()
        try:
            result = parse(text)
        except (ValueError, KeyError):
            return self._expected(wording, keys)
        if "filled" in constraints and not result:
            return self._expected("text that is not empty", keys)
        if "not negative" in constraints and result < 0:
            return self._expected("a number from 0 up", keys)
        mistake = "pattern" in constraints and likely_mistake(result)
        if mistake:
            at = Location(self._start.path, self._parsed.line_of(keys, self._start.line))
            self._faults.append(warning("invalid-scope", at, f"in `{_dotted(keys)}`, {mistake}", mistake.fix))
        return result

    def _expected(self, wording: str, keys: KeyPath) -> Any:
        """Reports that a value is not what `wording` describes."""
        fix = quoting_fix(self._written_line(keys)) or f"Write {wording}."
        return self._fault("invalid-value", keys, f"`{_dotted(keys)}` must be {wording}", fix)

    def _written_line(self, keys: KeyPath) -> str:
        lines = self._text.split("\n")
        index = self._parsed.line_of(keys, self._start.line) - self._start.line
        if index >= len(lines):  # YAML knows more line ends than `\n`.
            return ""
        return lines[index]

    def _fault(self, code: str, keys: KeyPath, message: str, fix: str) -> Any:
        at = Location(self._start.path, self._parsed.line_of(keys, self._start.line))
        self._faults.append(error(code, at, message, fix))
        return _FAULTY


def _required_keys(model: type) -> list[str]:
    return [
        field.name for field in fields(model) if field.default is MISSING and field.default_factory is MISSING
    ]


def _dotted(keys: KeyPath) -> str:
    """A key as messages name it, such as `lint.ignore`. List indexes are left out."""
    return ".".join(key for key in keys if isinstance(key, str))


def _unknown_key_fix(key: str, known: Mapping[str, Shape]) -> str:
    if key == "alwaysapply":
        return "Remove it: a document without `scope` always applies."
    ours = _OUR_KEY_FOR.get(key)
    if ours in known:
        return f"Did you mean `{ours}`?"
    return suggest(key, known)


def unknown_agents(names: Iterable[str], at: Location) -> list[Diagnostic]:
    """An error for each name that is no agent's."""
    return [
        error("unknown-agent", at, f"unknown agent `{name}`", suggest(name, AGENTS))
        for name in names
        if name not in AGENTS
    ]
