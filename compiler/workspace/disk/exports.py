"""Writes a file that the user named, such as a report. It is no output, and may lie anywhere."""

from pathlib import Path

from instructc.compiler.workspace.disk.files import replace_whole
from instructc.compiler.workspace.disk.writer import write_failed


def write_elsewhere(path: Path, text: str) -> None:
    """Writes a file that the user named, which is no output. Raises InputError."""
    try:
        replace_whole(str(path), text.encode(errors="replace"))
    except OSError as failure:
        raise write_failed(str(path), failure, "Name another place.") from None
