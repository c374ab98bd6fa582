"""`supersede`."""

from typing import Any

from instructc.compiler.edit.documents import editable
from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import Location
from instructc.schemas.kinds import LIVE, STATUSES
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
        elif data.get(key):
            editing.setting({"supersedes": [data[key], old.id]})(data)
        else:
            editing.setting({"supersedes": old.id})(data)

    texts = {}
    if not any(edge.source is new for edge in project.graph.relations_to(old, "supersedes")):
        texts[new.path] = editing.edit_front_matter(editable(project, new), add_relation, new.path)
    has_status = "superseded" in STATUSES[old.type] and paths.within(old.path, paths.SOURCE) and not old.pack
    # Until its successor is live, the old one holds.
    if has_status and new.status in LIVE and old.status != "superseded" and old is not new:
        retire = editing.setting({"status": "superseded"})
        texts[old.path] = editing.edit_front_matter(editable(project, old), retire, old.path)
    return {path: editing.as_saved(tree, path, text) for path, text in texts.items()}
