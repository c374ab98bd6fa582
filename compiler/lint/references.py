"""Links, imports and paths that lead nowhere."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from instructc.compiler.graph.references import named_paths
from instructc.compiler.lint.context import Context, context_of
from instructc.compiler.lint.places import is_unseen
from instructc.compiler.lint.subjects import Finding, Repair, Subject
from instructc.compiler.render import links
from instructc.compiler.source.imports import dead_import
from instructc.schemas.diagnostic import Diagnostic, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown, Span, mentioned_path
from instructc.targets.registry import is_output_path

History = Callable[[Collection[str]], Mapping[str, str] | None]
"""For the paths that once existed, where each went; empty if it was deleted. None if there is no history."""

_PLACEHOLDER = re.compile(
    r"(?i)\b(foo|bar|baz|x+|my|your|example|sample|new|path/to|url|link|name)(\b|_)|here\.|\.\.\.|[*$]"
)
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(e\.g|example|such as|like|creat\w*|add|new|generat\w*|writes?|outputs?|if|optional\w*|remov\w*"
    r"|delet\w*|old|former\w*|legacy|was|were|no longer|not|never|gitignored|local\w*)\b"
)
_PLACEHOLDER_IN_LINK = re.compile(
    r"(?i)(?:^|/)(?:path/to|relative/path|foo|bar|xx+|your[-_]\w+|some[-_]\w+|file-?name)\b"
    r"|\b(?:nnn+|xxx+|yyyy)\b|\.\.\.|[*${}<\u2026]"
)
_PLACEHOLDER_LABEL = re.compile(r"(?i)\[(?:(?:link|alt|display|anchor) )?(?:text|title|label|name|alt)\]\($")
_ABOUT_LINKS = re.compile(
    r"(?i)\b(?:syntax|(?:markdown|relative|absolute|inline|image) links?|in the form(?:at)?|format:"
    r"|(?:write|format|use|cite) (?:\w+ ){0,2}(?:links?|references|citations?)"
    r"|links? (?:\w+ ){0,3}(?:like|as|format))\b"
)
_REST_OF_LABEL = re.compile(r"[^\[\]]{0,400}\](?:\(<?(?P<target>[^)]{0,400})|\[(?P<label>[^\]]{0,400}))")
_FILE_IMPORT = re.compile(r"^@\.\.?/|\.md$")
_REST_OF_NAME = re.compile(r"(?: [\w./-]{1,80}?){1,4}?\.[a-z]{1,4}\b")
_CODES = {"code": "dead-path", "href": "dead-link", "mention": "dead-import"}


class _Reference(NamedTuple):
    """A path in a subject's text."""

    subject: Subject
    span: Span
    written: str

    @property
    def candidates(self) -> dict[str, str]:
        """The files that it may mean, the likeliest first, each with the folder that it then starts from."""
        subject, path = self.subject, unquote(self.written) if self.span.kind == "href" else self.written
        bases = (
            subject.bases if self.span.kind == "code" else [paths.parent(subject.path), subject.folder, ""]
        )
        return {paths.join(base, path): base for base in bases}

    @property
    def context(self) -> Context:
        return context_of(self.subject.body, self.span.start, self.span.end)

    def warning(self, fate: str, fix: str = "Correct it, or remove it.") -> Diagnostic:
        at = self.subject.at_offset(self.span.start)
        return warning(_CODES[self.span.kind], at, f"`{self.written}` {fate}", fix)

    def repair(self, old: str, new: str) -> Repair:
        """For a text in its span. A link whose label is its target keeps the two equal."""
        body, label = self.subject.body, f"[{old}]("
        column = self.span.start - body.offsets[body.line_of(self.span.start)]
        if body.text.endswith(label, 0, self.span.start):
            return Repair(label + old, f"[{new}]({new}", column - len(label))
        return Repair(old, new, column)


def dead_references(
    tree: Tree, index: FileIndex, subjects: Sequence[Subject], history: History, *, guesses: bool
) -> Iterator[Finding]:
    """`guesses` also names missing paths that git has never seen."""
    missing: list[_Reference] = []
    for subject in subjects:
        if subject.is_live:
            missing += (each for each in _references(subject, index) if _is_missing(tree, each))
            yield from _imports_with_spaces(tree, subject)
    moves = history({path for each in missing for path in each.candidates if not paths.escapes(path)})
    may_guess, moves = guesses or moves is None, moves or {}
    for reference in missing:
        kind, old = reference.span.kind, next((path for path in reference.candidates if path in moves), "")
        if kind == "code" and _tells_of_the_past(reference, moves.get(old)):
            continue
        if moves.get(old):
            yield _moved(reference, reference.candidates[old], moves[old])
        elif kind == "mention" and reference.subject.document:
            continue  # The build reports it.
        elif old:
            yield Finding(reference.warning("was deleted"))
        elif (may_guess and _is_surely_meant(tree, reference)) if kind == "code" else _is_meant(reference):
            yield Finding(reference.warning("does not exist"))


