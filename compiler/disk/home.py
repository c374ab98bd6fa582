"""Where a user's and an organisation's files are on this machine."""

import re
import sys
from pathlib import Path

from instructc.compiler.disk.tree import DiskTree
from instructc.targets.claude.personal import MANAGED_FOLDERS
from instructc.targets.loading import Session


def personal_session(root: Path) -> Session:
    managed = MANAGED_FOLDERS.get(sys.platform, MANAGED_FOLDERS["linux"])
    return Session(
        home=DiskTree(Path.home()),
        managed=DiskTree(managed),
        root=root.as_posix(),
        main_root=_main_checkout(root).as_posix(),
    )


def _main_checkout(root: Path) -> Path:
    """The top of the git repository; for a worktree, that of the checkout that it was made from."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    link = re.match(r"gitdir: (.*)/\.git/worktrees/", DiskTree(top).read_leniently(".git"))
    return (top / link[1]).resolve() if link else top
