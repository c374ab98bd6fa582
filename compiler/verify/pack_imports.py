"""Refuses an `@path` of a pack by which an agent would load a file outside that pack.

Rendering puts those of prose in backticks. But some agents import from code too, which must keep its bytes.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.document import Document
from instructc.schemas.output import Output, blocks_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree


def imports_from_outside(source: Source, output: Output) -> Iterator[Diagnostic]:
    blocks = blocks_of(output)
    suspects = {
        number: source.ids.exact[block.id]
        for number, block in enumerate(blocks)
        if "@" in block.text and block.id and _is_loaded_text_of_a_pack(source.ids.exact[block.id])
    }
    if not suspects:
        return
    # The whole file is read, as a stray backtick of one document changes what is code in the next.
    text = "".join(block.text for block in blocks)
    ends = list(accumulate(len(block.text) for block in blocks))
    for agent in source.agents:
        for mention in agent.reader.mentions(text):
            document = suspects.get(bisect_right(ends, mention.start))
            if document and _leads_outside(source.tree, mention.path, paths.parent(output.path)):
                at = document.at_text(f"@{mention.path}")
                message = (
                    f"{agent.name} would import `@{mention.path}`, from outside the pack {document.pack}"
                )
                fix = (
                    "Leave this document out with `exclude`, until the pack starts a code span with the `@`."
                )
                yield error("outside-pack", at, message, fix)


def _is_loaded_text_of_a_pack(document: Document) -> bool:
    return bool(document.pack) and not document.is_called_by_name


def _leads_outside(tree: Tree, written: str, folder: str) -> bool:
    if written.startswith(("/", "~")):
        return True
    path = paths.join(folder, written)
    if paths.escapes(path):
        return True
    if tree.home:
        return tree.home.find(written, folder) is not None
    # What git ignores exists in some checkouts only, and must give the same result in all.
    return not paths.pack_at(path) and (tree.file(path) is not None or tree.is_ignored(path))
