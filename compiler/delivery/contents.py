"""Which documents a file on disk carries, and which it points at."""

from collections.abc import Iterable, Iterator
from functools import cache

from instructc.compiler.pipeline import Compiled
from instructc.compiler.workspace.ownership.alignment import align
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.schemas.output import ANY_BANNER, Block, blocks_of, text_of
from instructc.schemas.repo.tree import Tree


class Contents:
    """The blocks of the generated files, as they are on disk."""

    def __init__(self, tree: Tree, compiled: Compiled) -> None:
        self.tree = tree
        self.lock = read_lock(tree)
        self._outputs = compiled.outputs
        self.blocks = cache(self._blocks)

    def _blocks(self, path: str) -> tuple[Block, ...]:
        """The blocks of a file. Empty for one that instructc did not write."""
        real, text = self.tree.file(path) or "", self.tree.read_leniently(path)
        if text_of(self._outputs.get(real)) == text:
            return blocks_of(self._outputs.get(real))
        if real not in self.lock.records or not ANY_BANNER.search(text):
            return ()
        stretches = align(self.lock.records[real][-1], ANY_BANNER.sub("", text, 1))
        # Text that was edited still stands for its documents.
        return tuple(
            Block(mark.role, mark.id, stretch.text, self._leads_to(real, stretch.text))
            for stretch in stretches
            for mark in stretch.marks
            if stretch.text and mark.role != "link" and mark.role != "file" and mark.role != "setting"
        )

    def _leads_to(self, path: str, text: str) -> tuple[str, ...]:
        """The files that an earlier build's text points at, judged by the same lines in a fresh build."""
        leading = (block for block in blocks_of(self._outputs.get(path)) if block.leads_to)
        return tuple(target for block in leading if block.text in text for target in block.leads_to)

    def pointed_at(self, blocks: Iterable[Block]) -> Iterator[str]:
        """The generated files that these blocks tell an agent to read."""
        return (path for block in blocks for path in block.leads_to if self.blocks(path))
