"""What governs a change of a checkout, for `affected` and the MCP server."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from instructc.compiler.delivery.waivers import waivers
from instructc.compiler.graph.impact import affected
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.schemas.syntax.inline import unescaped


def governing(
    tree: Checkout, base: str, given: Sequence[str], faults: list[Diagnostic]
) -> dict[str, list[dict[str, Any]]]:
    """For the `given` paths, or else for what changed since the branch left `base`. Raises InputError."""
    project = load_project(as_if_set_up(tree), faults)
    changed: list[str] = []
    for path in given:
        changed += tree.walk(path) if tree.kind(path) == "folder" else [path]
    before: Tree = Overlay()
    with ExitStack() as processes:
        if not given:
            fork = tree.git.base_of_change(base)
            changed = tree.git.changed_since(fork)
            before = RevisionTree(tree.git, fork, processes) if fork and changed else before
        found = affected(project, changed, before)
        waived = [each._asdict() for each in waivers(project, changed, before)]
    documents = [
        {
            "id": each.document.id,
            "type": each.document.type,
            "title": unescaped(each.document.title),
            "path": each.document.path,
            "because": each.because,
            "files": sorted(each.files),
        }
        for each in found
    ]
    return {"documents": documents, "waivers": waived}
