"""A document as plain data, for `list`, `show` and the MCP server."""

from typing import Any

from instructc.compiler.graph.conflicts import project_files
from instructc.compiler.graph.network import POINTER_IN, TEXT_IN
from instructc.compiler.graph.project import Project
from instructc.compiler.pipeline import Compiled
from instructc.schemas.document import Document
from instructc.schemas.syntax.inline import unescaped

_FORMS = {TEXT_IN: "text", POINTER_IN: "pointer"}


def in_brief(project: Project, document: Document) -> dict[str, Any]:
    """The fields that describe a document by itself."""
    return {
        "id": document.id,
        "path": document.path,
        "type": document.type,
        "status": project.status_of(document),
        "title": unescaped(document.title),
        "summary": unescaped(document.summary),
        "scope": list(document.meta.scope or ()),
        "when": document.meta.when,
        "priority": document.meta.priority,
        "agents": list(document.meta.agents or ()),
        "tags": list(document.meta.tags),
    }


def relations_of(project: Project, document: Document) -> dict[str, list[dict[str, str]]]:
    outgoing, incoming = project.graph.relations_from(document), project.graph.relations_to(document)
    return {
        "relations": [{"relation": edge.relation, "id": edge.target.id} for edge in outgoing],
        "related_from": [{"relation": edge.relation, "id": edge.source.id} for edge in incoming],
    }


def in_full(compiled: Compiled, document: Document, most_files: int) -> dict[str, Any]:
    """The brief, with the document's relations, the files that it governs and the outputs that carry it."""
    project = compiled.readable_project()
    files = []
    if document.id in project.live:
        files = sorted(set(project_files(project.source.tree).matching(project.live[document.id].scope)))
    outputs = compiled.graph.outputs_of(document)
    return {
        **in_brief(project, document),
        **relations_of(project, document),
        "file_count": len(files),
        "files": files[:most_files],
        "outputs": [{"path": path, "as": _FORMS[kind]} for path, kind in outputs.items()],
        "touches": compiled.graph.touched_by(document),
    }
