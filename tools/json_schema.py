"""The JSON Schemas in `schemas/`, made from the models. They accept what `source/validation.py` does."""

import datetime
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any, Literal

from instructc.compiler.source.migration import KNOWN_VERSIONS
from instructc.compiler.source.skills import MAX_DESCRIPTION, MAX_NAME, NAME_PATTERN
from instructc.compiler.source.validation import FLAGS, Shape, keys_of
from instructc.schemas.config import Config
from instructc.schemas.document import FrontMatter, PromptFrontMatter
from instructc.schemas.kinds import PROMPT_TYPES, STATUSES
from instructc.targets.registry import AGENTS

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NULL = {"type": "null"}
_DATE = r"^\d{4}-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])([Tt ].+)?$"


def schemas() -> dict[str, str]:
    """Each file's name and text."""
    texts = {}
    for name, schema in (("front-matter", _front_matter()), ("config", _config())):
        # Each top-level key is spelled out once.
        schema["patternProperties"] = {
            _key_pattern(key): {"$ref": f"#/properties/{key}"} for key in schema["properties"]
        }
        texts[f"{name}.schema.json"] = json.dumps({"$schema": _DIALECT, **schema}, indent=2) + "\n"
    return texts


def _front_matter() -> Schema:
    keys = _keys(PromptFrontMatter)
    # Left empty, these two would send the document to everyone.
    keys["scope"] = _one_or_many(_text(is_filled=True), at_least=1)
    keys["agents"] = _one_or_many(_word(AGENTS), at_least=1)
    schema = _model(PromptFrontMatter, keys)
    del schema["additionalProperties"]
    rules: list[Schema] = [{"not": {"allOf": [_has("scope"), _has("when")]}}]
    for kind, statuses in STATUSES.items():
        status = {_key_pattern("status"): _or_empty(_word(statuses))}
        rules.append({"if": _has("type", _word([kind])), "then": {"patternProperties": status}})
    # Without `type`, the file may stand in `subagents/` or `commands/`.
    plain_types = [kind for kind in STATUSES if kind not in (*PROMPT_TYPES, "skill")]
    plain_keys = {"propertyNames": _word(_keys(FrontMatter))}
    rules.append({"if": _has("type", _word(plain_types)), "then": plain_keys})
    # A schema cannot see that a file stands in `skills/`, but a SKILL.md has these two keys.
    is_skill_file = {"allOf": [_has("name"), _has("description"), {"not": _has("type")}]}
    rules.append(
        {
            "if": {"anyOf": [_has("type", _word(["skill"])), is_skill_file]},
            "then": _skill(),
            "else": {"propertyNames": _word(keys)},
        }
    )
    return {**schema, "type": ["object", "null"], "if": {"type": "object"}, "then": {"allOf": rules}}


def _skill() -> Schema:
    """Any further key is some agent's, and passes through."""
    keys = {
        "name": {"maxLength": MAX_NAME, "pattern": f"^{NAME_PATTERN}$", **_text()},
        "description": {"maxLength": MAX_DESCRIPTION, **_text()},
        "status": _word(STATUSES["skill"]),
    }
    patterns = {_key_pattern(key): _or_empty(value) for key, value in keys.items()}
    return {"patternProperties": patterns, "not": _has("scope")}


def _config() -> Schema:
    keys = _keys(Config)
    spellings = [each for version in KNOWN_VERSIONS for each in (version, str(version), f"{version}.0")]
    keys["version"] = {"enum": [*spellings, None]}
    keys["agents"] = _or_empty(_one_or_many(_word(AGENTS)))
    limits = {name: _limits(agent.limits) for name, agent in AGENTS.items()}
    keys["limits"] = _or_empty(_object(limits))
    return {**_model(Config, keys), "type": ["object", "null"]}


def _limits(defaults: Mapping[str, int]) -> Schema:
    keys = {key: {**_integer(least=min(default, 1)), "default": default} for key, default in defaults.items()}
    return _object(keys)


