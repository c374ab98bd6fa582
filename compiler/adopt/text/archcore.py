"""Turns an Archcore tree into documents with their relations."""

import json
import re
from operator import itemgetter
from typing import Any

from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.adopt.text.reading import unread_header
from instructc.compiler.edit.names import Names
from instructc.compiler.render.links import rebase_all
from instructc.compiler.source.records.decisions import status_for
from instructc.compiler.source.records.statuses import read_status
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.kinds import DocumentType
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import Edit, apply_edits, trim
from instructc.targets.shared.rule_header import read_header

_ARCHCORE = ".archcore"
_ARCHCORE_TYPES: dict[str, DocumentType] = {
    **dict.fromkeys(("adr", "rfc"), "decision"),
    **dict.fromkeys(("guide", "doc", "task-type", "cpat"), "guide"),
    "rule": "rule",
}
_RELATIONS = {"depends_on": "requires", "implements": "implements", "supersedes": "supersedes"}
_FILE_NAME = re.compile(r"(?P<name>[^.]+)\.(?P<type>[a-z-]+)\.md")
_Relation = tuple[str, str, str]
"""A source, a kind and a target."""


def archcore_drafts(tree: Tree, names: Names, faults: list[Diagnostic]) -> list[Draft]:
    drafts = {}
    for path in tree.walk(_ARCHCORE):
        inner = paths.relative(path, _ARCHCORE)
        parts = _FILE_NAME.fullmatch(inner)
        if parts is None or tree.kind(path) != "file":
            continue
        try:
            drafts[inner] = _draft(tree.read_source(path), path, parts["name"], parts["type"], names, faults)
        except InputError as fault:
            faults.append(fault.diagnostic)
    _relate(drafts, _relations(tree, faults), faults)
    return list(drafts.values())


def _draft(text: str, path: str, name: str, their_type: str, names: Names, faults: list[Diagnostic]) -> Draft:
    header, kind = read_header(text), _ARCHCORE_TYPES.get(their_type, "spec")
    faults += unread_header(path, header)
    keys = {
        "title": header.text("title"),
        "status": _status(header.text("status"), path, kind, faults),
        "when": f"working on: {header.text('title') or name}" if kind == "guide" else "",
        "tags": header.keys.get("tags", []),
    }
    # There, `@path` cites code; it imports nothing.
    cited = (span for span in Markdown(header.body).spans if span.kind == "mention")
    body = apply_edits(header.body, (Edit(span.start, span.end, code_span(span.text)) for span in cited))
    return Draft(names.free(f"{kind}s", name), keys, trim(rebase_all(body, paths.parent(path), "")), path)


def _status(written: str, path: str, kind: DocumentType, faults: list[Diagnostic]) -> str:
    """Empty for a document that holds."""
    status = read_status(written or "accepted").status
    if status is None:
        message = f"the status `{written[:80]}` is unclear, so agents still get this document"
        faults.append(warning("unknown-status", Location(path), message, "Set `status` in the new document."))
    if status is None or status == "accepted":
        return ""
    return status_for(kind, status)


def _relations(tree: Tree, faults: list[Diagnostic]) -> list[_Relation]:
    path = f"{_ARCHCORE}/.sync-state.json"
    try:
        state: Any = json.loads(tree.read_leniently(path) or "{}")
        fields = map(itemgetter("source", "type", "target"), state.get("relations") or ())
        return [(str(source), str(kind).strip().lower(), str(target)) for source, kind, target in fields]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        message = "the relations cannot be read, so the documents come without them"
        faults.append(warning("skipped-file", Location(path), message, "Add them to the front matter."))
        return []


def _relate(drafts: dict[str, Draft], relations: list[_Relation], faults: list[Diagnostic]) -> None:
    """Writes each relation into its source's keys. One that would fail the build becomes `related`."""
    import networkx  # Deferred: slow to import.

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(drafts)
    known = [each for each in relations if each[0] != each[2] and each[0] in drafts and each[2] in drafts]
    replaced = {target for _, kind, target in known if kind == "supersedes"}
    for source, kind, target in known:
        key = _RELATIONS.get(kind, "related")
        is_dead = target in replaced or bool(drafts[target].keys["status"])
        closes_cycle = key in ("requires", "supersedes") and networkx.has_path(graph, target, source)
        is_reason = drafts[target].id.startswith(("decisions/", "specs/"))
        is_unfit = (key in ("implements", "requires") and is_dead) or (key == "implements" and not is_reason)
        if kind == "contradicts" or closes_cycle or is_unfit:
            message = f"`{kind}` from here to {target} would fail the build, so it becomes `related`"
            at = Location(drafts[source].origin)
            faults.append(warning("invalid-relation", at, message, "Review the two."))
            key = "related"
        elif key in ("requires", "supersedes"):
            graph.add_edge(source, target)
        drafts[source].keys.setdefault(key, []).append(drafts[target].id)
