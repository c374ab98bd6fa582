"""Scopes that match no file."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

from instructc.compiler.lint.places import is_unseen
from instructc.compiler.lint.references import History
from instructc.compiler.lint.subjects import Finding, Repair, Subject
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import info, listing, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import split_front_matter

# The path that a pattern starts with, in characters that need no escape there and no quotes in YAML.
_PLAIN_PATH = re.compile(r"(?:^|(?<=^[!/])|(?<=^[!.]/))\.?\w[\w.-]*(?:/[\w.@-]+)*(?=/|$)")


def dead_scopes(
    tree: Tree, index: FileIndex, subjects: Sequence[Subject], history: History, source: Source | None
) -> Iterator[Finding]:
    is_dead = cache(partial(_is_dead, tree, index))
    live = [each for each in subjects if each.is_live and not (each.document and each.document.pack)]
    missing_starts = {
        pattern: start[0]
        for subject in live
        for pattern in _all_patterns(subject)
        if (start := _PLAIN_PATH.search(pattern))
        if not tree.kind(start[0]) and is_dead(pattern.removeprefix("!"))
    }
    moves = history(set(missing_starts.values())) or {}
    renamed = {
        pattern: pattern.replace(start, moves[start], 1)
        for pattern, start in missing_starts.items()
        if _PLAIN_PATH.fullmatch(moves.get(start, ""))
    }
    for subject in live:
        mendable = [*_moved(subject, renamed), *_unescaped_brackets(subject, is_dead)]
        yield from mendable or _dead(tree, subject, is_dead)
    if source:
        yield from _in_packs(source, subjects, is_dead)


def _is_dead(tree: Tree, index: FileIndex, *patterns: str) -> bool:
    try:
        scope = parse_scope(patterns)
    except ScopeError:
        return False
    return not any(index.matching(scope)) and not any(
        tree.is_ignored(glob.example()) or is_unseen(tree, glob.literal or glob.base)
        for glob in scope.include
    )


def _dead(tree: Tree, subject: Subject, is_dead: Callable[..., bool]) -> Iterator[Finding]:
    included = [pattern for pattern in subject.patterns if not pattern.startswith("!")]
    if not included:
        return
    at = subject.document.at("scope") if subject.document else subject.at_text(included[0].split("/")[-1])
    if is_dead(*subject.patterns):
        message = f"the scope {subject.scope.describe()} matches no file"
        yield Finding(warning("dead-scope", at, message, "Correct it, or retire the rule."))
        return
    for pattern in filter(is_dead, included):
        if not any(tree.kind(glob.base) for glob in parse_scope([pattern]).include):
            message = f"`{pattern}` matches no file: its folder does not exist"
            yield Finding(warning("dead-scope", at, message, "Correct the pattern, or remove it."))


def _in_packs(source: Source, subjects: Sequence[Subject], is_dead: Callable[..., bool]) -> Iterator[Finding]:
    """One remark for each pack: it serves many repositories, and none of them may edit its copy."""
    unused: dict[str, list[str]] = {}
    for subject in subjects:
        document = subject.document
        is_optional = document and document.pack and not document.is_sealed
        if document and is_optional and subject.is_live and subject.patterns and is_dead(*subject.patterns):
            unused.setdefault(document.pack, []).append(document.id)
    for pack, ids in unused.items():
        at = source.config_at.get(f"packs.{pack}", source.config_at["packs"])
        fix = "If none ever will be, leave that text out with `exclude` in the pack's entry."
        yield Finding(info("dead-scope", at, f"no file here is in the scope of {listing(ids)}", fix))


def _unescaped_brackets(subject: Subject, is_dead: Callable[..., bool]) -> Iterator[Finding]:
    """The patterns whose brackets were meant as part of a folder's name, such as `[id]`."""
    for pattern in subject.patterns:
        literal = re.sub(r"(?<!\\)\[([\w.-]{2,})\]", r"\\[\1\\]", pattern)
        if literal == pattern or pattern.startswith("!") or is_dead(literal):
            continue
        repair = Repair(pattern, literal)
        if f'"{pattern}"' in subject.text:  # In double quotes, YAML takes a backslash for an escape.
            repair = Repair(f'"{pattern}"', f"'{literal}'")
        message = f"in `{pattern}`, the brackets match one character, not the folder of that name"
        diagnostic = warning("dead-scope", subject.at_text(repair.old), message, f"Write '{literal}'.")
        yield Finding(diagnostic, repair if subject.document else None)


def _all_patterns(subject: Subject) -> list[str]:
    """Those of its scope and of its `enforce`."""
    enforce = subject.document.meta.enforce if subject.document else None
    denied = (*enforce.deny_edit, *enforce.deny_read) if enforce else ()
    return list(dict.fromkeys([*subject.patterns, *denied]))


def _moved(subject: Subject, renamed: Mapping[str, str]) -> Iterator[Finding]:
    for old in _all_patterns(subject):
        if old not in renamed:
            continue
        repair = None
        if (split_front_matter(subject.text).header or "").count(old) == 1:
            repair = Repair(old, renamed[old])
        fix = f"Git says that it moved: write `{renamed[old]}`."
        yield Finding(warning("dead-scope", subject.at_text(old), f"`{old}` matches no file", fix), repair)
