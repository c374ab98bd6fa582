"""The `paths:` of a Claude rule: `.gitignore` patterns in any letter case, with quirks."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from instructc.schemas.patterns import globs
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.targets.shared import dialect

# Commas and braces have no escape, and a class cannot be negated.
_is_unsupported = re.compile(r"[,{}]|^\[[!^\]]|^\\[?\\]|^\[.*\\").search


@lru_cache(maxsize=4096)
def translate(scope: Scope) -> tuple[list[str], bool]:
    """Patterns that match all of the scope, and whether they match no more."""
    wanted = list(dict.fromkeys(glob for clause in scope.clauses for glob in clause.exclude))
    exclude = [_spell(glob, as_files=True) for glob in wanted if _holds_for_all(glob, scope)]
    negations = [f"!{spelling.text}" for spelling in exclude if spelling.is_exact]
    include = [_spell(glob, as_files=bool(negations)) for glob in scope.include]
    is_exact = len(negations) == len(wanted) and all(spelling.is_exact for spelling in include)
    if negations and any(glob.segments[-1] == "**" for glob in scope.include):
        negations.insert(0, "!*/")  # Nothing can be subtracted below a folder that has matched.
    texts = [spelling.text for spelling in include] + negations
    return list(dict.fromkeys(texts)), is_exact


def _holds_for_all(excluded: Glob, scope: Scope) -> bool:
    """Whether an exclusion is right for every clause: a negation acts on all the patterns before it."""
    return all(excluded in c.exclude or all(map(excluded.avoids, c.include)) for c in scope.clauses)


def _spell(glob: Glob, *, as_files: bool) -> dialect.Spelling:
    spelling = dialect.spell(glob, _is_unsupported)
    safe = re.sub(r"\s$|(?<=--)-", "?", spelling.text)
    text = f"/{safe}"
    # Claude drops a trailing `/**`, and then also matches a file of the folder's name.
    if glob.segments[-1] == "**" and (as_files or not (glob.is_folder and glob.base)):
        text += "/*"
    return dialect.Spelling(text, spelling.is_exact and safe == spelling.text)


class _PathsPattern(NamedTuple):
    """One pattern, read as a line of `.gitignore`."""

    glob: Glob
    is_negated: bool
    folders_only: bool

    def matches(self, step: str) -> bool:
        if self.folders_only and self.glob.segments[-1] == "**":  # `src/**/` matches `src/`.
            return self.glob.matches(f"{step}/x")
        return self.glob.matches(step)


def split(values: Sequence[str]) -> tuple[str, ...]:
    """The plain patterns that Claude makes of the values; none if the rule loads at launch."""
    plain: list[str] = []
    room = globs.MAX_EXPANSIONS
    for pattern in (part for value in values for part in globs.split_commas(value)):
        tidy = re.sub(r"\{([^{},]*)\}", r"\1", re.sub(r"\s*,\s*", ",", pattern))
        expanded = dialect.expanded(tidy)
        if len(expanded) > 1:
            room -= len(expanded)
        if len(expanded) == 1 or (expanded and room >= 0):
            plain += expanded
        else:
            plain.append(pattern)
    kept = tuple(filter(None, (pattern.removesuffix("/**") for pattern in plain)))
    return () if all(pattern == "**" for pattern in kept) else kept


@cache
def _parse(pattern: str) -> _PathsPattern:
    text = pattern.lower().removeprefix("!")
    anchored = "/" in text.rstrip("/")
    body = re.sub(r"(?<!\\)\[(?=[!^])", "[\0", text.strip("/"))  # So that `[!a]` is `!` or `a`.
    body = body.replace("[]", "[\0]")
    if not anchored:
        body = f"**/{body}"
    return _PathsPattern(Glob(body), is_negated=pattern[0] == "!", folders_only=text.endswith("/"))


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether patterns from `split` match a path. The last match decides, for each folder, then the file."""
    lines = [_parse(pattern) for pattern in reversed(patterns) if pattern[0] != "#"]
    steps = paths.chain(path.lower())[1:]
    for step in steps:
        candidates = (line for line in lines if step is not steps[-1] or not line.folders_only)
        last = next((line for line in candidates if line.matches(step)), None)
        if last and not last.is_negated:
            return True
    return False
