"""Runs the command of one of the team's hooks, or of a rule's check."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO, NamedTuple

from instructc.targets.hook_call import RUNNING

_MOST_BYTES = 1024 * 1024
_SHELL = "sh" if sys.platform == "win32" else "/bin/sh"
"""On Windows, that of Git, which starts the hook."""


class Result(NamedTuple):
    status: int
    output: str
    errors: str
    is_cut: bool
    """Whether the middle of either is missing."""


def run(command: str, script: str, input: str, folder: str, seconds: float) -> Result:
    """Raises OSError if the command cannot start, lacks its `script`, or is stopped at its timeout."""
    # An interpreter says that its script is missing with status 2, which would be taken for a refusal.
    if script and not os.path.exists(os.path.join(folder, script)):
        raise FileNotFoundError(f"{script} is missing")
    # Files, not pipes: a process that the command leaves running would hold a pipe open.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(f"{input}\n".encode())
        given.seek(0)
        process = subprocess.Popen(
            [_SHELL, "-c", command],
            cwd=folder,
            env=os.environ | {RUNNING: "1"},
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            _kill_with_children(process)
            raise TimeoutError(f"it was stopped at its timeout of {seconds:g} s") from None
        is_cut = any(file.seek(0, os.SEEK_END) > 2 * _MOST_BYTES for file in (output, errors))
        return Result(status, _text_of(output), _text_of(errors), is_cut)


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _text_of(file: IO[bytes]) -> str:
    """Of a huge output, the start and the end. No reply has room for more."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(_MOST_BYTES)
    file.seek(max(len(start), size - _MOST_BYTES))
    return (start + file.read(_MOST_BYTES)).decode(errors="replace").strip()
