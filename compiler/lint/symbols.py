"""`dead-symbol`: a text names an identifier that the code had when the line was written, and has lost."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from instructc.compiler.graph.references import definitions, is_code, named_symbols
from instructc.compiler.lint.context import context_of
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.compiler.workspace.git.authorship import UNCOMMITTED, Authorship
from instructc.compiler.workspace.git.client import Git, GitError
from instructc.schemas.diagnostic import InputError, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode
from instructc.schemas.syntax.markdown import Span

_WORDS_ONLY = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))


class Use(NamedTuple):
    """A symbol in a code span."""

    subject: Subject
    span: Span
    name: str


def missing_symbols(tree: Tree, files: Sequence[str], subjects: Sequence[Subject]) -> list[Use]:
    """Those that a text takes for present, and that no file of code has."""
    uses = [
        Use(subject, span, name)
        for subject in subjects
        if subject.is_instruction and not (subject.document and subject.document.pack)
        for span, name in named_symbols(subject.body)
    ]
    missing = {use.name.encode() for use in uses}
    for path in files:
        if not missing:
            break
        if is_code(path):
            with suppress(InputError):
                missing -= _found(missing, path.encode(errors="replace") + b" " + tree.peek(path))
    return [use for use in uses if use.name.encode() in missing and _is_taken_for_present(use)]


def dead_symbols(
    uses: Sequence[Use], git: Git, history: Authorship, read_blob: Callable[[str], bytes]
) -> Iterator[Finding]:
    by_commit = defaultdict(list)
    for use in uses:
        by_commit[_written(use, history)].append(use)
    by_commit.pop(UNCOMMITTED, None)
    names = {use.name.encode() for use in uses}

    @cache
    def names_in(object_id: str) -> dict[str, bool]:
        """Those that a file has, each with whether it defines it."""
        with suppress(GitError):  # A clone may leave out the largest files.
            data = read_blob(object_id)
            found = _found(names, data)
            defined = dict(definitions(decode(data, "replace"))) if found else {}
            return {name: name in defined for name in map(bytes.decode, found)}
        return {}

    for commit, written_then in by_commit.items():
        # A file that has not changed since cannot have had a symbol that is missing now.
        changes = [each for each in git.changes_since(commit) if each.old_id and is_code(each.path)]
        homes = defaultdict(list)
        for change in changes:
            for name, is_defined in names_in(change.old_id).items():
                homes[name].append((is_defined, change.path))
        for use in written_then:
            # A mere use outside the text's folder says nothing about what the text speaks of.
            known = [each for each in homes[use.name] if each[0] or paths.within(each[1], use.subject.folder)]
            if known:
                message = (
                    f"`{use.name}` is gone from the code; {max(known)[1]} had it when this line was written"
                )
                fix = f"Name what replaced it, or remove this. `git log -S {use.name}` shows the change."
                yield Finding(warning("dead-symbol", use.subject.at_offset(use.span.start), message, fix))


def _found(names: Collection[bytes], data: bytes) -> set[bytes]:
    is_binary = b"\0" in data
    return set() if is_binary else set(names).intersection(data.translate(_WORDS_ONLY).split())


def _is_taken_for_present(use: Use) -> bool:
    context = context_of(use.subject.body, use.span.start, use.span.end)
    return not (context.is_past or context.is_denied or context.is_future)


def _written(use: Use, history: Authorship) -> str:
    body = use.subject.body
    line = _without_layout(body.lines[body.line_of(use.span.start)]).lstrip("-*+#> ")
    return history.written(use.subject.path, lambda text: line in _without_layout(text))


@lru_cache(maxsize=1024)
def _without_layout(text: str) -> str:
    return " ".join(text.split())
