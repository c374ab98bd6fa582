"""Writes into a record's file that another replaces it."""

import re
from collections.abc import Container

from instructc.compiler.edit.config import document_with
from instructc.compiler.graph.project import Project
from instructc.compiler.render.links import link
from instructc.compiler.source.records.decisions import written_status
from instructc.compiler.source.records.statuses import read_status
from instructc.schemas.document import Document
from instructc.schemas.kinds import LIVE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_front_matter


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
    is_in_header = written != written_status(parts.body) or (parts.header and not written)
    one_word = re.fullmatch(r"(?s)(\w+) *[\n|\u00b7](.*)", written)
    if one_word and not is_in_header and read_status(one_word[2]).status is None:
        written = one_word[1]  # What follows is prose, or another field.
    is_replaced = words == "Superseded by" and written.isalpha()
    status = addition if is_replaced or not written else f"{written.rstrip('.')}. {addition}"
    if is_in_header:
        return editing.edit_front_matter(text, editing.setting({"status": status}), record.path)
    label = re.search(r"(?i)status", text)
    if written and label:
        return text[: label.end()] + text[label.end() :].replace(written, status, 1)
    body = Markdown(text)
    start = body.offsets[body.headings[0].end_line] if body.starts_with_heading else 0
    return f"{text[:start]}\nStatus: {status}\n\n{text[start:].lstrip()}".lstrip()
