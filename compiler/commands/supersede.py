"""`supersede`."""

from collections.abc import Iterator
from typing import Any

from instructc.compiler.edit.documents import editable
from instructc.compiler.edit.succession import marked_superseded, with_status
from instructc.compiler.graph.found import add_found_edges, resting_on
from instructc.compiler.graph.network import MENTIONS
from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import Diagnostic, Location, info
from instructc.schemas.kinds import LIVE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content
from instructc.schemas.syntax import editing


def supersede(project: Project, old_name: str, new_name: str) -> dict[str, Content]:
    """The edits that record that one document replaces another. Raises InputError."""
    tree = project.source.tree
    old, new = (project.source.ids.require(name, Location(paths.SOURCE)) for name in (old_name, new_name))

    def add_relation(data: Any) -> None:
        key = editing.key_in(data, "supersedes")
        if isinstance(data.get(key), list):
            data[key].append(old.id)
        else:
            editing.setting({"supersedes": [data[key], old.id] if data.get(key) else old.id})(data)

    edits: dict[str, Content] = {}
    if not any(edge.source is new for edge in project.graph.relations_to(old, "supersedes")):
        # Between single files of one entry of `sources`, a status can link to the other.
        is_read_in_place = new.is_reason and not new.members and not paths.within(new.path, paths.SOURCE)
        is_beside = old is not new and paths.parent(old.path) == paths.parent(new.path)
        if is_read_in_place and is_beside and tree.kind(new.path) == "file":
            text = with_status(tree, new, "Supersedes", old)
        else:
            text = editing.edit_front_matter(editable(project, new), add_relation, new.path)
        edits[new.path] = editing.as_saved(tree, new.path, text)
    # Until its successor is live, the old one holds. The build that finds it live marks the old one.
    if new.status in LIVE and old is not new:
        edits |= marked_superseded(tree, old, new)
    return edits


def to_rewrite(project: Project, old_name: str) -> Iterator[Diagnostic]:
    """A remark on each live document that rests on the old one."""
    old = project.source.ids.require(old_name, Location(paths.SOURCE))
    add_found_edges(project)
    for document, kind, target in resting_on(project, old):
        if target == old.id and old.is_reason and document is not project.successors.get(old.id):
            message = f"{document.id} {'cites' if kind == MENTIONS else 'rests on'} {old.id}"
            fix = "Once the successor is live, each must be rewritten to agree with it, or retired."
            line = project.graph.network.edges[document.id, target, kind].get("line", document.at(kind).line)
            yield info("needs-rewrite", Location(document.path, line), message, fix)
