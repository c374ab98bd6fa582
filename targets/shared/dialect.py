"""What the agents' patterns and front matter have in common."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from instructc.schemas.patterns import globs
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.parsing import expand_braces
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.syntax.yaml_text import quote

_WILDCARDS = "*?[]{}\\"
_is_unsupported_in_plain = re.compile(r"""[\\,{}"']|^\[[!^\]]""").search
_UNSAFE_IN_PLAIN = r"(?<=[?*+@!])\(+|^[!#\s]|\s$|(?<=\s)#|(?<=--)-"
"""Extglobs, negation, comments and front matter's fence."""
_LONGEST_DESCRIPTION = 1536


class Spelling(NamedTuple):
    """A glob as one dialect writes it."""

    text: str
    is_exact: bool
    """False if it matches more than the glob."""


def spell(glob: Glob, is_unsupported: Callable[[str], object]) -> Spelling:
    """The glob with `?` for each token that a dialect cannot express."""
    segments = []
    is_exact = True
    for segment in glob.segments:
        text = ""
        for token in map(_unescaped, globs.tokens(segment)):
            if is_unsupported(token):
                text += "?"
                is_exact = False
            else:
                text += token
        segments.append(text)
    return Spelling("/".join(segments), is_exact)


def _unescaped(token: str) -> str:
    return token[1] if token[0] == "\\" and token[1:] not in _WILDCARDS else token


@lru_cache(maxsize=4096)
def plain_globs(scope: Scope) -> tuple[list[str], bool]:
    """A scope's patterns for minimatch's family, anchored, with no negation; and whether they are exact."""
    patterns, is_exact = [], not scope.has_exclusions
    for glob in scope.include:
        spelling = spell(glob, _is_unsupported_in_plain)
        safe = re.sub(_UNSAFE_IN_PLAIN, lambda found: "?" * len(found[0]), spelling.text)
        patterns.append("**/*" if safe == "**" else safe)
        is_exact = is_exact and spelling.is_exact and safe == spelling.text
    return list(dict.fromkeys(patterns)), is_exact


def any_plain_match(patterns: Iterable[str], path: str) -> bool:
    """Anchored matching in which one match is enough, so that `!x` means all but `x`."""
    for pattern in patterns:
        matched = any(Glob(p.removeprefix("./")).matches(path) for p in expanded(pattern.removeprefix("!")))
        if matched != pattern.startswith("!"):
            return True
    return False


def expanded(pattern: str) -> list[str]:
    """The pattern with its braces expanded; nothing, if there are too many expansions."""
    try:
        return expand_braces(pattern)
    except ValueError:
        return []


def description(text: str) -> str:
    """The text as one line that cannot end front matter."""
    return re.sub(r"-{3,}", "--", " ".join(text.split()))[:_LONGEST_DESCRIPTION]


def yaml_list(patterns: Sequence[str]) -> str:
    """A YAML list, to follow its key. A long one stands on one line, as lines count against limits."""
    quoted = [quote(pattern) for pattern in patterns]
    if len(quoted) > 10:
        return f" [{', '.join(quoted)}]"
    return "".join(f"\n  - {each}" for each in quoted)