def _references(subject: Subject, index: FileIndex) -> Iterator[_Reference]:
    is_packs = subject.document and subject.document.pack  # It imports only the pack's files.
    for span in subject.body.references:
        if span.kind == "href":
            parts = links.split_href(span.text.removeprefix("mdc:"))
            if parts and not _PLACEHOLDER.fullmatch(paths.stem(parts.path)):
                yield _Reference(subject, span, parts.path)
        elif span.kind == "mention" and not (is_packs or span.in_html) and _FILE_IMPORT.search(span.text):
            yield _Reference(subject, span, mentioned_path(span))
    for span, path in named_paths(subject.body) if subject.is_instruction else ():
        if "/" in span.text and not index.ending_in(path) and not _labels_a_url(subject.body, span):
            yield _Reference(subject, span, path)


def _is_missing(tree: Tree, reference: _Reference) -> bool:
    """One that leaves the repository cannot be judged."""
    likeliest, *others = reference.candidates
    inside = [likeliest, *(path for path in others if not paths.escapes(path))]
    is_unbuilt = tree.kind(paths.SOURCE) and not tree.kind(paths.LOCK)
    return not paths.escapes(likeliest) and not any(
        tree.resolve(path) is not None or is_unseen(tree, path) or (is_unbuilt and is_output_path(path))
        for path in inside
    )


def _imports_with_spaces(tree: Tree, subject: Subject) -> Iterator[Finding]:
    """The imports that end at a space in the name of a file."""
    for span in subject.body.references:
        rest = span.kind == "mention" and _REST_OF_NAME.match(subject.body.text, span.end)
        if not rest:
            continue
        cut = _Reference(subject, span, mentioned_path(span))
        whole = cut._replace(written=cut.written + rest[0])
        if any(map(tree.file, whole.candidates)) and not any(map(tree.file, cut.candidates)):
            new = span.text + rest[0].replace(" ", "\\ ")
            diagnostic = cut.warning("does not exist: a space ends an import", f"Write `{new}`.")
            yield Finding(diagnostic, cut.repair(span.text, new)._replace(old=span.text + rest[0]))


def _labels_a_url(body: Markdown, span: Span) -> bool:
    """Whether a code span stands in the text of a link to a URL, and so names a file of that place."""
    rest = _REST_OF_LABEL.match(body.text, span.end)
    if not rest:
        return False
    definition = body.definitions.get((rest["label"] or "").lower())
    return "://" in (definition.target if definition else rest["target"] or "")


def _tells_of_the_past(reference: _Reference, new_path: str | None) -> bool:
    """Whether the text knows that the path is gone. To follow the rename would then make nonsense of it."""
    body, span = reference.subject.body, reference.span
    rest_of_line = body.text[span.end : span.end + 200].partition("\n")[0]
    return bool(new_path and f"`{new_path}" in rest_of_line) or reference.context.is_past


def _is_surely_meant(tree: Tree, reference: _Reference) -> bool:
    """Whether the text claims that the file exists. Most missing paths are examples, or files to make."""
    body, span = reference.subject.body, reference.span
    line = re.sub(r"`[^`]*`", "", body.lines[body.line_of(span.start)])
    if _PLACEHOLDER.search(span.text) or _NOT_A_CLAIM.search(line) or not reference.context.is_claim:
        return False
    folders = filter(None, map(paths.parent, reference.candidates))
    return bool(paths.extension(reference.written)) and "folder" in map(tree.kind, folders)


def _is_meant(reference: _Reference) -> bool:
    """Whether a link or an import does more than show how to write one."""
    context = reference.context
    if _PLACEHOLDER_IN_LINK.search(reference.written) or _PLACEHOLDER_LABEL.search(context.before):
        return False
    without_label = context.before.rpartition("[")[0] or context.before
    return not _ABOUT_LINKS.search(f"{context.lead}\n{without_label}")


def _moved(reference: _Reference, base: str, new_path: str) -> Finding:
    """The new path is written as the old one was, and starts from the same folder."""
    kind, old = reference.span.kind, reference.written
    if kind == "code" and not paths.within(new_path, base):
        base = ""
    new = paths.relative(new_path, base) + "/" * old.endswith("/")
    if old.startswith("./") and not new.startswith("../"):
        new = f"./{new}"
    if kind == "href":
        new = links.encoded(new)
    elif kind == "mention":
        old, new = reference.span.text[1:], new.replace(" ", "\\ ")
    diagnostic = reference.warning("does not exist", f"Git says that it moved: write `{new}`.")
    if kind == "mention" and reference.subject.document:  # Worded as the build's, to take its place.
        at = reference.subject.at_offset(reference.span.start)
        diagnostic = replace(dead_import(reference.written, at), fix=diagnostic.fix)
    return Finding(diagnostic, reference.repair(old, new))
