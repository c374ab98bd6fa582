"""Reads `.gitignore` patterns, as people write them, into a scope of canonical globs."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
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
    kinds = tuple(map(kind_of, _literal_paths(written)))
    return _shared_scope(written, kinds)


class _Pattern(NamedTuple):
    """A pattern without braces, and its meanings: a file of that name, and all below such a folder."""

    is_excluded: bool
    as_file: Glob | None
    as_folder: Glob | None

    @property
    def literal(self) -> str | None:
        """The path that it names, if it has no wildcard and could be a file's."""
        if self.as_file is None:
            return None
        return self.as_file.literal

    def meanings(self, kind: str | None) -> list[Glob]:
        """The meanings that remain once its path is known to be of this kind."""
        meanings = []
        if self.as_file and kind != "folder":
            meanings.append(self.as_file)
        if self.as_folder and kind != "file":
            meanings.append(self.as_folder)
        return meanings

    def meanings_in_git(self) -> list[Glob]:
        """Both meanings, even of a name that looks like a file's."""
        if self.as_file:
            return [self.as_file, Glob(f"{self.as_file.text}/**")]
        return self.meanings("folder")


def _parse_patterns(written: tuple[str, ...]) -> Iterator[_Pattern]:
    expansions = 0
    for pattern in written:
        is_excluded = pattern.startswith("!")
        expanded = _expand_and_check(pattern.removeprefix("!"))
        if len(expanded) > 1:
            expansions += len(expanded)
        if expansions > globs.MAX_EXPANSIONS:
            raise _too_many_expansions()
        for plain in expanded:
            as_file, as_folder = _canonical_globs(plain)
            yield _Pattern(is_excluded, as_file, as_folder)


@lru_cache(maxsize=4096)
def _literal_paths(written: tuple[str, ...]) -> list[str]:
    return [pattern.literal for pattern in _parse_patterns(written) if pattern.literal]


@lru_cache(maxsize=4096)
def _shared_scope(written: tuple[str, ...], kinds: tuple[str | None, ...]) -> Scope:
    """One object for all documents with these patterns, so that they share what is worked out about it."""
    kind_of = dict(zip(_literal_paths(written), kinds, strict=True))
    include: list[Glob] = []
    exclude: list[Glob] = []
    for pattern in _parse_patterns(written):
        kind = kind_of.get(pattern.literal or "")
        if pattern.is_excluded:
            exclude += pattern.meanings(kind)
        else:
            include += pattern.meanings(kind)
    if not include:
        raise _includes_no_file()
    return Scope((Clause(_unique(include), _unique(exclude), written),))


def parse_gitignore_scope(patterns: Sequence[str]) -> Scope:
    """As `parse_scope`, but as strict as git: `*.app` is a folder too, and a later pattern beats a `!`."""
    written = tuple(map(str.strip, patterns))
    # Each run of included patterns becomes a clause, with all the exclusions that come after it.
    includes: list[list[Glob]] = []
    excludes: list[list[Glob]] = []
    starts_run = True
    for pattern in _parse_patterns(written):
        meanings = pattern.meanings_in_git()
        if pattern.is_excluded:
            for exclude in excludes:
                exclude.extend(meanings)
        elif starts_run:
            includes.append(meanings)
            excludes.append([])
        else:
            includes[-1].extend(meanings)
        starts_run = pattern.is_excluded
    if not includes:
        raise _includes_no_file()
    clauses = []
    for include, exclude in zip(includes, excludes, strict=True):
        clauses.append(Clause(_unique(include), _unique(exclude), written))
    return Scope(tuple(clauses))


def _unique(repeated: list[Glob]) -> tuple[Glob, ...]:
    return tuple(dict.fromkeys(repeated))


def _includes_no_file() -> ScopeError:
    return ScopeError(
        "the scope includes no file",
        'Add a pattern to include, such as "**", or remove `scope` to apply everywhere.',
    )


def _too_many_expansions() -> ScopeError:
    return ScopeError(
        f"the scope's braces expand to more than {globs.MAX_EXPANSIONS:,} patterns",
        "Use `*` in place of the long lists.",
    )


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
        raise _too_many_expansions() from None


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
            raise ScopeError(
                f"the pattern `{pattern}` has an unfinished `{mark}`",
                f"Finish it, or write `\\{mark}` for the character itself.",
            )


@lru_cache(maxsize=4096)
def _expand_and_check(pattern: str) -> list[str]:
    expanded = _expand_braces(pattern)
    for plain in expanded:
        _refuse_mistakes(plain)
    return expanded


@lru_cache(maxsize=4096)
def _canonical_globs(pattern: str) -> tuple[Glob | None, Glob | None]:
    """The globs for a file of that name, and for all below a folder of that name. One may be None."""
    segments = _canonical_segments(pattern)
    if pattern.endswith("/"):
        if _ends_in_any_folders(segments):  # `a/**/` leaves out the files of `a` itself.
            segments.append("*")
        return None, _all_below(segments)
    if not segments or segments[-1] in ("*", "**"):  # As in git, `src/*` takes in src's folders too.
        folder = segments[:-1]
        if _ends_in_any_folders(folder):
            folder.pop()
        return None, _all_below(folder)
    as_file = Glob("/".join(segments))
    if not as_file.literal and _HAS_EXTENSION.search(segments[-1]):
        return as_file, None
    return as_file, _all_below(segments)


def _canonical_segments(pattern: str) -> list[str]:
    """A pattern's segments from the root, without `.` and without repeated stars."""
    segments = []
    is_anchored = "/" in pattern.rstrip("/")
    if not is_anchored:
        segments.append("**")
    for segment in pattern.split("/"):
        if segment in ("", "."):
            continue
        if segment != "**":
            segments.append(re.sub(r"(?<!\\)\*+", "*", segment))
        elif not _ends_in_any_folders(segments):
            segments.append("**")
    return segments


def _ends_in_any_folders(segments: list[str]) -> bool:
    return bool(segments) and segments[-1] == "**"


def _all_below(folder: list[str]) -> Glob:
    return Glob("/".join([*folder, "**"]))
