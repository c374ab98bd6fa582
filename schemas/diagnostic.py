"""The one type in which every fault, warning and remark is reported."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "info"]
_RANK = {"info": 0, "warning": 1, "error": 2}


class Location(NamedTuple):
    """A line of a file, from 1."""

    path: str
    line: int = 1


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """What is wrong, where, and how to fix it."""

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
    return demoted(error(code, at, message, fix, *related))


def info(code: str, at: Location, message: str, fix: str = "") -> Diagnostic:
    return Diagnostic(code=code, severity="info", path=at.path, line=at.line, message=message, fix=fix)


def demoted(diagnostic: Diagnostic) -> Diagnostic:
    """The same diagnostic as a warning."""
    return replace(diagnostic, severity="warning")


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.is_error for diagnostic in diagnostics)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each diagnostic once, with the errors last, where a terminal leaves them in view."""
    return sorted(dict.fromkeys(diagnostics), key=_sort_key)


def _sort_key(diagnostic: Diagnostic) -> tuple[int, str, int, str, str]:
    return _RANK[diagnostic.severity], diagnostic.path, diagnostic.line, diagnostic.code, diagnostic.message


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A fix for a word that is none of the choices."""
    from difflib import get_close_matches  # Deferred: only faults need it.

    options = sorted(choices)
    close = get_close_matches(word.lower(), options, n=1)
    if close:
        return f"Did you mean `{close[0]}`?"
    return otherwise or (f"Use one of: {listing(options, 30)}." if options else "Remove it.")


def count(number: int, noun: str) -> str:
    """`1 line`, `2 lines`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(words: Iterable[str], most: int = 8) -> str:
    """The first few words, and a count of the rest: `a, b, c and 5 more`."""
    items = list(words)
    text = ", ".join(items[:most])
    if len(items) > most:
        text += f" and {len(items) - most:,} more"
    return text
