"""Checkouts in which the outputs are current, and yet an agent does not find the hook."""

import os
from collections.abc import Iterator

from instructc.compiler.pipeline import Compiled
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.roots import find_git_top, git_folder
from instructc.schemas.diagnostic import Diagnostic, Location, listing, warning
from instructc.schemas.repo import paths


def absent_hook(tree: Checkout, compiled: Compiled) -> Iterator[Diagnostic]:
    if compiled.project is None or paths.HOOK_START not in compiled.outputs:
        return
    root = str(tree.workspace.root)
    hooked = [(agent.name, agent.hooks) for agent in compiled.project.source.agents if agent.hooks]
    needed = [paths.HOOK_START, *(hooks.files[0] for _, hooks in hooked)]
    absent = [path for path in needed if tree.kind(path) and not os.path.exists(os.path.join(root, path))]
    if absent:
        message = f"this sparse checkout leaves out {listing(absent)}, so the hook does not run here"
        fix = f"Run `git sparse-checkout add {' '.join(map(paths.parent, absent))}`."
        yield warning("not-enforced", Location(absent[0]), message, fix)
    main = _in_main_checkout(root)
    for name, hooks in hooked if main else ():
        path = hooks.files[0]
        if (
            hooks.from_main_checkout
            and path in compiled.outputs
            and not os.path.exists(os.path.join(main, path))
        ):
            message = f"in a linked worktree, {name} reads the {path} of the main checkout, which has none"
            yield warning("not-enforced", Location(path), message, "Bring that file into the main checkout.")


def _in_main_checkout(root: str) -> str:
    """Of a folder in a linked worktree, the same folder in the main checkout; else empty."""
    top = find_git_top(root)
    common, _, _ = (
        git_folder(top).replace(os.sep, "/").rpartition("/.git/worktrees/") if top else ("", "", "")
    )
    return common and os.path.join(common, os.path.relpath(root, top))
