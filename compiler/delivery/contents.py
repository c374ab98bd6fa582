"""Which documents a file on disk carries, and which it points at."""

from functools import cache

from instructc.compiler.pipeline import Compiled
from instructc.compiler.workspace.ownership.alignment import align
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.schemas.diagnostic import InputError
from instructc.schemas.output import ANY_BANNER, Block, blocks_of, text_of
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.marked_block import Marked, cut_at_markers

POINTING = ("pointer", "record")
"""The roles of the lines that stand for a document."""


class Contents:
    """The blocks of the generated files, as they are on disk."""

    def __init__(self, tree: Tree, compiled: Compiled) -> None:
        self.tree = tree
        self.lock = read_lock(tree)
        self._outputs = compiled.outputs
        self.in_place = compiled.project.source.in_place.paths if compiled.project else {}
        self.blocks = cache(self._blocks)
        self.linked = cache(self._linked)

    def _linked(self, starts: tuple[str, ...]) -> dict[str, tuple[int, str]]:
        """By id, the documents in some generated files, and in those that they tell an agent to read.

        Each has the number of pages of links that the agent must open first, and the file that names it.
        """
        found: dict[str, tuple[int, str]] = {}
        steps, pending = dict.fromkeys(starts, 0), list(starts)
        for path in pending:
            for block in self.blocks(path):
                found.setdefault(block.id, (steps[path] + (block.role in POINTING), path))
                for target in block.leads_to:
                    if target not in steps:
                        steps[target] = steps[path] + 1
                        pending.append(target)
        return found

    def _blocks(self, path: str) -> tuple[Block, ...]:
        """The blocks of a file. Empty for one that instructc did not write."""
        real, text = self.tree.file(path) or "", self.tree.read_leniently(path)
        is_fresh, fresh = text_of(self._outputs.get(real)) == text, blocks_of(self._outputs.get(real))
        if real not in self.in_place:
            if is_fresh:
                return fresh
            return self._as_recorded(real, ANY_BANNER.sub("", text, 1)) if ANY_BANNER.search(text) else ()
        try:
            marked = cut_at_markers(text, real)
        except InputError:
            marked = Marked(text)
        ours = fresh if is_fresh else self._as_recorded(real, marked.inside)
        # The person's text is one block, whose id is the path.
        return Block("body", real, marked.before + marked.after), *ours

    def _as_recorded(self, real: str, text: str | None) -> tuple[Block, ...]:
        stretches = align(self.lock.records[real][-1], text) if text and real in self.lock.records else ()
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
