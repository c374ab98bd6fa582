"""What the last build read and printed, so that a build with nothing changed stops before the heavy imports.

A stamp is sealed to this folder and this code. One that is stale, damaged or came with a clone is ignored.
"""

import json
import os
from hashlib import blake2b

from instructc.compiler.workspace.disk.snapshot import Disk, Snapshot
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo import paths

PATH = f"{paths.STATE}/stamp"


def sealed(workspace: Workspace, snapshot: Snapshot, printed: str) -> bytes:
    """The content of a stamp. Raises OSError."""
    body = json.dumps({"snapshot": snapshot, "printed": printed}).encode()
    return _seal(workspace, body) + b"\n" + body


def recall(workspace: Workspace) -> str | None:
    """What a build would print, if nothing that the last one read has changed."""
    disk = Disk(workspace)
    try:
        content, _ = disk.file(PATH)
        seal, _, body = content.partition(b"\n")
        if seal != _seal(workspace, body) or os.path.lexists(workspace.locate(paths.JOURNAL)):
            return None
    except OSError:
        return None
    stamp = json.loads(body)
    if disk.matches(stamp["snapshot"]):
        return str(stamp["printed"])
    return None


def _seal(workspace: Workspace, body: bytes) -> bytes:
    key = repr((workspace.root, os.stat(workspace.locate(paths.STATE)).st_ino, _code_times()))
    return blake2b(key.encode(errors="replace") + body).hexdigest().encode()


def _code_times() -> list[int]:
    """When each folder of instructc itself last changed."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
    times = []
    for folder, subfolders, names in os.walk(package, followlinks=True):
        subfolders[:] = [name for name in subfolders if name != "__pycache__" and not name.startswith(".")]
        times.append(max((os.stat(os.path.join(folder, name)).st_mtime_ns for name in names), default=0))
    return sorted(times)
