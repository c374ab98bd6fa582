"""Refuses an `@path` of a pack by which an agent would load a file outside that pack.

Rendering puts those of prose in backticks. But some agents import from code too, which must keep its bytes.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from instructc.compiler.source.loading import Source
from instructc.schemas.diagnostic import Diagnostic, error
from instructc.schemas.output import Output, blocks_of
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_FIX = "Leave this document out with `exclude`, until the pack starts a code span with the `@`."


def imports_from_outside(source: Source, output: Output) -> Iterator[Diagnostic]:
    blocks = blocks_of(output)
    if not any("@" in block.text for block in blocks):
        return
    # The whole file is read, as a stray backtick of one document changes what is code in the next.
    text = "".join(block.text for block in blocks)
    ends = list(accumulate(len(block.text) for block in blocks))
    for agent in source.agents:
        for mention in agent.reader.mentions(text):
            document = source.ids.exact.get(blocks[bisect_right(ends, mention.start)].id)
            is_loaded_from_a_pack = document and document.pack and not document.is_called_by_name
            if document and is_loaded_from_a_pack and _leads_outside(source.tree, mention.path, output.path):
                written = f"@{mention.path}"
                message = f"{agent.name} would import `{written}`, from outside the pack {document.pack}"
                yield error("outside-pack", document.at_text(written), message, _FIX)


def _leads_outside(tree: Tree, written: str, importer: str) -> bool:
    folder = paths.parent(importer)
    path = paths.join(folder, written)
    if written.startswith("~") or paths.escapes(path):
        return True
    if tree.home:
        return tree.home.find(written, folder) is not None
    # What git ignores exists in some checkouts only, and must give the same result in all.
    return not paths.pack_at(path) and (tree.file(path) is not None or tree.is_ignored(path))
