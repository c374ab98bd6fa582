"""New documents, and which existing ones may be edited."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

from instructc.compiler.edit import prose
from instructc.compiler.edit.names import Names
from instructc.compiler.graph.project import Project
from instructc.schemas.diagnostic import InputError, error
from instructc.schemas.document import Document
from instructc.schemas.kinds import FOLDERS, PROMPT_TYPES, DocumentType
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content
from instructc.schemas.syntax import editing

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
