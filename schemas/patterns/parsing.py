"""Reads `.gitignore` patterns, as people write them, into a scope of canonical globs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from instructc.schemas.patterns import globs
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.scope import Clause, Scope

MAX_PATTERN_LENGTH = 4096
# A wildcard name with an extension, such as `*.py` or `Dockerfile.*`, is taken to mean no folder.
_HAS_EXTENSION = re.compile(r"\*.*\.[a-z][a-z0-9]*$|\.\*$")
# For each: an expression that finds it, what is wrong with the pattern, and the fix.
_MISTAKES = [
    (
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]",
        "holds a control character",
        "Write each pattern as its own list item.",
    ),
    (r"(?<!\\)\\(\w|$)", "uses `\\` between folders", "Write `/` on every system."),
    (r"(^|/)\.\.(/|$)|^~/", "leaves the repository", "Write it from the repository root, without `..`."),
    (r"\[\[:", "uses a POSIX class", "Write a range, such as `[0-9]`."),
    (r"(?<!\\),\s|\*.*(?<!\\),", "looks like several patterns", 'Write a list: ["a/**", "b/**"].'),
    (r"^\.?/*$", "names no file", "Remove `scope` if the document applies everywhere."),
]
# These are valid, so that a tree which has one still builds. Yet they hardly mean what they say.
_LIKELY_MISTAKES = [
    (r"(?i)^(true|false)$", "is taken for a name, and turns nothing on or off", "List what it is about."),
    (
        r"^!?[\"'`\u2018-\u201f\u00ab]|[\u2018-\u201f\u00bb]$",
        "has quotes as part of it",
        'Use straight quotes: "a/**".',
    ),
    (
        r"(?<!\\)\\\*[*.]|\w\\\*$",
        "has `\\` before `*`, which then means a star",
        "Write `/` between folders.",
    ),
    (r"^!?([A-Za-z]:|\w+:/)/", "is no path in the repository", "Write it from the repository root."),
]
_TOO_MANY = (
    f"the scope's braces expand to more than {globs.MAX_EXPANSIONS:,} patterns",
    "Use `*` in place of the long lists.",
)


class ScopeError(ValueError):
    """A fault in the patterns of a scope, and its fix."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


def parse_scope(patterns: Sequence[str], kind_of: Callable[[str], str | None] = lambda _: None) -> Scope:
    """The scope that patterns describe. Raises ScopeError.

    `kind_of(path)` says whether a path without wildcards is a "file" or a "folder".
    """
    written = tuple(map(str.strip, patterns))
    return _shared_scope(written, tuple([each.literal and kind_of(each.literal) for each in _parse(written)]))


class _Pattern(NamedTuple):
    """A pattern without braces, and its meanings: a file of that name, and all below such a folder."""

    is_excluded: bool
    as_file: Glob | None
    as_folder: Glob | None
    literal: str | None
    """The path that it names, if it has no wildcard and could be a file's."""

    def meanings(self, kind: str | None) -> list[Glob]:
        """The meanings that remain once its path is known to be of this kind."""
        remaining = (self.as_file if kind != "folder" else None, self.as_folder if kind != "file" else None)
        return [glob for glob in remaining if glob]

    def meanings_in_git(self) -> list[Glob]:
        """Both meanings, even of a name that looks like a file's."""
        if self.as_file:
            return [self.as_file, Glob(f"{self.as_file.text}/**")]
        return self.meanings("folder")


@lru_cache(maxsize=4096)
def _parse(written: tuple[str, ...]) -> list[_Pattern]:
    patterns = []
    expansions = 0
    for pattern in written:
        expanded = _expand_braces(pattern.removeprefix("!"))
        if len(expanded) > 1:
            expansions += len(expanded)
        if expansions > globs.MAX_EXPANSIONS:
            raise ScopeError(*_TOO_MANY)
        for plain in expanded:
            _refuse_mistakes(plain)
            as_file, as_folder = _canonical_globs(plain)
            literal = as_file.literal if as_file else None
            patterns.append(_Pattern(pattern.startswith("!"), as_file, as_folder, literal))
    if all(each.is_excluded for each in patterns):
        fix = 'Add a pattern to include, such as "**", or remove `scope` to apply everywhere.'
        raise ScopeError("the scope includes no file", fix)
    return patterns


