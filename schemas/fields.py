"""What the front matter and config models share. They are dataclasses, which are quick to import."""

from dataclasses import field
from typing import Annotated, TypeVar

from instructc.schemas.immutable import immutable

T = TypeVar("T")

Text = Annotated[str, "filled"]
"""Text that is not empty."""
Name = Annotated[str, "filled", "lower"]
"""Text that is read in any letter case, as keys and enumerated values are."""
Exact = Annotated[str, "exact"]
"""Text that keeps the white space around it."""
Pattern = Annotated[str, "filled", "pattern"]
"""Text that names files or commands. It is checked for what people type by mistake."""
PatternOrEmpty = Annotated[str, "pattern"]
Count = Annotated[int, "not negative"]


def key(default: T, description: str) -> T:
    """A model's field, with the description that its JSON Schema shows."""
    if isinstance(default, dict):
        return field(default_factory=lambda: default, metadata={"description": description})
    return field(default=default, metadata={"description": description})


@immutable
class Lint:
    ignore: tuple[Name, ...] = key((), "Codes of warnings and remarks to silence.")


@immutable
class LintOptions(Lint):
    enable: tuple[Name, ...] = key((), "Codes of the checks to run that are off by default.")
