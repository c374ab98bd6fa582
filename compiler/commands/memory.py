"""`memory`: an agent's own notes: what they hold, what it will never see, and how one becomes the team's."""

import datetime
import re
from collections.abc import Iterator, Sequence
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


class _Index:
    """The file that lists the notes of a folder."""

    def __init__(self, path: str, body: Markdown) -> None:
        self.path = path
        self.body = body
        self.targets: dict[Span, str] = {}
        """Each link to a file, and that file's path."""
        for span in body.spans:
            if span.kind == "href" and "://" not in span.text:
                self.targets[span] = paths.join(paths.parent(path), unquote(span.text).partition("#")[0])

    def at_offset(self, offset: int) -> Location:
        return Location(self.path, self.body.line_of(offset) + 1)

    def lists(self, note: Note) -> bool:
        if note.path in self.targets.values():
            return True
        return bool(re.search(rf"(?<![\w-]){re.escape(note.name)}(\.md|\]\])", self.body.text))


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
            index = _Index(path, Markdown(self._tree.read_leniently(path)))
            yield from self._cut_off(index)
            yield from self._long_lines(index)
            yield from self._dangling_links(index)
            yield from self._unlisted_notes(index, [note for note in self.notes if note.owner == owner])

    def _cut_off(self, index: _Index) -> Iterator[Diagnostic]:
        end = len(self.book.shown_of_index(index.body.text))
        unread = index.body.text[end:]
        if not unread.strip():
            return
        message = (
            f"{self.book.keeper} reads only {self.book.index_lines} lines or "
            f"{self.book.index_characters:,} characters, so it never sees the last "
            f"{count_lines(unread)} lines"
        )
        lost = listing(paths.name(target) for link, target in index.targets.items() if link.end > end)
        if lost:
            message += f": {lost}"
        yield warning("memory-cut-off", index.at_offset(end), message, "Merge or remove notes.")

    def _long_lines(self, index: _Index) -> Iterator[Diagnostic]:
        advised = self.book.advised_line_length
        for number, line in enumerate(index.body.lines, 1):
            length = len(line.rstrip())
            if length > advised:
                message = f"this line has {length} characters, against the advised {advised}"
                fix = "Move the detail into the note."
                yield warning("long-memory-line", Location(index.path, number), message, fix)

    def _dangling_links(self, index: _Index) -> Iterator[Diagnostic]:
        for link, target in index.targets.items():
            if target.endswith(".md") and not self._tree.file(target):
                message = f"the index names {link.text}, which is gone"
                yield warning("dangling-note", index.at_offset(link.start), message, "Remove the line.")

    def _unlisted_notes(self, index: _Index, notes: Sequence[Note]) -> Iterator[Diagnostic]:
        for note in notes:
            if not index.lists(note):
                message = (
                    f"the index does not name {note.name}.md, so {self.book.keeper} is unlikely to read it"
                )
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
            fix = suggest(
                wanted, (note.name for note in self.notes), "`instructc memory list` shows the notes."
            )
            raise InputError(error("unknown-id", at, f"no note is named `{name}`", fix))
        return found[0]

    def promote(self, project: Project, name: str, *, allows_personal: bool) -> dict[str, Content]:
        """The draft that copies a note into the source tree. Raises InputError."""
        note = self._find(name)
        text = self._tree.read_source(note.path)
        for start, _ in find_secrets(text):
            at = Location(note.path, text.count("\n", 0, start) + 1)
            raise InputError(
                error("possible-secret", at, "this looks like a credential", "Take it out of the note.")
            )
        if note.type == "user" and not allows_personal:
            message = f"{note.name} is a note of type `user`: it is about you, not the project"
            raise InputError(
                error("personal-note", Location(note.path), message, "`--personal` promotes it anyway.")
            )
        path = f"{paths.SOURCE}/memory/{safe_name(self._linked_name(note))}.md"
        if project.source.tree.kind(path):
            fix = "Edit it, or `instructc mv` it."
            raise InputError(error("duplicate-id", Location(path), f"{path} exists already", fix))
        return {path: editing.new_document(_front_matter(note), trim(note.header.body))}

    def _linked_name(self, note: Note) -> str:
        """The name by which other notes link to this one."""
        title = note.header.text("name")
        if any(f"[[{title}]]" in other.header.body for other in self.notes):
            return title
        return note.name


def _front_matter(note: Note) -> dict[str, object]:
    """The keys of the draft that a note becomes."""
    keys: dict[str, object] = {"status": "draft"}
    if note.type in ("feedback", "project", "reference"):
        keys["kind"] = note.type
    title = note.header.text("name")
    if title != note.name:
        keys["title"] = title
    return {**keys, "summary": note.description, "date": datetime.date.today()}
