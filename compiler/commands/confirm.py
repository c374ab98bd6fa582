"""`confirm`."""

from collections.abc import Sequence

from instructc.compiler.edit.config import document_with
from instructc.compiler.edit.documents import editable
from instructc.compiler.graph.project import Project
from instructc.compiler.source.records.substance import fingerprint
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content


def confirm(project: Project, names: Sequence[str]) -> dict[str, Content]:
    """The edits that record which texts these documents were read against. Raises InputError.

    They are hashes of the wording, so no rename, rebase or shallow clone undoes them.
    """
    tree = project.source.tree
    edits: dict[str, Content] = {}
    for document in (project.source.ids.require(name, Location(paths.SOURCE)) for name in names):
        editable(project, document)
        records = [edge.target for edge in project.graph.relations_from(document, "implements")]
        if not records:
            message = f"{document.id} implements nothing, so there is nothing to confirm it against"
            fix = "Name its decision under `implements`."
            raise InputError(error("invalid-relation", document.at(), message, fix))
        hashes = [fingerprint(tree.read_leniently(record.path)) for record in records]
        if set(hashes) != set(document.meta.confirmed):
            edits |= document_with(tree, document.path, {"confirmed": hashes})
    return edits
