"""The one type in which every fault, warning and remark is reported."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "info"]
_RANK = {"info": 0, "warning": 1, "error": 2}


class Location(NamedTuple):
    path: str
    line: int = 1


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    code: str
    severity: Severity
    path: str
    line: int
    message: str
    fix: str = ""
    related: tuple[Location, ...] = ()
    diff: str = ""

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


class InputError(Exception):
    """Bad input that stops the work on one file."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def error(code: str, at: Location, message: str, fix: str, *related: Location) -> Diagnostic:
    return Diagnostic(
        code=code, severity="error", path=at.path, line=at.line, message=message, fix=fix, related=related
    )


def warning(code: str, at: Location, message: str, fix: str, *related: Location) -> Diagnostic:
    return Diagnostic(
        code=code, severity="warning", path=at.path, line=at.line, message=message, fix=fix, related=related
    )


def info(code: str, at: Location, message: str, fix: str = "") -> Diagnostic:
    return Diagnostic(code=code, severity="info", path=at.path, line=at.line, message=message, fix=fix)


def demoted(diagnostic: Diagnostic) -> Diagnostic:
    return replace(diagnostic, severity="warning")


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.is_error for diagnostic in diagnostics)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each diagnostic once, with the errors last, where a terminal leaves them in view."""
    return sorted(set(diagnostics), key=lambda d: (_RANK[d.severity], d.path, d.line, d.code, d.message))


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A fix for a word that is none of the choices."""
    from difflib import get_close_matches  # Deferred: only faults need it.

    options = sorted(choices)
    if close := get_close_matches(word.lower(), options, n=1):
        return f"Did you mean `{close[0]}`?"
    return otherwise or (f"Use one of: {listing(options, 30)}." if options else "Remove it.")


def listing(words: Iterable[str], most: int = 8) -> str:
    """`a, b, c and 5 more`."""
    items = list(words)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
