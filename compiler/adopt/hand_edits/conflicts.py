"""The errors for edits that cannot go back to the source, and the remark on a document that was deleted."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import unified_diff

from instructc.compiler.adopt.hand_edits.likeness import resembles
from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.diagnostic import Diagnostic, Location, error, info, warning
from instructc.schemas.document import Document
from instructc.schemas.repo.tree import Tree

_BY_HAND = "Make the change in the source by hand. Then `instructc build --force` saves a copy of the output."


def conflict(
    tree: Tree, path: str, why: str, ours: str, theirs: str, document: Document | None
) -> Diagnostic:
    """It shows both sides, and points at the first edited line of the output at `path`."""
    diff = unified_diff(ours.splitlines(), theirs.splitlines(), "source", path, lineterm="")
    saved = tree.read_leniently(path)
    first = next((line for line in solid_lines(theirs) if line not in ours), "")
    at = Location(path, saved.count("\n", 0, max(0, saved.find(first))) + 1)
    message = f"the edit of {path} (+) cannot replace the source's text (-): {why}"
    fault = error("absorb-conflict", at, message, _BY_HAND, *([document.at()] if document else []))
    return replace(fault, diff="".join(f"{line}\n" for line in diff))


def safeguards(document: Document) -> str:
    """The keys that make its loss matter most, for a message. Empty if it has none."""
    keys = {"`enforce`": document.meta.enforce, "`priority: must`": document.meta.priority == "must"}
    return " and ".join(key for key, is_set in keys.items() if is_set)


def judge_deletion(tree: Tree, document: Document, path: str, additions: Mapping[str, str]) -> Diagnostic:
    """An error if the text may only have moved. `additions` has each new text, with its file."""
    at_stake = safeguards(document)
    for text, other in additions.items():
        if (at_stake and text.startswith("#")) or resembles(document.body.text, text):
            why = f"{document.id} is gone from {path}, and absorb cannot tell whether this is its rewrite"
            fault = conflict(tree, other, why, document.body.text, text, document)
            return replace(fault, fix=f"{fault.fix} If it is not, set `status: deprecated` and absorb again.")
    message = f"the text of {document.id} is gone from {path}, so its file stays with `status: deprecated`"
    fix = "To undo, remove that key and run `instructc build`."
    if at_stake:
        return warning("kept-in-place", document.at(), f"{message}; its {at_stake} no longer applies", fix)
    return info("kept-in-place", document.at(), message, fix)
