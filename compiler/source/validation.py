"""Checks parsed YAML against a model, and words the faults for the person who typed it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from instructc.schemas.diagnostic import Diagnostic, Location, error, suggest
from instructc.schemas.yaml_text import KeyPath, Parsed, quoting_fix
from instructc.targets import AGENTS

M = TypeVar("M", bound=BaseModel)

_OTHER_TOOLS = {
    **dict.fromkeys(("paths", "path", "globs", "glob", "applyto", "files", "filematchpattern"), "scope"),
    **dict.fromkeys(("description", "desc"), "summary"),
    **dict.fromkeys(("targets", "tools"), "agents"),
    **dict.fromkeys(("depends_on", "depends"), "requires"),
    "name": "title",
}
_EXPECTED = {
    "string_type": "text",
    "string_too_short": "text that is not empty",
    "int": "a whole number",
    "greater_than": "a number from 0 up",
    "bool": "true or false",
    "date": "a date such as 2026-01-31",
    "tuple": "one value or a list",
    "dict": "indented `key: value` lines",
    "model": "indented `key: value` lines",
}


def validate(model: type[M], parsed: Parsed, start: Location, text: str, faults: list[Diagnostic]) -> M:
    """The model, without the keys that are at fault. `text` is the YAML, which begins at `start`."""
    data = {} if parsed.value is None else parsed.value
    if not isinstance(data, dict):
        fix = (
            "Write `key: value` lines, with a space after the colon. For a rule across the page, write `***`."
        )
        faults.append(error("invalid-yaml", start, "this YAML holds no keys", fix))
        return model()
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        problems = invalid.errors()
    for problem in problems:
        at = Location(start.path, parsed.line_of(problem["loc"], start.line))
        faults.append(_describe(model, problem, at, text.split("\n")[at.line - start.line]))
    bad = {problem["loc"][0] for problem in problems}
    return model.model_validate({key: value for key, value in data.items() if key.lower() not in bad})


def _describe(model: type[BaseModel], problem: Mapping[str, Any], at: Location, line: str) -> Diagnostic:
    kind, keys = problem["type"], problem["loc"]
    name = ".".join(key for key in keys if isinstance(key, str))
    if kind == "extra_forbidden":
        known = _keys_at(model, keys[:-1])
        if (ours := _OTHER_TOOLS.get(keys[-1], "")) in known:
            return error("unknown-key", at, f"unknown key `{name}`", f"Did you mean `{ours}`?")
        fix = "Remove it: a document without `scope` always applies." if keys[-1] == "alwaysapply" else ""
        return error("unknown-key", at, f"unknown key `{name}`", fix or suggest(keys[-1], known))
    if kind == "missing":
        return error("invalid-value", at, f"`{name}` is missing", f"Add `{keys[-1]}:`.")
    if kind == "literal_error":
        choices = problem["ctx"]["expected"].split("'")[1::2]
        value = str(problem["input"])[:80]
        return error("invalid-value", at, f"`{name}` cannot be `{value}`", suggest(value, choices))
    expected = next((words for start, words in _EXPECTED.items() if kind.startswith(start)), "another value")
    return error(
        "invalid-value", at, f"`{name}` must be {expected}", quoting_fix(line) or f"Write {expected}."
    )


def _keys_at(model: type[BaseModel], keys: KeyPath) -> list[str]:
    for key in keys:
        pending = [model.model_fields[key].annotation] if isinstance(key, str) else []
        while pending:
            annotation = pending.pop()
            if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                model = annotation
            pending += get_args(annotation)
    return list(model.model_fields)


def unknown_agents(names: Iterable[str], at: Location) -> list[Diagnostic]:
    unknown = (name for name in names if name not in AGENTS)
    return [error("unknown-agent", at, f"unknown agent `{name}`", suggest(name, AGENTS)) for name in unknown]
