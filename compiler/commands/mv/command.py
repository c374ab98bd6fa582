"""`mv`: a new id and place for a document or a folder of them, and for all that refers to them."""

import re

from instructc.compiler.commands.mv.rewriting import DocumentMove
from instructc.compiler.edit.documents import editable
from instructc.compiler.graph.project import Project
from instructc.compiler.source.ids import is_safe
from instructc.compiler.source.loading import Source
from instructc.compiler.source.skills import is_skill_file
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content

# Ids that the compiler passes over, or keeps for its own files.
_RESERVED_ID = re.compile(r"(?i)(^|/)\.|\.local$|^(generated|templates|outputs\.lock|config\.yaml)/")


def move(project: Project, old_name: str, new_name: str) -> dict[str, Content]:
    """The edits that move a document or a folder, and rewrite what refers to it. Raises InputError."""
    source, tree = project.source, project.source.tree
    place, named = _folder_named(source, old_name), None
    if place is None:
        named = source.ids.require(old_name, Location(paths.SOURCE))
        editable(project, named)
        place = paths.parent(named.path) if is_skill_file(named.path) else named.path
    is_folder, at = tree.kind(place) == "folder", Location(place)
    old_id = named.id if named else paths.relative(place, paths.SOURCE)
    new_id = _new_id(source, place, paths.name(old_id), new_name.removesuffix(".md"))
    new_place = f"{paths.SOURCE}/{new_id}" if is_folder else f"{paths.SOURCE}/{new_id}.md"
    if tree.kind(new_place):
        raise _invalid_id(at, f"`{new_id}` exists already")
    if paths.within(new_place, place):
        raise _invalid_id(at, f"`{old_id}` cannot move into itself")
    skills = {paths.parent(each.path) for each in source.documents if is_skill_file(each.path)}
    if skills.intersection(paths.chain(new_place)):
        raise _invalid_id(at, f"`{new_id}` would be a file of a skill")
    files, new_ids = list(tree.walk(place, everything=True)) if is_folder else [place], {}
    for path in files:
        new_path = new_place + path.removeprefix(place)
        document = source.ids.by_path.get(path)
        if document is None:
            _require_movable(source, path, new_path)
            continue
        editable(project, document)
        if not _is_valid_destination(source, document, new_path):
            raise _invalid_id(at, f"{document.id} would not be read at {new_path}")
        # In a folder, an `id` key that does not follow the path stays.
        follows = paths.within(document.id, old_id)
        new_ids[document] = new_id + document.id.removeprefix(old_id) if follows else document.id
    _require_all_readable(source)
    return DocumentMove(source, place, new_place, files, new_ids).edits()


def _folder_named(source: Source, name: str) -> str | None:
    """The folder of documents that the user means. A document of that name wins, unless it ends in `/`."""
    folder = f"{paths.SOURCE}/{name.removeprefix(f'{paths.SOURCE}/').rstrip('/')}"
    if not any(each.path.startswith(f"{folder}/") for each in source.documents):
        return None
    if not name.endswith("/") and source.ids.find(name, Location(paths.SOURCE)):
        return None
    return folder


def _new_id(source: Source, place: str, old_name: str, new_name: str) -> str:
    """The id that the user means. A folder keeps the old name, and a bare name keeps the old folder."""
    id = new_name.removeprefix(f"{paths.SOURCE}/")
    if id.endswith("/") or source.tree.kind(f"{paths.SOURCE}/{id}") == "folder":
        return paths.child(id.rstrip("/"), old_name)
    if "/" in id:
        return id
    return paths.child(paths.parent(paths.relative(place, paths.SOURCE)), id)


def _is_valid_destination(source: Source, old: Document, path: str) -> bool:
    """Whether a build would read the file at `path`, and as the same kind of document."""
    id = paths.relative(path, paths.SOURCE).removesuffix(".md")
    if not is_safe(id) or _RESERVED_ID.search(id) or source.tree.is_ignored(path) or paths.join(path) != path:
        return False
    return is_skill_file(old.path) == is_skill_file(path)


def _require_movable(source: Source, path: str, new_path: str) -> None:
    """For a file beside the documents."""
    tree = source.tree
    if tree.kind(path) != "file" or ".git" in path.split("/"):
        message = f"{path} is a link, a special file or part of another repository, so `mv` does not move it"
    elif tree.is_ignored(path) and not tree.is_ignored(new_path):
        message = f".gitignore hides {path}, and would not hide {new_path}"
    else:
        return
    raise InputError(error("read-only-document", Location(path), message, "Move it by hand first."))


def _require_all_readable(source: Source) -> None:
    for document in source.documents:
        if not document.is_readable:
            message = "this document cannot be read, so its references cannot be rewritten"
            raise InputError(error("unreadable-file", document.at(), message, "`instructc check` says why."))


def _invalid_id(at: Location, message: str) -> InputError:
    return InputError(error("invalid-id", at, message, "Choose another, such as `rules/api/errors`."))
