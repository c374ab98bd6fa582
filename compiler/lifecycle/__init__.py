"""The commands that keep the record: each works out its edits, and `apply` checks and writes them."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from instructc.compiler.disk import writer
from instructc.compiler.disk.tree import DiskTree
from instructc.compiler.pipeline import compile_source
from instructc.compiler.plan.layout import Layout
from instructc.schemas.diagnostic import demoted
from instructc.schemas.outcome import Outcome, Touched
from instructc.schemas.tree import Content, Overlay


def apply(root: Path, plan: Callable[[Layout], Mapping[str, Content]]) -> Outcome:
    """Refuses edits that would bring a new error. Raises InputError."""
    with writer.exclusive(root):
        tree = DiskTree(root)
        before = compile_source(tree)
        edits = plan(before.readable_layout())
        after = compile_source(Overlay(tree, edits)).errors
        grown = Counter(each.code for each in after) - Counter(each.code for each in before.errors)
        new = [each for each in after if each.code in grown and each not in before.errors]
        # Only a person can say whether what rested on a replaced document still holds.
        if refusals := [each for each in new if each.code != "dead-relation"]:
            return Outcome(refusals)
        changes = [Touched.of(path, tree.kind(path), content) for path, content in edits.items()]
        if edits:
            writer.write(tree, edits)
    return Outcome([demoted(each) for each in new], changes)
