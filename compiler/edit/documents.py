"""New documents, and edits of existing ones, such as the mark that another replaces a record."""

import datetime
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.graph.project import Project
from instructc.compiler.render.links import link
from instructc.compiler.source.records.decisions import written_status
from instructc.schemas.diagnostic import InputError, error
from instructc.schemas.document import Document
from instructc.schemas.kinds import FOLDERS, LIVE, PROMPT_TYPES, DocumentType
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_front_matter

_NUMBER = re.compile(r"(\d{1,6})-(?!\d\d-)")  # A date is no number.
SKELETONS: dict[DocumentType, str] = {
    "rule": "Say what to do, in the imperative.\n",
    "guide": "Say what an agent cannot find out by reading the code.\n",
    "decision": "State the decision in one sentence: agents get that line.\n\n## Why\n\n## Consequences\n",
    "spec": "State the behaviour in one sentence: agents get that line.\n\n## Requirements\n",
    "memory": "State the fact in one sentence, with dates in full.\n\n**Why:**\n\n**How to apply:**\n",
    "skill": "1. Write the first step.\n",
    "subagent": "Say what the subagent does, and what it reports back.\n",
    "command": "Say what to do with $ARGUMENTS.\n",
}


def draft(
    project: Project, kind: DocumentType, title: str, body: str = "", scope: Sequence[str] = (), **keys: Any
) -> dict[str, Content]:
    """A document that reaches no agent until a person makes it live."""
    name, title = prose.slug(title, kind), " ".join(title.split())
    if kind == "decision":
        name = f"{_next_decision_number(project):04}-{name}"
    date = datetime.date.today() if kind in ("decision", "memory") else None
    keys = {"status": draft_status(kind), "date": date, "scope": list(scope), **keys}
    if not body.startswith("# "):
        body = f"# {title}\n\n{body or SKELETONS[kind]}"
    if kind == "skill" or kind in PROMPT_TYPES:
        keys = {"description": title, **keys}
        name = re.sub("[^a-z0-9]+", "-", name).strip("-") or kind
    stem = Names(project.source.tree).free(FOLDERS[kind], name)
    if kind == "skill":
        stem += "/SKILL"
    return {f"{paths.SOURCE}/{stem}.md": editing.new_document(keys, body)}


def draft_status(kind: DocumentType) -> str:
    """The status that a new document of this type starts with."""
    return "proposed" if kind == "decision" else "draft"


def _next_decision_number(project: Project) -> int:
    decisions = (each for each in project.source.documents if each.type == "decision" and not each.pack)
    numbers = (_NUMBER.match(paths.name(each.id)) for each in decisions)
    return max((int(number[1]) for number in numbers if number), default=0) + 1


def editable(project: Project, document: Document) -> str:
    """The text of a document that is in our format. Raises InputError."""
    tree = project.source.tree
    is_read_in_place = document.is_record and not paths.within(document.path, paths.SOURCE)
    if document.pack:
        reason = f"belongs to the pack {document.pack}"
        fix = "Change it in the pack itself, or write a document that `overrides` or `supersedes` it."
    elif document.is_in_place:
        reason = "is a document in place"
        fix = f"`instructc init {document.path}` moves it into the source tree."
    elif tree.kind(document.path) != "file" or is_read_in_place:
        reason = "is a link, or a record that is read in place"
        fix = "Edit it by hand, in its own format."
    else:
        return tree.read_source(document.path)
    message = f"{document.id} {reason}, so instructc does not edit it"
    raise InputError(error("read-only-document", document.at(), message, fix))


def document_with(tree: Tree, path: str, keys: Mapping[str, Any]) -> dict[str, Content]:
    """The edit that sets keys of a document's front matter. Raises InputError."""
    text = editing.edit_front_matter(tree.read_source(path), editing.setting(keys), path)
    return {path: editing.as_saved(tree, path, text)}


def newly_superseded(project: Project, were_live: Container[str]) -> dict[str, Content]:
    """The edits that mark the records which agents had until now, and whose successor has become live."""
    edits: dict[str, Content] = {}
    for id, successor in project.successors.items():
        if id in were_live:
            edits |= marked_superseded(project.source.tree, project.source.ids.exact[id], successor)
    return edits


def marked_superseded(tree: Tree, old: Document, new: Document) -> dict[str, Content]:
    """The edit, if it is a live record with a status of its own, and ours to edit. Raises InputError."""
    is_ours = not (old.pack or old.members) and tree.kind(old.path) == "file"
    if not (old.is_reason and old.status in LIVE and is_ours):
        return {}
    if paths.within(old.path, paths.SOURCE):
        return document_with(tree, old.path, {"status": "superseded"})
    return {old.path: editing.as_saved(tree, old.path, with_status(tree, old, "Superseded by", new))}


def with_status(tree: Tree, record: Document, words: str, other: Document) -> str:
    """A record in another tool's format, with words and a link added to its status. Raises InputError."""
    text = tree.read_source(record.path)
    addition = f"{words} {link(other.title, other.path, paths.parent(record.path))}"
    written, parts = written_status(text), split_front_matter(text)
    is_replaced = words == "Superseded by" and written.isalpha()
    status = addition if is_replaced or not written else f"{written.rstrip('.')}. {addition}"
    if written != written_status(parts.body) or (parts.header and not written):
        return editing.edit_front_matter(text, editing.setting({"status": status}), record.path)
    label = re.search(r"(?i)status", text)
    if written and label:
        return text[: label.end()] + text[label.end() :].replace(written, status, 1)
    body = Markdown(text)
    start = body.offsets[body.headings[0].end_line] if body.starts_with_heading else 0
    return f"{text[:start]}\nStatus: {status}\n\n{text[start:].lstrip()}".lstrip()
