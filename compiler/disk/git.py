"""The few questions that only git can answer."""

import subprocess
from pathlib import Path


def git(root: Path, *arguments: str) -> list[str] | None:
    """The fields of a command that was given `-z`. None if there is no git, or if the command fails."""
    # A repository's config could name a program to run as the file system monitor.
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [field for field in done.stdout.decode(errors="replace").split("\0") if field]