def _keys(model: type) -> dict[str, Schema]:
    """A key that is left empty takes its default."""
    return {key: _or_empty(_value(shape)) for key, shape in keys_of(model).items()}


def _model(model: type, keys: Mapping[str, Schema]) -> Schema:
    described = {}
    required = []
    for field in fields(model):
        described[field.name] = {**field.metadata, **keys[field.name]}
        if field.default is MISSING and field.default_factory is MISSING:
            required.append(_has(field.name))
        elif field.default not in (MISSING, None):
            described[field.name]["default"] = field.default
    schema = {"title": model.__name__, **_object(described)}
    if required:
        schema["allOf"] = required
    return schema


def _object(keys: Mapping[str, Schema]) -> Schema:
    """Editors complete the keys of `properties`; the patterns take them in any other letter case."""
    return {
        "type": "object",
        "properties": keys,
        "patternProperties": {_key_pattern(key): value for key, value in keys.items()},
        "additionalProperties": False,
    }


def _value(shape: Shape) -> Schema:
    if shape.is_scalar:
        return _scalar(shape)
    if shape.origin is Any:
        return {}
    if shape.origin is tuple:
        return _one_or_many(_value(shape.arguments[0]))
    if shape.origin is Mapping:
        return {"type": "object", "additionalProperties": _value(shape.arguments[1])}
    return _model(shape.origin, _keys(shape.origin))


def _scalar(shape: Shape) -> Schema:
    if shape.origin is Literal:
        return _word(shape.arguments)
    kind, marks = shape.origin, shape.arguments
    if kind is bool:
        return {"anyOf": [{"type": "boolean"}, {"type": "string", "pattern": _word_pattern(FLAGS)}]}
    if kind is datetime.date:
        return {"type": ["string", "integer"], "pattern": _DATE, "minimum": 10000101, "maximum": 99991231}
    if kind is int and "not negative" in marks:
        return _integer(least=0)
    if kind is int:
        return _integer()
    return _text(is_filled="filled" in marks)


def _text(*, is_filled: bool = False) -> Schema:
    """To us `title: 2024` is text, but an editor's YAML reader makes a number of it."""
    schema: Schema = {"type": ["string", "number", "boolean"]}
    if is_filled:
        schema["pattern"] = r"\S"
    return schema


def _integer(least: int | None = None) -> Schema:
    """Also between quotes. `least` is 0 or 1."""
    start = {None: "[+-]?[0-9]", 0: "[+]?[0-9]", 1: "[+]?0*[1-9]"}[least]
    schema: Schema = {"type": ["integer", "string"], "pattern": rf"^\s*{start}(_?[0-9])*(\.0)?\s*$"}
    if least is not None:
        schema["minimum"] = least
    return schema


def _word(words: Iterable[str]) -> Schema:
    """Editors complete the `enum`; the pattern takes any other letter case."""
    return {"anyOf": [{"enum": list(words)}, {"type": "string", "pattern": _word_pattern(words)}]}


def _one_or_many(item: Schema, at_least: int = 0) -> Schema:
    many: Schema = {"type": "array", "items": item}
    if at_least:
        many["minItems"] = at_least
    return {"anyOf": [item, many]}


def _or_empty(schema: Schema) -> Schema:
    return {"anyOf": [*schema.get("anyOf", [schema]), _NULL]}


def _has(key: str, value: Schema | None = None) -> Schema:
    """As `required`, but in any letter case: the key has this value, or else any that is not empty."""
    if value is None:
        return {"not": {"patternProperties": {_key_pattern(key): _NULL}}}
    return {"not": {"patternProperties": {_key_pattern(key): {"not": value}}}}


def _key_pattern(key: str) -> str:
    return f"^{_any_case(key)}$"


def _word_pattern(words: Iterable[str]) -> str:
    return rf"^\s*({'|'.join(map(_any_case, words))})\s*$"


def _any_case(word: str) -> str:
    """The patterns of JSON Schema have no flag for this."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", word)
