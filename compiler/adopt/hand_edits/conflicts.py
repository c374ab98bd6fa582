"""Sets an edited output against the last build, and reports the edits that cannot go back to the source."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import unified_diff

from instructc.compiler.adopt.hand_edits.passages import resembles
from instructc.compiler.workspace.ownership.alignment import BlockFinder, align
from instructc.compiler.workspace.ownership.lock import Mark, digest, digest_of_each, solid_lines
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic, Location, error, info, warning
from instructc.schemas.document import Document
from instructc.schemas.output import Block, blocks_of
from instructc.schemas.repo.tree import Tree

_BY_HAND = "Make the change in the source by hand. Then `instructc build --force` saves a copy of the output."


def blocks_as_built(found: Survey, path: str, text: str, faults: list[Diagnostic]) -> Iterator[Block]:
    """The blocks of an output's record, each found in a fresh build or in the edited `text`.

    One that is in neither changed on both sides, and is reported as a conflict.
    """
    assert found.compiled.project
    project, record = found.compiled.project, found.lock.records[path][-1]
    source, fresh = project.source, blocks_of(found.compiled.outputs.get(path))
    known = {
        hash_of(solid_lines(block.text)): block.text
        for block in fresh
        for hash_of in (digest, digest_of_each)
    }
    bodies = {block.id: block for block in fresh if block.role == "body"}
    finder = BlockFinder(text)
    in_place_of: dict[Mark, str] = {}
    if any(mark.hash not in known for mark in record):
        for stretch in align(record, text):
            in_place_of |= dict.fromkeys(stretch.marks, stretch.text)
    for mark in record:
        if mark.role == "link" or mark.role == "file" or mark.role == "setting":
            continue
        if mark.hash in known:
            yield Block(mark.role, mark.id, known[mark.hash])
            continue
        at = finder.place_of(mark)
        if at is not None:
            yield Block(mark.role, mark.id, finder.between(at, at + mark.lines))
            continue
        body = bodies.get(mark.id) if mark.role == "body" else None
        if body and body.text in text:
            yield body  # Both sides made the same change.
            continue
        document, theirs = source.ids.exact.get(mark.id), in_place_of[mark]
        if document and document.id not in project.live and not resembles(document.body.text, theirs):
            continue  # Both sides gave it up.
        if body or theirs:
            why = f"{document.path if document else 'the source'} has changed too since the last build"
            faults.append(conflict(source.tree, path, why, body.text if body else "", theirs, document))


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