@lru_cache(maxsize=4096)
def _shared_scope(written: tuple[str, ...], kinds: tuple[str | None, ...]) -> Scope:
    """One object for all documents with these patterns, so that they share what is worked out about it."""
    include: list[Glob] = []
    exclude: list[Glob] = []
    for pattern, kind in zip(_parse(written), kinds, strict=True):
        (exclude if pattern.is_excluded else include).extend(pattern.meanings(kind))
    return Scope((Clause(_unique(include), _unique(exclude), written),))


def parse_gitignore_scope(patterns: Sequence[str]) -> Scope:
    """As `parse_scope`, but as strict as git: `*.app` is a folder too, and a later pattern beats a `!`."""
    written = tuple(map(str.strip, patterns))
    # Each run of included patterns becomes a clause, with all the exclusions that come after it.
    clauses: list[Clause] = []
    for is_excluded, run in groupby(_parse(written), key=attrgetter("is_excluded")):
        meanings = [glob for pattern in run for glob in pattern.meanings_in_git()]
        if is_excluded:
            clauses = [replace(each, exclude=_unique([*each.exclude, *meanings])) for each in clauses]
        else:
            clauses.append(Clause(_unique(meanings), (), written))
    return Scope(tuple(clauses))


def _unique(repeated: list[Glob]) -> tuple[Glob, ...]:
    return tuple(dict.fromkeys(repeated))


def expand_braces(pattern: str) -> list[str]:
    """The patterns that one with `{a,b}` stands for. Raises ValueError past MAX_EXPANSIONS."""
    if "{" not in pattern:
        return [pattern]
    import bracex  # Deferred: most patterns have no braces.

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=globs.MAX_EXPANSIONS)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"the braces expand to more than {globs.MAX_EXPANSIONS:,} patterns") from None


def _expand_braces(pattern: str) -> list[str]:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ScopeError(f"a pattern is longer than {MAX_PATTERN_LENGTH:,} characters", "Shorten it.")
    # People write `{ts, tsx}` and `{ts}`, and the agents read both as meant.
    tidy = re.sub(r"\{[^{}]*\}", lambda group: re.sub(r"\s*,\s*", ",", group[0]), pattern)
    tidy = re.sub(r"(?<!\\)\{(\w+)\}", r"\1", tidy)
    try:
        return expand_braces(tidy) or [""]
    except ValueError:
        raise ScopeError(*_TOO_MANY) from None


@lru_cache(maxsize=4096)
def likely_mistake(pattern: str) -> ScopeError | None:
    """What is probably wrong with a pattern that can be read."""
    for mistake, problem, fix in _LIKELY_MISTAKES:
        if re.search(mistake, pattern):
            return ScopeError(f"the pattern `{pattern}` {problem}", fix)
    return None


def _refuse_mistakes(pattern: str) -> None:
    for mistake, problem, fix in _MISTAKES:
        if re.search(mistake, pattern):
            raise ScopeError(f"the pattern `{pattern}` {problem}", fix)
    for segment in pattern.split("/"):
        unclosed = {"[", "{", "\\"}.intersection(globs.tokens(segment))
        if unclosed:
            mark = min(unclosed)
            fix = f"Finish it, or write `\\{mark}` for the character itself."
            raise ScopeError(f"the pattern `{pattern}` has an unfinished `{mark}`", fix)


def _canonical_globs(pattern: str) -> tuple[Glob | None, Glob | None]:
    """The globs for a file of that name, and for all below a folder of that name. One may be None."""
    segments = _canonical_segments(pattern)
    if pattern.endswith("/"):
        if segments[-1:] == ["**"]:  # `a/**/` leaves out the files of `a` itself.
            segments.append("*")
        return None, _all_below(segments)
    if not segments or segments[-1] in ("*", "**"):  # As in git, `src/*` takes in src's folders too.
        folder = segments[:-1]
        if folder[-1:] == ["**"]:
            folder.pop()
        return None, _all_below(folder)
    as_file = Glob("/".join(segments))
    if not as_file.literal and _HAS_EXTENSION.search(segments[-1]):
        return as_file, None
    return as_file, _all_below(segments)


def _canonical_segments(pattern: str) -> list[str]:
    """A pattern's segments from the root, without `.` and without repeated stars."""
    is_anchored = "/" in pattern.rstrip("/")
    segments = [] if is_anchored else ["**"]
    for segment in pattern.split("/"):
        if segment not in ("", ".", "**"):
            segments.append(re.sub(r"(?<!\\)\*+", "*", segment))
        elif segment == "**" and segments[-1:] != ["**"]:
            segments.append("**")
    return segments


def _all_below(folder: list[str]) -> Glob:
    return Glob("/".join([*folder, "**"]))
