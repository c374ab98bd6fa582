"""Recovers the blocks that the last build wrote into an output, of which the lock has only hashes."""

from collections.abc import Iterator

from instructc.compiler.adopt.hand_edits.conflicts import conflict
from instructc.compiler.adopt.hand_edits.likeness import resembles
from instructc.compiler.workspace.ownership.alignment import BlockFinder, align
from instructc.compiler.workspace.ownership.lock import Mark, digest, digest_of_each, solid_lines
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.output import Block, blocks_of
from instructc.schemas.repo.tree import Tree


def blocks_as_built(
    tree: Tree, found: Survey, path: str, text: str, faults: list[Diagnostic]
) -> Iterator[Block]:
    """The blocks of an output's record, each found in a fresh build or in the edited `text`.

    One that is in neither changed on both sides, and is reported as a conflict.
    """
    assert found.compiled.project
    project, record = found.compiled.project, found.lock.records[path][-1]
    output = found.compiled.outputs.get(path)
    fresh = blocks_of(output)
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
        document, theirs = project.source.ids.exact.get(mark.id), in_place_of[mark]
        if document and document.id not in project.live and not resembles(document.body.text, theirs):
            continue  # Both sides gave it up.
        if body or theirs:
            why = f"{document.path if document else 'the source'} has changed too since the last build"
            faults.append(conflict(tree, path, why, body.text if body else "", theirs, document))
