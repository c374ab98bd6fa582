"""`instructc mcp`: the source tree as tools, over standard input and output."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from instructc import __version__
from instructc.compiler.delivery.describing import in_brief, relations_of
from instructc.compiler.delivery.governing import governing
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.documents import draft, draft_status
from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import load_project
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.disk.snapshot import Snapshot
from instructc.compiler.workspace.disk.transaction import transaction
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.diagnostic import Diagnostic, InputError, Location
from instructc.schemas.document import Document
from instructc.schemas.kinds import PRIORITIES
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax.secrets import find_secrets

Words = Annotated[str, Field(pattern=r"\S", max_length=300)]
_MOST_CHARACTERS = 40_000
"""The limit on the bodies in one answer. Past that, a document comes without its text."""


def _text(project: Project, document: Document) -> str:
    """A document's body, followed by the files that it imports."""
    files = project.source.imports.files
    imported = (each.path for each in project.graph.imported_by(document.path) if each.path in files)
    return "\n".join([document.body.text, *(f"{path}:\n\n{files[path].text}" for path in imported)])


def _score(project: Project, document: Document, words: Iterable[str]) -> int:
    meta, text = document.meta, _text(project, document).lower()
    names = f"{document.id} {meta.title} {meta.summary} {text[:60]} {meta.tags}".lower()
    return sum(10 * (word in names) + 10 * (word in text) + min(5, text.count(word)) for word in words)


class _Tools:
    """The server's tools. Their names, parameters and docstrings go to the agent."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = Path(workspace.root)
        self._snapshot: Snapshot = {}
        self._project: Project | None = None
        self.faults: list[Diagnostic] = []

    def current(self) -> Project:
        """The project, read again if a file has changed."""
        tree = Checkout(self._workspace)
        if self._project is None or not tree.disk.matches(self._snapshot):
            faults: list[Diagnostic] = []
            self._project = load_project(tree, faults, self._project.source if self._project else None)
            self.faults, self._snapshot = faults, tree.disk.snapshot()
        return self._project

    def instructions_for_path(self, path: Words) -> dict[str, Any]:
        """The team's rules, decisions and notes that apply to a file, which need not exist yet."""
        file = self._inside(path)
        if (self._root / file).is_dir():
            file = paths.child(file, "*")
        project = self.current()
        found = [each for each in project.instructions if each.scope.matches(file)]
        found.sort(key=lambda each: (-PRIORITIES.index(each.priority), each.scope.is_everywhere))
        documents, room = [], _MOST_CHARACTERS
        for document in (each.document for each in found):
            text = "" if document.is_record else _text(project, document)
            room -= len(text)
            content = {"text": text} if text and room >= 0 else {"summary": document.summary}
            documents.append({"id": document.id, "type": document.type, **content})
        return {"documents": documents}

    def affected(self, paths: list[Words] | None = None, base: Words = "HEAD") -> dict[str, Any]:
        """The rules, specs and decisions that govern these files, or the change since a git revision."""
        self.current()
        return governing(Checkout(self._workspace), base, list(map(self._inside, paths or ())), [])

    def _inside(self, path: str) -> str:
        whole = (self._root / path).resolve()
        if not whole.is_relative_to(self._root):
            raise ToolError(f"{path} is outside the repository")
        return paths.join(whole.relative_to(self._root).as_posix())

    def search(self, query: Words, limit: Annotated[int, Field(ge=1, le=100)] = 10) -> dict[str, Any]:
        """Find live rules, decisions, specs, notes and skills by their words."""
        words, project = set(re.findall(r"\w+", query.lower())), self.current()
        scores = Counter(
            {each.document: _score(project, each.document, words) for each in project.live.values()}
        )
        best = [document for document, score in scores.most_common(limit) if score > 0]
        return {"documents": [in_brief(project, document) for document in best]}

    def get_document(self, id: Words) -> dict[str, Any]:
        """One document's text, status and relations."""
        project = self.current()
        document = project.source.ids.require(id, Location(paths.SOURCE))
        return (
            in_brief(project, document) | relations_of(project, document) | {"text": _text(project, document)}
        )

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
            tree, project = Checkout(self._workspace), self.current()
            files = draft(project, type, title, body.strip() + "\n", scope or ())
            faults: list[Diagnostic] = []
            load_project(Overlay(tree, files), faults, project.source)
            for fault in faults:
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
                    errors = [f"{f.path}:{f.line}: {f.message}" for f in tools.faults if f.is_error]
                except InputError as fault:
                    raise ToolError(f"{fault.diagnostic.message}. {fault.diagnostic.fix}") from None
                except (ScopeError, ValueError, OSError) as fault:
                    raise ToolError(str(fault)) from None
            if errors:
                answer["source_errors"] = errors[:20]
            return answer

        return run

    readers = (tools.instructions_for_path, tools.affected, tools.search, tools.get_document)
    for tool in (*readers, tools.propose_document):
        hints = ToolAnnotations(read_only_hint=tool in readers, destructive_hint=False, open_world_hint=False)
        server.add_tool(guarded(tool), annotations=hints, structured_output=False)
    with suppress(InputError, OSError):  # The first call will report it.
        tools.current()
    server.run()
