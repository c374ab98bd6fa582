"""Says what becomes of a document whose text a person took out of an output."""

from collections.abc import Sequence
from typing import NamedTuple

from instructc.compiler.adopt.hand_edits.likeness import resembles
from instructc.schemas.diagnostic import Diagnostic, Location, error, info, warning
from instructc.schemas.document import Document
from instructc.schemas.repo.tree import Tree


class Addition(NamedTuple):
    """Text that is new in an output."""

    path: str
    text: str
    is_section: bool


def safeguards(document: Document) -> str:
    """The keys that make its loss matter most, for a message. Empty if it has none."""
    keys = []
    if document.meta.enforce:
        keys.append("`enforce`")
    if document.meta.priority == "must":
        keys.append("`priority: must`")
    return " and ".join(keys)


def judge_deletion(tree: Tree, document: Document, path: str, additions: Sequence[Addition]) -> Diagnostic:
    """An error if the text may only have moved. Else the word that the document is now deprecated."""
    at_stake = safeguards(document)
    for addition in additions:
        if (at_stake and addition.is_section) or resembles(document.body.text, addition.text):
            return _cannot_tell(tree, document, path, addition)
    message = f"the text of {document.id} is gone from {path}, so its file stays with `status: deprecated`"
    fix = "To undo, remove that key and run `instructc build`."
    if at_stake:
        message += f"; its {at_stake} no longer applies"
        return warning("kept-in-place", document.at(), message, fix)
    return info("kept-in-place", document.at(), message, fix)


def _cannot_tell(tree: Tree, document: Document, path: str, addition: Addition) -> Diagnostic:
    first_line = addition.text.strip().partition("\n")[0][:60]
    name = document.id
    if safeguards(document):
        name += f", which has {safeguards(document)},"
    message = (
        f"the text of {name} is gone from {path}, and `{first_line}` is new in {addition.path}: "
        "absorb cannot tell whether that is the same document"
    )
    fix = (
        f"If it is, make the change in {document.path} and run `instructc build --force`. "
        "If not, set `status: deprecated` there and absorb again."
    )
    saved = tree.read_leniently(addition.path)
    at = Location(addition.path, saved.count("\n", 0, max(0, saved.find(first_line))) + 1)
    return error("absorb-conflict", at, message, fix, document.at())
