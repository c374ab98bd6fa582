"""Links, imports and paths that lead nowhere."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from instructc.compiler.edit import prose
from instructc.compiler.lint.context import Context, context_of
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
_REST_OF_NAME = re.compile(r"(?: [\w./-]{1,80}?){1,4}?\.[a-z]{1,4}\b")
_CODES = {"code": "dead-path", "href": "dead-link", "mention": "dead-import"}


class _Reference(NamedTuple):
    """A path in a subject's text."""

    subject: Subject
    span: Span
    written: str
    candidates: list[str]
    """The files that it may mean, from the root, the likeliest first."""

    @property
    def context(self) -> Context:
        return context_of(self.subject.body, self.span.start, self.span.end)

    @property
    def is_documents_import(self) -> bool:
        return self.span.kind == "mention" and self.subject.document is not None

    @property
    def column(self) -> int:
        body = self.subject.body
        return self.span.start - body.offsets[body.line_of(self.span.start)]


class References:
    """The check for dead references."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._tree = tree
        self._index = index

    def check(self, subjects: Sequence[Subject], history: History, *, guesses: bool) -> Iterator[Finding]:
        """A finding for each dead reference. `guesses` also names missing paths that git has never seen."""
        missing: list[_Reference] = []
        for subject in subjects:
            if subject.is_live:
                missing += self._missing(subject)
                yield from self._imports_with_spaces(subject)
        if not missing:
            return
        new_paths = history({path for reference in missing for path in reference.candidates})
        may_guess = guesses or new_paths is None
        new_paths = new_paths or {}
        for reference in missing:
            old = next((path for path in reference.candidates if path in new_paths), None)
            if reference.span.kind == "code" and _tells_of_the_past(reference, new_paths.get(old or "")):
                continue
            if old and new_paths[old]:
                yield _moved(reference, old, new_paths[old])
            elif reference.is_documents_import:
                continue  # The build reports it.
            elif old:
                yield Finding(_warning(reference, "was deleted"))
            elif reference.span.kind == "code":
                if may_guess and self._is_surely_meant(reference):
                    yield Finding(_warning(reference, "does not exist"))
            elif not _shows_syntax(reference):
                yield Finding(_warning(reference, "does not exist"))

    def _imports_with_spaces(self, subject: Subject) -> Iterator[Finding]:
        """The imports that end at a space in the name of a file."""
        for span in subject.body.references:
            rest = span.kind == "mention" and _REST_OF_NAME.match(subject.body.text, span.end)
            if not rest:
                continue
            folder, start = paths.parent(subject.path), mentioned_path(span)
            if self._tree.file(paths.join(folder, start)):
                continue
            if any(self._tree.file(paths.join(base, start + rest[0])) for base in (folder, "")):
                old, new = span.text + rest[0], span.text + rest[0].replace(" ", "\\ ")
                reference = _Reference(subject, span, start, [])
                diagnostic = _warning(reference, "does not exist: a space ends an import", f"Write `{new}`.")
                yield Finding(diagnostic, Repair(old, new, reference.column))

    def _missing(self, subject: Subject) -> Iterator[_Reference]:
        """The references to nothing that exists. One that leaves the repository cannot be judged."""
        for reference in self._references(subject):
            candidates = reference.candidates
            if (
                reference.written
                and not any(map(self._may_exist, candidates))
                and not paths.escapes(candidates[0])
            ):
                inside = [path for path in dict.fromkeys(candidates) if not paths.escapes(path)]
                yield reference._replace(candidates=inside)

    def _references(self, subject: Subject) -> Iterator[_Reference]:
        paths_in_code = {}
        if subject.is_instruction:
            paths_in_code = dict(prose.named_paths(subject.body))
        bases = [paths.parent(subject.path), subject.folder, ""]
        for span in subject.body.spans:
            if span.kind == "href":
                parts = links.split_href(span.text.removeprefix("mdc:"))
                if parts and not _PLACEHOLDER.fullmatch(paths.stem(parts[0])):
                    written = parts[0]
                    yield _Reference(
                        subject, span, written, [links.target_of(written, base) or "" for base in bases]
                    )
            elif span.kind == "mention":
                is_packs = subject.document and subject.document.pack  # It imports only the pack's files.
                if not is_packs and not span.in_html and re.search(r"^@\.\.?/|\.md$", span.text):
                    written = mentioned_path(span)
                    yield _Reference(subject, span, written, [paths.join(base, written) for base in bases])
            elif span in paths_in_code and not self._index.ending_in(paths_in_code[span]):
                if _labels_a_link_elsewhere(subject.body, span):
                    continue
                written = paths_in_code[span]
                yield _Reference(
                    subject, span, written, [paths.join(base, written) for base in subject.bases]
                )

    def _may_exist(self, path: str) -> bool:
        tree = self._tree
        if paths.escapes(path):
            return False
        is_elsewhere = any(map(tree.is_repository, paths.chain(path)))
        is_ignored = tree.is_ignored(path) or holds_only_ignored_files(tree, path)
        is_unbuilt = is_output_path(path) and bool(tree.kind(paths.SOURCE)) and not tree.kind(paths.LOCK)
        return tree.resolve(path) is not None or is_elsewhere or is_ignored or is_unbuilt

    def _is_surely_meant(self, reference: _Reference) -> bool:
        """Whether the text claims that the file exists. Most missing paths are examples, or files to make."""
        body, span = reference.subject.body, reference.span
        line = re.sub(r"`[^`]*`", "", body.lines[body.line_of(span.start)])
        if _PLACEHOLDER.search(span.text) or _NOT_A_CLAIM.search(line):
            return False
        context = reference.context
        if context.is_example or context.is_future or context.is_denied:
            return False
        folders = map(paths.parent, reference.candidates)
        has_folder = any(folder and self._tree.kind(folder) == "folder" for folder in folders)
        return has_folder and bool(paths.extension(reference.candidates[0]))


def holds_only_ignored_files(tree: Tree, folder: str) -> bool:
    """Whether git ignores a folder or what is in it, so that a fresh clone lacks it."""
    if not folder:
        return False
    if tree.is_ignored(folder, is_folder=True) or tree.is_ignored(f"{folder}/x"):
        return True
    is_named = any(
        re.search(
            rf"(?m)^/?(\*\*/)?{re.escape(paths.relative(folder, above))}/",
            tree.read_leniently(paths.child(above, ".gitignore")),
        )
        for above in paths.chain(paths.parent(folder))
    )
    return is_named and not tree.kind(folder)


def _labels_a_link_elsewhere(body: Markdown, span: Span) -> bool:
    """Whether a code span stands in the text of a link to a URL, and so names a file of that place."""
    is_in_label = re.search(r"\[[^\[\]]*$", body.text[max(0, span.start - 200) : span.start])
    rest = re.match(
        r"[^\[\]]*\](?:\(<?(?P<target>[^)]*)|\[(?P<label>[^\]]*))", body.text[span.end : span.end + 400]
    )
    if not (is_in_label and rest):
        return False
    definition = body.definitions.get((rest["label"] or "").lower())
    return "://" in (definition.target if definition else rest["target"] or "")


def _tells_of_the_past(reference: _Reference, new_path: str | None) -> bool:
    """Whether the text knows that the path is gone. To follow the rename would then make nonsense of it."""
    body, span = reference.subject.body, reference.span
    rest_of_line = body.text[span.end : span.end + 200].partition("\n")[0]
    names_both = new_path and f"`{new_path}" in rest_of_line
    return bool(names_both) or reference.context.is_past


def _shows_syntax(reference: _Reference) -> bool:
    """Whether a link or an import only shows how to write one."""
    context = reference.context
    if _PLACEHOLDER_IN_LINK.search(reference.written) or _PLACEHOLDER_LABEL.search(context.before):
        return True
    without_label = context.before.rpartition("[")[0] or context.before
    return bool(_ABOUT_LINKS.search(f"{context.lead}\n{without_label}"))


def _warning(reference: _Reference, fate: str, fix: str = "Correct it, or remove it.") -> Diagnostic:
    at = reference.subject.at_offset(reference.span.start)
    return warning(_CODES[reference.span.kind], at, f"`{reference.written}` {fate}", fix)


def _moved(reference: _Reference, old: str, new: str) -> Finding:
    spelling = _new_spelling(reference, old, new)
    diagnostic = _warning(reference, "does not exist", f"Git says that it moved: write `{spelling}`.")
    if reference.is_documents_import:
        at = reference.subject.at_offset(reference.span.start)
        diagnostic = replace(dead_import(reference.written, at), fix=diagnostic.fix)
    span, column = reference.span, reference.column
    if span.kind == "code":
        return Finding(
            diagnostic, Repair(span.text, span.text.replace(reference.written, spelling, 1), column)
        )
    target = re.split("[#?]", span.text)[0]
    new_target = re.sub(r"(?s)(@|mdc:|).*", lambda marks: marks[1] + spelling, target, count=1)
    label = f"[{target}]("
    if reference.subject.body.text.endswith(label, 0, span.start):
        return Finding(
            diagnostic, Repair(label + target, f"[{new_target}]({new_target}", column - len(label))
        )
    return Finding(diagnostic, Repair(target, new_target, column))


def _new_spelling(reference: _Reference, old: str, new: str) -> str:
    """How to write the path of a file that has moved from `old` to `new`, in the way that it was written."""
    written = reference.written
    if reference.span.kind == "code":
        base = old.removesuffix(paths.join(written))
        if not new.startswith(base):
            base = ""
        return paths.relative(new, base.rstrip("/"))
    is_cursors_link = reference.span.text.startswith("mdc:")
    starts_at_root = is_cursors_link or (reference.is_documents_import and old == paths.join(written))
    if written.startswith("/"):
        spelling = f"/{new}"
    elif starts_at_root:
        spelling = new
    else:
        spelling = paths.relative(new, paths.parent(reference.subject.path))
    if written.startswith("./") and not spelling.startswith("../"):
        spelling = f"./{spelling}"
    if written.endswith("/"):
        spelling += "/"
    if reference.span.kind == "href":
        return links.encoded(spelling)
    return spelling.replace(" ", "\\ ")
