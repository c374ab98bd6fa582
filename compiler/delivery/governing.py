"""What governs a change of a checkout, for `affected` and the MCP server."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from instructc.compiler.delivery.waivers import waivers
from instructc.compiler.graph.impact import affected
from instructc.compiler.hook.changes import Changes
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.git.client import GitError
from instructc.compiler.workspace.git.revision import RevisionTree
from instructc.schemas.diagnostic import Diagnostic
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax.inline import unescaped


def governing(
    tree: Checkout, base: str, given: Sequence[str], faults: list[Diagnostic]
) -> dict[str, list[dict[str, Any]]]:
    """For the `given` paths, or else for what changed since the branch left `base`. Raises InputError."""
    project = load_project(as_if_set_up(tree), faults)
    named = [file for path in given for file in (tree.walk(path) if tree.kind(path) == "folder" else [path])]
    fork = "" if given else tree.git.base_of_change(base)
    changed = named if given else tree.git.changed_since(fork)
    with ExitStack() as processes:
        before = RevisionTree(tree.git, fork, processes) if fork and changed else Overlay()
        found = affected(project, changed, before)
    try:
        waived = [each._asdict() for each in waivers(project, changed, Changes(str(tree.git.root), fork))]
    except OSError as failure:
        raise GitError(" ".join(str(failure).split()), "Mend what git names, and try again.") from None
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
