"""The `paths:` of a Claude rule: `.gitignore` patterns in any letter case, with quirks."""

import re
from collections.abc import Sequence
from functools import lru_cache

from instructc.schemas.patterns import globs
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.ignore import IgnoreRules
from instructc.schemas.patterns.scope import Scope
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
    if all(pattern == "**" for pattern in kept):
        return ()
    return kept


def _in_gitignore(pattern: str) -> str:
    """The lines that mean to git what a pattern means to Claude."""
    line = re.sub(r"(?<!\\)\[(?=[!^\]])", "[\0", pattern.lower())  # So that `[!a]` is `!` or `a`.
    whole_folder = re.fullmatch(r"(!?)/?(.+)/\*\*/", line)
    if whole_folder:  # `src/**/` matches `src/` too.
        return f"{line}\n{whole_folder[1]}/{whole_folder[2]}/"
    return line


@lru_cache(maxsize=4096)
def _rules(patterns: tuple[str, ...]) -> IgnoreRules:
    return IgnoreRules("\n".join(map(_in_gitignore, patterns)))


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether patterns from `split` match a path."""
    return _rules(tuple(patterns)).hides(path.lower())
