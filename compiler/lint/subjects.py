"""What `lint` reads: documents and hand-written instruction files, in one shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled
from instructc.compiler.source.activation import ActivationReader, whole
from instructc.compiler.source.finding import Found, real_file
from instructc.compiler.source.imports import MARKDOWN
from instructc.compiler.source.skills import files_in
from instructc.schemas.diagnostic import Diagnostic, InputError, Location
from instructc.schemas.document import Document
from instructc.schemas.patterns.scope import NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.targets.registry import READ_SKILL_FOLDERS
from instructc.targets.shared.rule_header import read_header


class Repair(NamedTuple):
    """A safe fix: a text on the diagnostic's line, and what replaces it."""

    old: str
    new: str
    column: int = 0
    """The first such text from here on is meant."""


class Finding(NamedTuple):
    """A diagnostic of `lint`, with its repair if it has one."""

    diagnostic: Diagnostic
    repair: Repair | None = None


@dataclass(frozen=True, eq=False)
class Subject:
    """A file that `lint` reads."""

    path: str
    text: str
    """The whole file."""
    scope: Scope = NOWHERE
    patterns: Sequence[str] = ()
    folder: str = ""
    """Where its paths may start, besides the root and its own folder."""
    agents: Sequence[str] = ()
    document: Document | None = None
    is_live: bool = True
    owner: str = ""
    """The agent whose own file it is. Empty for a document, and for AGENTS.md."""

    @cached_property
    def body(self) -> Markdown:
        if self.document is None or self.document.meta.template:
            return Markdown(read_header(self.text).body)
        return self.document.body

    @cached_property
    def _first_line(self) -> int:
        return self.text.count("\n", 0, max(0, self.text.rfind(self.body.text.rstrip()))) + 1

    def at(self, line: int) -> Location:
        """The location of a line of the body, counted from 0."""
        return Location(self.path, self._first_line + line)

    def at_offset(self, offset: int) -> Location:
        return self.at(self.body.line_of(offset))

    def at_text(self, text: str) -> Location:
        return Location(self.path, self.text.count("\n", 0, max(0, self.text.find(text))) + 1)

    @property
    def is_instruction(self) -> bool:
        """Whether it speaks of today. Records tell of the past or future, so may name what is not there."""
        return self.is_live and not (self.document and self.document.is_reason)

    @property
    def bases(self) -> list[str]:
        """The folders from which a path in its text may start."""
        return list(dict.fromkeys([*reversed(paths.chain(self.folder)), paths.parent(self.path)]))


def subjects_of(
    tree: Tree, compiled: Compiled, files: Sequence[Found], faults: list[Diagnostic]
) -> Iterator[Subject]:
    """`files` are the hand-written ones."""
    project = compiled.project
    if project:
        yield from _of_documents(project)
    yield from _of_files(tree, files, faults)
    for path in project.source.imports.files if project else ():
        yield Subject(path, tree.read_leniently(path), is_live=paths.extension(path) in MARKDOWN)
    # Supporting files, and the skills that other tools installed, are checked only for what they may hide.
    ours = {*compiled.outputs, *(project.source.ids.by_path if project else ())}
    for top in (f"{paths.SOURCE}/skills", *READ_SKILL_FOLDERS):
        for path in files_in(tree, top):
            if paths.extension(path) in MARKDOWN and tree.kind(path) == "file" and path not in ours:
                yield Subject(path, tree.read_leniently(path), is_live=False)


def _of_documents(project: Project) -> Iterator[Subject]:
    for document in project.source.documents:
        if not document.is_readable or document.is_in_place:
            continue
        yield Subject(
            path=document.path,
            text=project.source.tree.read_leniently(document.path),
            scope=project.live.get(document.id, document).scope,
            patterns=document.meta.scope or (),
            folder=document.scope.base,
            agents=document.meta.agents or (),
            document=document,
            is_live=document.id in project.live,
        )


def _of_files(tree: Tree, files: Sequence[Found], faults: list[Diagnostic]) -> Iterator[Subject]:
    """The hand-written instruction files, each once however many links lead to it."""
    activations = ActivationReader(tree, [], widens=False)
    visited = set()
    for found in sorted(files, key=lambda found: tree.kind(found.path) == "link"):
        real = real_file(tree, found.path)
        if real is None or real in visited or (real != found.path and tree.is_private(real)):
            continue
        visited.add(real)
        try:
            text = _without_our_block(tree.read_source(real), real)
        except InputError as fault:
            faults.append(fault.diagnostic)
            continue
        activation = activations.of_rule(found, text) if found.kind == "rule" else whole(found.folder)
        patterns = activation.patterns if found.kind == "rule" else ()
        folder = found.folder or activation.scope.base
        yield Subject(real, text, activation.scope, patterns, folder, owner=found.agent)


def _without_our_block(text: str, path: str) -> str:
    """With blank lines in its place: its documents are checked where they are written. Raises InputError."""
    marked = cut_at_markers(text, path)
    if marked.inside is None:
        return text
    return marked.before + "\n" * (marked.inside.count("\n") + 2) + marked.after
