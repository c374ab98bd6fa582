"""Opens a person's and an organisation's folders on this machine, for the agents' models."""

import os
import sys

from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.roots import find_git_top, main_checkout
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo.tree import Tree
from instructc.targets.loading import Session
from instructc.targets.personal import Machine
from instructc.targets.registry import AGENTS


def personal_session(workspace: Workspace) -> Session:
    machine = Machine(sys.platform, os.environ, _open_folder)
    top = find_git_top(workspace.root) or workspace.root
    main = os.path.realpath(main_checkout(top) or top)
    root, main_root = (path.replace(os.sep, "/") for path in (workspace.root, main))
    session = Session(home=_open_folder("~/"), root=root, main_root=main_root)
    for agent in AGENTS.values():
        if agent.personal:
            session = agent.personal.extend(session, DiskTree(workspace), machine)
    return session


def _open_folder(path: str) -> Tree | None:
    if path.isprintable() and (path.startswith("~/") or os.path.isabs(path)):
        return DiskTree(Workspace(os.path.expanduser(path)))
    return None
