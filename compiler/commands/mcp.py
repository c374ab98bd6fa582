"""`instructc mcp`: the source tree as tools, over standard input and output."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, wraps
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Literal, NamedTuple

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from instructc import __version__
from instructc.compiler.delivery.describing import in_brief, relations_of
from instructc.compiler.delivery.governing import governing
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.documents import draft, draft_status
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.loading import Source
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.snapshot import Snapshot
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location
from instructc.schemas.document import Document
from instructc.schemas.kinds import PRIORITIES
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.schemas.syntax.secrets import find_secrets

Words = Annotated[str, Field(pattern=r"\S", max_length=300)]
_MOST_CHARACTERS = 40_000
"""The limit on the bodies in one answer. Past that, a document comes without its text."""


class _SearchEntry(NamedTuple):
    """A live document as `search` reads it, in lower case."""

    document: Document
    names: str
    """Its id, title, summary, opening words and tags."""
    text: str

    def score(self, words: Iterable[str]) -> int:
        score = 0
        for word in words:
            if word in self.names:
                score += 10
            if word in self.text:
                score += 10 + min(5, self.text.count(word))
        return score


class _LoadedProject:
    """The project as it was last read, with the faults that reading found."""

    def __init__(self, tree: Tree, earlier: Source | None) -> None:
        self.faults: list[Diagnostic] = []
        self.project = load_project(tree, self.faults, earlier)

    def text(self, document: Document) -> str:
        """A document's body, followed by the files that it imports."""
        files = self.project.source.imports.files
        parts = [document.body.text]
        for imported in self.project.graph.imported_by(document.path):
            if imported.path in files:
                parts.append(f"{imported.path}:\n\n{files[imported.path].text}")
        return "\n".join(parts)

    @cached_property
    def search_entries(self) -> list[_SearchEntry]:
        entries = []
        for instruction in self.project.live.values():
            document, meta = instruction.document, instruction.document.meta
            names = f"{document.id} {meta.title} {meta.summary} {document.body.text[:60]} {meta.tags}"
            entries.append(_SearchEntry(document, names.lower(), self.text(document).lower()))
        return entries


class _Tools:
    """The server's tools. Their names, parameters and docstrings go to the agent."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = Path(workspace.root)
        self._snapshot: Snapshot = {}
        self._source: Source | None = None

    def current(self) -> _LoadedProject:
        """The project, read again if a file has changed."""
        tree = Checkout(self._workspace)
        if self._source is None or not tree.disk.matches(self._snapshot):
            self.loaded = _LoadedProject(tree, self._source)
            self._source = self.loaded.project.source
            self._snapshot = tree.disk.snapshot()
        return self.loaded

    def instructions_for_path(self, path: Words) -> dict[str, Any]:
        """The team's rules, decisions and notes that apply to a file, which need not exist yet."""
        file = self._inside(path)
        if (self._root / file).is_dir():
            file = paths.child(file, "*")
        project = self.current().project
        found = [each for each in project.instructions if each.scope.matches(file)]
        found.sort(key=lambda each: (-PRIORITIES.index(each.priority), each.scope.is_everywhere))
        return {"documents": list(self._within_size_limit(each.document for each in found))}

    def affected(self, paths: list[Words] | None = None, base: Words = "HEAD") -> dict[str, Any]:
        """The rules, specs and decisions that govern these files, or the change since a git revision."""
        self.current()
        return governing(Checkout(self._workspace), base, list(map(self._inside, paths or ())), [])

    def _inside(self, path: str) -> str:
        whole = (self._root / path).resolve()
        if not whole.is_relative_to(self._root):
            raise ToolError(f"{path} is outside the repository")
        return paths.join(whole.relative_to(self._root).as_posix())

    def _within_size_limit(self, documents: Iterable[Document]) -> Iterator[dict[str, str]]:
        """Each document with its text or, for a record and past the limit, with its summary."""
        room = _MOST_CHARACTERS
        for document in documents:
            fields = {"id": document.id, "type": document.type}
            if not document.is_record:
                text = self.loaded.text(document)
                room -= len(text)
                if room >= 0:
                    yield {**fields, "text": text}
                    continue
            yield {**fields, "summary": document.summary}

    def search(self, query: Words, limit: Annotated[int, Field(ge=1, le=100)] = 10) -> dict[str, Any]:
        """Find live rules, decisions, specs, notes and skills by their words."""
        words, loaded = set(re.findall(r"\w+", query.lower())), self.current()
        scores = Counter({entry.document: entry.score(words) for entry in loaded.search_entries})
        best = [document for document, score in scores.most_common(limit) if score > 0]
        return {"documents": [in_brief(loaded.project, document) for document in best]}

    def get_document(self, id: Words) -> dict[str, Any]:
        """One document's text, status and relations."""
        project = self.current().project
        document = project.source.ids.require(id, Location(paths.SOURCE))
        return {
            **in_brief(project, document),
            **relations_of(project, document),
            "text": self.loaded.text(document),
        }

    def propose_document(
        self,
        title: Words,
        body: Annotated[str, Field(pattern=r"\S", max_length=100_000)],
        type: Literal["rule", "guide", "decision", "spec", "memory"] = "rule",
        scope: Annotated[list[str] | None, Field(description="Patterns as in .gitignore.")] = None,
    ) -> dict[str, Any]:
        """Write a new draft into the source tree. No agent gets it until a person approves it."""
        if any(find_secrets(f"{title}\n{body}")):
            raise ToolError("the text looks as if it holds a credential")
        if scope:
            parse_scope(scope)
        with transaction(self._workspace):
            tree = Checkout(self._workspace)
            files = draft(self.current().project, type, title, body.strip() + "\n", scope or ())
            for fault in _LoadedProject(Overlay(tree, files), self._source).faults:
                if fault.is_error and fault.path in files:
                    raise InputError(fault)
            ChangeSet(tree, files).commit(tree)
        return {"path": min(files), "status": draft_status(type)}


def serve(workspace: Workspace) -> None:
    """Runs the server until its input ends."""
    server = MCPServer("instructc", version=__version__, log_level="ERROR")
    tools = _Tools(workspace)
    lock = Lock()

    def guarded(tool: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
        @wraps(tool)
        def run(**arguments: Any) -> dict[str, Any]:
            with lock:  # The SDK runs calls in threads.
                try:
                    answer = tool(**arguments)
                    errors = [f"{f.path}:{f.line}: {f.message}" for f in tools.loaded.faults if f.is_error]
                except InputError as fault:
                    raise ToolError(f"{fault.diagnostic.message}. {fault.diagnostic.fix}") from None
                except (ScopeError, ValueError, OSError) as fault:
                    raise ToolError(str(fault)) from None
            if errors:
                answer["source_errors"] = errors[:20]
            return answer

        return run

    for tool in (
        tools.instructions_for_path,
        tools.affected,
        tools.search,
        tools.get_document,
        tools.propose_document,
    ):
        hints = ToolAnnotations(
            read_only_hint=tool != tools.propose_document, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(guarded(tool), annotations=hints, structured_output=False)
    with suppress(InputError, OSError):  # The first call will report it.
        tools.current()
    server.run()
