"""Opens a person's and an organisation's folders on this machine, for the agents' models."""

import os
import re
import sys

from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.roots import find_git_top, git_folder
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo.tree import Tree
from instructc.targets.loading import Session
from instructc.targets.personal import Machine
from instructc.targets.registry import AGENTS


def personal_session(workspace: Workspace) -> Session:
    machine = Machine(sys.platform, os.environ, _open_folder)
    root, main_root = (path.replace(os.sep, "/") for path in (workspace.root, _main_checkout(workspace.root)))
    session = Session(home=_open_folder("~/"), root=root, main_root=main_root)
    for agent in AGENTS.values():
        if agent.personal:
            session = agent.personal.extend(session, DiskTree(workspace), machine)
    return session


def _open_folder(path: str) -> Tree | None:
    if path.isprintable() and (path.startswith("~/") or os.path.isabs(path)):
        return DiskTree(Workspace(os.path.expanduser(path)))
    return None


def _main_checkout(root: str) -> str:
    """The top of the git repository; for a worktree, that of the checkout that it was made from."""
    top = find_git_top(root) or root
    main = re.match(r"(.*)/\.git/worktrees/", git_folder(top).replace(os.sep, "/"))
    if main:
        return os.path.realpath(main[1])
    return top
