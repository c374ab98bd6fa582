"""Writes a file that the user named, such as a report. It is no output, and may lie anywhere."""

import os
from contextlib import suppress
from pathlib import Path

from instructc.compiler.workspace.disk.writer import write_failed


def write_elsewhere(path: Path, text: str) -> None:
    """Writes a file that the user named, which is no output. Raises InputError."""
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(staged, "xb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(staged, path)
    except OSError as failure:
        with suppress(OSError):
            os.remove(staged)
        raise write_failed(str(path), failure, "Name another place.") from None
