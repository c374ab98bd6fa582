"""The error for an edit that cannot go back to the source."""

from dataclasses import replace
from difflib import unified_diff

from instructc.compiler.workspace.ownership.lock import solid_lines
from instructc.schemas.diagnostic import Diagnostic, Location, error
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
