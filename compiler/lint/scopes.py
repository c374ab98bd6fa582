"""Scopes that match no file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from instructc.compiler.lint.references import History, holds_only_ignored_files
from instructc.compiler.lint.subjects import Finding, Repair, Subject
from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Location, info, listing, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.patterns.globs import Glob
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.text import split_front_matter

# The path that a pattern starts with, in characters that need no escape there and no quotes in YAML.
_PLAIN_PATH = re.compile(r"(?:^|(?<=^[!/])|(?<=^[!.]/))\.?\w[\w.-]*(?:/[\w.@-]+)*(?=/|$)")


class Scopes:
    """The check for dead scopes."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._tree = tree
        self._index = index

    def check(self, subjects: Sequence[Subject], history: History) -> Iterator[Finding]:
        live = [
            subject
            for subject in subjects
            if subject.is_live and not (subject.document and subject.document.pack)
        ]
        patterns = {pattern for subject in live for pattern in _all_patterns(subject)}
        renamed = self._renamed(patterns, history)
        for subject in live:
            yield from list(_moved(subject, renamed)) or self._dead(subject)

    def check_packs(self, subjects: Sequence[Subject], source: Source) -> Iterator[Finding]:
        """One remark for each pack: it serves many repositories, and none of them may edit its copy."""
        unused: dict[str, list[str]] = {}
        for subject in subjects:
            document = subject.document
            if not document or not document.pack or document.is_sealed or not subject.is_live:
                continue
            if subject.patterns and self._is_dead(*subject.patterns):
                unused.setdefault(document.pack, []).append(document.id)
        for pack, ids in unused.items():
            at = source.config_at.get(f"packs.{pack}", source.config_at["packs"])
            fix = "If none ever will be, leave that text out with `exclude` in the pack's entry."
            yield Finding(info("dead-scope", at, f"no file here is in the scope of {listing(ids)}", fix))

    def _renamed(self, patterns: Iterable[str], history: History) -> dict[str, str]:
        """The new spelling of each pattern that starts with a path which git says has moved."""
        starts = {}
        for pattern in patterns:
            start = self._missing_start(pattern)
            if start:
                starts[pattern] = start
        if not starts:
            return {}
        new_paths = history(set(starts.values())) or {}
        renamed = {}
        for pattern, start in starts.items():
            new_path = new_paths.get(start, "")
            if _PLAIN_PATH.fullmatch(new_path):
                renamed[pattern] = pattern.replace(start, new_path, 1)
        return renamed

    def _missing_start(self, pattern: str) -> str:
        """The path that a dead pattern starts with, if that does not exist."""
        start = _PLAIN_PATH.search(pattern)
        if start and not self._tree.kind(start[0]) and self._is_dead(pattern.removeprefix("!")):
            return start[0]
        return ""

    def _is_dead(self, *patterns: str) -> bool:
        try:
            scope = parse_scope(patterns)
        except ScopeError:
            return False
        # What git ignores exists in some checkouts only.
        is_ignored = (self._tree.is_ignored(glob.example()) for glob in scope.include)
        return (
            not any(self._index.matching(scope))
            and not any(is_ignored)
            and not any(map(self._is_unseen, scope.include))
        )

    def _is_unseen(self, glob: Glob) -> bool:
        """Whether it leads into a submodule, or to a folder that git ignores."""
        folders = paths.chain(glob.literal or glob.base)
        return any(map(self._tree.is_repository, folders)) or holds_only_ignored_files(
            self._tree, folders[-1]
        )

    def _dead(self, subject: Subject) -> Iterator[Finding]:
        included = [pattern for pattern in subject.patterns if not pattern.startswith("!")]
        if not included:
            return
        at = subject.document.at("scope") if subject.document else subject.at_text(included[0].split("/")[-1])
        unescaped = list(self._unescaped_brackets(subject, included, at))
        if unescaped:
            yield from unescaped
        elif self._is_dead(*subject.patterns):
            message = f"the scope {subject.scope.describe()} matches no file"
            yield Finding(warning("dead-scope", at, message, "Correct it, or retire the rule."))
        else:
            for pattern in filter(self._is_dead, included):
                if not any(self._tree.kind(glob.base) for glob in parse_scope([pattern]).include):
                    message = f"`{pattern}` matches no file: its folder does not exist"
                    yield Finding(warning("dead-scope", at, message, "Correct the pattern, or remove it."))

    def _unescaped_brackets(
        self, subject: Subject, included: Sequence[str], at: Location
    ) -> Iterator[Finding]:
        """The patterns whose brackets were meant as part of a folder's name, such as `[id]`."""
        for pattern in included:
            literal = re.sub(r"(?<!\\)\[([\w.-]{2,})\]", r"\\[\1\\]", pattern)
            if literal == pattern or self._is_dead(literal):
                continue
            message = f"in `{pattern}`, the brackets match one character, not the folder of that name"
            fix = f"Write '{literal}'."
            if subject.document is None:
                yield Finding(warning("dead-scope", at, message, fix))
                continue
            repair = Repair(pattern, literal)
            if f'"{pattern}"' in subject.text:  # In double quotes, YAML takes a backslash for an escape.
                repair = Repair(f'"{pattern}"', f"'{literal}'")
            yield Finding(warning("dead-scope", subject.at_text(repair.old), message, fix), repair)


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
