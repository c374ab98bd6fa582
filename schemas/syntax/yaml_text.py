"""The one YAML reader: every scalar is text, each key has its line, and size is bounded."""

import re
from typing import Any

from instructc.schemas.diagnostic import Location
from instructc.schemas.syntax.yaml_quoting import quote, quoting_fix
from instructc.schemas.syntax.yaml_values import Bare, KeyPath, Parsed

__all__ = ["KeyPath", "Parsed", "quote", "quoting_fix", "read_yaml", "with_typed_scalars"]


def read_yaml(text: str, start: Location) -> Parsed:
    """Parses a YAML text, which begins at `start` in its file. Raises InputError."""
    if not text:
        return Parsed(None, {})
    from instructc.schemas.syntax.yaml_events import read_events  # Deferred: PyYAML is slow to import.

    return read_events(text, start)


def with_typed_scalars(value: Any, *, as_written: bool = False) -> Any:
    """A YAML value with each unquoted flag and number in it converted. `no` stays text.

    With `as_written`, each still prints as it was typed: `3.10` stays text, and null is "".
    """
    if isinstance(value, dict):
        return {key: with_typed_scalars(item, as_written=as_written) for key, item in value.items()}
    if isinstance(value, list):
        return [with_typed_scalars(item, as_written=as_written) for item in value]
    if isinstance(value, Bare):
        return _typed_scalar(str(value), as_written)
    if value is None and as_written:
        return ""
    return value


def _typed_scalar(text: str, as_written: bool) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?[0-9]{1,15}", text) and str(int(text)) == text:
        return int(text)
    if re.fullmatch(r"-?[0-9]{1,15}\.[0-9]{1,15}", text) and (str(float(text)) == text or not as_written):
        return float(text)
    return text
