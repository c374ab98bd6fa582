"""`memory`: an agent's own notes: what they hold, what it will never see, and how one becomes the team's."""

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from instructc.compiler.edit.names import safe_name
from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, listing, suggest, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.markdown import Markdown, Span
from instructc.schemas.syntax.secrets import find_secrets
from instructc.schemas.syntax.text import count_lines, trim
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS
from instructc.targets.shared.rule_header import RuleHeader, read_header


@dataclass(frozen=True)
class Note:
    """One file of an agent's memory."""

    path: str
    owner: str
    """`auto`, or a subagent's name."""
    header: RuleHeader

    @property
    def name(self) -> str:
        return paths.stem(paths.name(self.path))

    @property
    def type(self) -> str:
        return (self.header.text("type") or self.header.text("metadata.type")).lower()

    @property
    def description(self) -> str:
        return " ".join(self.header.text("description").split())


class Memory:
    """The notes that an agent keeps on a repository."""

    def __init__(self, repository: Tree, session: Session) -> None:
        keeper = next(agent.personal for agent in AGENTS.values() if agent.personal)
        self.book = keeper.notebook(repository, session)
        self._tree = tree = self.book.tree
        self.notes = [
            Note(path, owner, read_header(tree.read_leniently(path)))
            for folder, owner in self.book.owners.items()
            for path in tree.walk(tree.resolve(folder) or folder, everything=True)
            if path.endswith(".md") and paths.name(path) != self.book.index_name
        ]

    def faults(self) -> Iterator[Diagnostic]:
        """What is wrong with the index of each folder of notes."""
        for folder, owner in self.book.owners.items():
            path = f"{self._tree.resolve(folder) or folder}/{self.book.index_name}"
            index = Markdown(self._tree.read_leniently(path))
            targets = {
                span: paths.join(paths.parent(path), unquote(span.text).partition("#")[0])
                for span in index.spans
                if span.kind == "href" and "://" not in span.text
            }
            yield from self._too_long(path, index, targets)
            for link, target in targets.items():
                if target.endswith(".md") and not self._tree.file(target):
                    at = Location(path, index.line_of(link.start) + 1)
                    message = f"the index names {link.text}, which is gone"
                    yield warning("dangling-note", at, message, "Remove the line.")
            for note in self.notes:
                if note.owner == owner and note.path not in targets.values():
                    yield from self._unnamed(note, index)

    def _too_long(self, path: str, index: Markdown, targets: Mapping[Span, str]) -> Iterator[Diagnostic]:
        """For an index that the agent cuts off, and for its long lines. `targets` has each link's file."""
        book, end = self.book, len(self.book.shown_of_index(index.text))
        if index.text[end:].strip():
            message = (
                f"{book.keeper} reads only {book.index_lines} lines or {book.index_characters:,} characters, "
                f"so it never sees the last {count_lines(index.text[end:])} lines"
            )
            if lost := listing(paths.name(target) for link, target in targets.items() if link.end > end):
                message += f": {lost}"
            at = Location(path, index.line_of(end) + 1)
            yield warning("memory-cut-off", at, message, "Merge or remove notes.")
        for number, line in enumerate(index.lines, 1):
            if (length := len(line.rstrip())) > book.advised_line_length:
                message = f"this line has {length} characters, against the advised {book.advised_line_length}"
                fix = "Move the detail into the note."
                yield warning("long-memory-line", Location(path, number), message, fix)

    def _unnamed(self, note: Note, index: Markdown) -> Iterator[Diagnostic]:
        if not re.search(rf"(?<![\w-]){re.escape(note.name)}(\.md|\]\])", index.text):
            message = f"the index does not name {note.name}.md, so {self.book.keeper} is unlikely to read it"
            fix = f"Add a line to {self.book.index_name}, or remove it."
            yield warning("unlisted-note", Location(note.path), message, fix)

    def _find(self, name: str) -> Note:
        wanted = name.removesuffix(".md")
        found = [note for note in self.notes if wanted in (note.name, f"{note.owner}/{note.name}")]
        found = found or [note for note in self.notes if note.header.text("name") == name]
        at = Location(self.book.usual_folder)
        if len(found) > 1:
            message = f"`{name}` could mean {listing(f'{note.owner}/{note.name}' for note in found)}"
            raise InputError(error("ambiguous-id", at, message, "Write one of these."))
        if not found:
            names = (note.name for note in self.notes)
            fix = suggest(wanted, names, "`instructc memory list` shows the notes.")
            raise InputError(error("unknown-id", at, f"no note is named `{name}`", fix))
        return found[0]

    def promote(self, project: Project, name: str, *, allows_personal: bool) -> dict[str, Content]:
        """The draft that copies a note into the source tree. Raises InputError."""
        note = self._find(name)
        text = self._tree.read_source(note.path)
        for start, _ in find_secrets(text):
            at = Location(note.path, text.count("\n", 0, start) + 1)
            fix = "Take it out of the note."
            raise InputError(error("possible-secret", at, "this looks like a credential", fix))
        if note.type == "user" and not allows_personal:
            message = f"{note.name} is a note of type `user`: it is about you, not the project"
            fix = "`--personal` promotes it anyway."
            raise InputError(error("personal-note", Location(note.path), message, fix))
        title = note.header.text("name")
        is_linked_by_title = any(f"[[{title}]]" in other.header.body for other in self.notes)
        path = f"{paths.SOURCE}/memory/{safe_name(title if is_linked_by_title else note.name)}.md"
        if project.source.tree.kind(path):
            fix = "Edit it, or `instructc mv` it."
            raise InputError(error("duplicate-id", Location(path), f"{path} exists already", fix))
        keys = {
            "status": "draft",
            "kind": note.type if note.type in ("feedback", "project", "reference") else "",
            "title": title if title != note.name else "",
            "summary": note.description,
            "date": datetime.date.today(),
        }
        return {path: editing.new_document(keys, trim(note.header.body))}
