"""The relations that documents declare in their front matter."""

from collections.abc import Iterator
from typing import NamedTuple

from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest
from instructc.schemas.document import Document
from instructc.schemas.kinds import RELATIONS, Relation

SERVER = "server:"
"""Begins the id of an MCP server."""
_NEVER_TO_ITSELF = ("implements", "conflicts", "related")
"""For the others, that is a cycle."""


class Edge(NamedTuple):
    source: Document
    relation: Relation
    target: Document
    at: Location


def declared_edges(source: Source, faults: list[Diagnostic]) -> Iterator[Edge]:
    for document in source.documents:
        for relation in RELATIONS:
            for reference in getattr(document.meta, relation):
                try:
                    if not _server_named(source, document, relation, reference):
                        yield _edge(source, document, relation, reference)
                except InputError as fault:
                    faults.append(fault.diagnostic)


def required_servers(source: Source, document: Document) -> list[str]:
    """The names of the MCP servers that a document requires."""
    references = (each for each in document.meta.requires if each not in source.ids.exact)
    names = (reference.removeprefix(SERVER) for reference in references)
    return [name for name in dict.fromkeys(names) if name in source.config.servers]


def _server_named(source: Source, document: Document, relation: Relation, reference: str) -> bool:
    """Whether a reference names a server. Raises InputError if it is wrong, or could name a document too."""
    servers, at = source.config.servers, document.at(relation)
    if not reference.startswith(SERVER):
        if relation != "requires" or reference not in servers or reference in source.ids.exact:
            return False
        other = source.ids.find(reference, at)
        if other:
            message = f"`{reference}` could mean {other.id} or {SERVER}{reference}"
            raise InputError(error("ambiguous-id", at, message, "Write the full id."))
        return True
    name = reference.removeprefix(SERVER)
    if name not in servers:
        fix = suggest(name, servers, otherwise="Add it to `servers` there, or remove it here.")
        raise InputError(error("unknown-id", at, f"config.yaml has no server `{name}`", fix))
    if relation != "requires":
        message = f"`{relation}` names a server, which can only be required"
        raise InputError(error("invalid-relation", at, message, "Use `requires`."))
    return True


def _edge(source: Source, document: Document, relation: Relation, reference: str) -> Edge:
    at = document.at(relation)
    target = source.ids.require(reference, at)
    if target is document and relation in _NEVER_TO_ITSELF:
        message = f"`{relation}` of {document.id} names the document itself"
        raise InputError(error("invalid-relation", at, message, "Name another, or remove it."))
    if (
        relation in ("supersedes", "overrides", "part_of")
        and target.is_sealed
        and target.pack != document.pack
    ):
        verb = "is part of" if relation == "part_of" else relation
        message = f"{document.id} {verb} {target.id}, which is {target.seal_in_words}"
        fix = "Remove the relation, or ask the pack's owners for a change."
        raise InputError(error("sealed", at, message, fix, target.at("sealed")))
    if relation == "part_of":
        _check_subsection(document, target, at)
    return Edge(document, relation, target, at)


def _check_subsection(part: Document, section: Document, at: Location) -> None:
    """Raises InputError."""
    if len(set(part.meta.part_of)) > 1:
        message = f"`part_of` of {part.id} names several documents, but it can stand under only one"
        raise InputError(error("invalid-relation", at, message, "Keep one of them."))
    for document in (part, section):
        if document.type not in ("guide", "rule"):
            message = f"`part_of` joins guides and rules, but {document.id} is a {document.type}"
            raise InputError(error("invalid-relation", at, message, "Use `related` or `requires`."))
