"""Reads parsed YAML into a model, and words the faults for the person who typed it."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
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


# For each type: what messages call it, and its parser, which raises ValueError or KeyError.
_SCALARS: Mapping[type, tuple[str, Callable[[str], Any]]] = {
    str: ("text", str),
    int: ("a whole number", lambda text: int(text.removesuffix(".0"))),
    bool: ("true or false", lambda text: FLAGS[text.lower()]),
    datetime.date: ("a date such as 2026-01-31", lambda text: datetime.datetime.fromisoformat(text).date()),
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
    """The type's arguments. A list or a mapping has shapes here, and a scalar its constraints."""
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
    if origin is Annotated:
        return Shape(arguments[0], arguments[1:], is_scalar=True)
    if origin in (tuple, Mapping):
        return Shape(origin, tuple(map(_shape, arguments)), is_scalar=False)
    is_scalar = origin is not Any and not is_dataclass(origin)
    return Shape(origin, arguments, is_scalar)


class _Reported(Exception):
    """A value is at fault. Its key is left out, and reading goes on with the next."""


class _Reader(NamedTuple):
    """Converts the values of one YAML text. In each method, `keys` is the path to the value."""

    parsed: Parsed
    start: Location
    text: str
    faults: list[Diagnostic]

    def read_model(self, model: Any, data: dict[str, Any], keys: KeyPath) -> Any:
        shapes, given = keys_of(model), {}
        for written, value in data.items():
            key = written.lower()
            path = (*keys, key)
            if key not in shapes:
                message = f"unknown key `{dotted(path)}`"
                self.faults.append(
                    error("unknown-key", self._at(path), message, _unknown_key_fix(key, shapes))
                )
            elif value is not None:
                try:
                    given[key] = self._read(shapes[key], value, path)
                except _Reported:
                    continue
        for field in fields(model) if keys else ():  # Only nested models have required keys.
            if field.name not in given and field.default is field.default_factory is MISSING:
                raise self._invalid((*keys, field.name), "is missing", f"Add `{field.name}:`.")
        return model(**given)

    def _read(self, shape: Shape, value: Any, keys: KeyPath) -> Any:
        if shape.origin is Literal:
            choice = str(value).strip().lower()
            if choice not in shape.arguments or not isinstance(value, str):
                shown = str(value)[:80]
                raise self._invalid(keys, f"cannot be `{shown}`", suggest(shown, shape.arguments))
            return choice
        if shape.is_scalar:
            return self._read_scalar(shape, value, keys)
        if shape.origin is Any:
            return value
        if shape.origin is tuple:  # One value may stand for a list.
            items = value if isinstance(value, list) else [value]
            return tuple([self._read(shape.arguments[0], item, (*keys, at)) for at, item in enumerate(items)])
        if not isinstance(value, dict):
            raise self._invalid(
                keys, "must be indented `key: value` lines", "Write indented `key: value` lines."
            )
        if shape.origin is not Mapping:
            return self.read_model(shape.origin, value, keys)
        entries = {}
        for written, item in value.items():
            with suppress(_Reported):
                key = self._read(shape.arguments[0], written, keys)
                entries[key] = self._read(shape.arguments[1], item, (*keys, written))
        return entries

    def _read_scalar(self, shape: Shape, value: Any, keys: KeyPath) -> Any:
        wording, parse = _SCALARS[shape.origin]
        constraints = shape.arguments
        if not isinstance(value, str):
            raise self._expected(wording, keys)
        text = str(value) if "exact" in constraints else value.strip()
        try:
            result = parse(text.lower() if "lower" in constraints else text)
        except (ValueError, KeyError):
            raise self._expected(wording, keys) from None
        if "filled" in constraints and not result:
            raise self._expected("text that is not empty", keys)
        if "not negative" in constraints and result < 0:
            raise self._expected("a number from 0 up", keys)
        mistake = "pattern" in constraints and likely_mistake(result)
        if mistake:
            message = f"in `{dotted(keys)}`, {mistake}"
            self.faults.append(warning("invalid-scope", self._at(keys), message, mistake.fix))
        return result

    def _expected(self, wording: str, keys: KeyPath) -> _Reported:
        index = self._at(keys).line - self.start.line
        line = "".join(self.text.split("\n")[index : index + 1])  # YAML knows more line ends than `\n`.
        return self._invalid(keys, f"must be {wording}", quoting_fix(line) or f"Write {wording}.")

    def _invalid(self, keys: KeyPath, problem: str, fix: str) -> _Reported:
        self.faults.append(error("invalid-value", self._at(keys), f"`{dotted(keys)}` {problem}", fix))
        return _Reported()

    def _at(self, keys: KeyPath) -> Location:
        return Location(self.start.path, self.parsed.line_of(keys, self.start.line))


def top_level(parsed: Parsed) -> dict[str, object]:
    """The values as written, by key in lower case."""
    return (
        {key.lower(): value for key, value in parsed.value.items()} if isinstance(parsed.value, dict) else {}
    )


def dotted(keys: KeyPath) -> str:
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
