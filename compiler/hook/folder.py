"""The hook's private folder. It has no import of ours: the hook's compiled code is kept there."""

import os
import stat
import sys


def state_folder() -> str:
    """Creates the folder, and makes sure that no link or other user stands in its place."""
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    if sys.platform == "win32":  # There, each user has a temporary folder.
        folder = os.path.join(temporary, "instructc")
        os.makedirs(folder, exist_ok=True)
        return folder
    folder = os.path.join(temporary, f"instructc-{os.getuid()}")
    create_folder(folder)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a private folder of this user's")
    return folder


def create_folder(folder: str) -> bool:
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        return False
    return True
