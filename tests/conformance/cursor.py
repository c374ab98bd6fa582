"""Cursor's SDK at work. Its model and its matching of globs are on a server, for which a script stands in."""

import json
import os
import shutil
import subprocess
import tempfile
from itertools import accumulate
from pathlib import Path

from tests.repo import Repo


class CursorWorker:
    """Has the methods of `Worker`. Its first turn is empty: what it uploads is in `uploaded`."""

    name = "cursor"

    def __init__(self, repo):
        self.repo = repo
        self.uploaded = {}

    def run(self, *calls, cwd="", shell="/bin/bash"):
        sdk = Path(os.environ["CLIENT_BIN"]).parent / "@cursor/sdk/dist/cjs"
        requests = [{"requestContextArgs": {}}, *calls]
        job = {"sdk": str(sdk), "folder": str(self.repo.root / cwd), "requests": requests}
        with tempfile.TemporaryDirectory(dir=self.repo.root.parent, ignore_cleanup_errors=True) as home:
            Repo(home).write({".profile": f"PATH={os.defpath}\n"})  # It runs a hook in a login shell.
            done = subprocess.run(
                [shutil.which("node"), "--no-warnings", Path(__file__).with_name("cursor_backend.cjs")],
                cwd=job["folder"],
                env={"HOME": home, "TMPDIR": home, "SHELL": shell, "PATH": os.defpath},
                input=json.dumps(job),
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert done.returncode == 0, done.stderr
        context, *results = json.loads(done.stdout.rpartition("\n")[2])
        assert len(results) == len(calls)
        self.uploaded = context[0]["requestContextResult"]["success"]["requestContext"]
        return list(accumulate(("\n".join(dict.fromkeys(_texts(each))) for each in results), initial=""))

    def read(self, path):
        return {"readArgs": {"path": str(self.repo.root / path), "toolCallId": "read"}}

    def search(self, path):
        return {"grepArgs": {"pattern": ".", "path": str(self.repo.root / path), "outputMode": "content"}}

    def create(self, path, text="new"):
        return {
            "writeArgs": {"path": str(self.repo.root / path), "fileText": f"{text}\n", "toolCallId": "write"}
        }

    def edit(self, path, text="new"):
        """Its server makes the edit, and has the client write the whole file."""
        return self.create(path, self.repo.read(path).replace("old", text).rstrip("\n"))

    def shell(self, command):
        program = {"name": command.split()[0], "fullText": command}
        arguments = {
            "command": command,
            "workingDirectory": str(self.repo.root),
            "parsingResult": {"executableCommands": [program]},
            "conversationId": "conversation",
            "toolCallId": "shell",
            "skipApproval": True,
            "timeout": 30_000,
        }
        return {"shellStreamArgs": arguments}


def _texts(value):
    """All the texts in a reply, but for the command that it repeats."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "command"]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [f"{value}\n"] if isinstance(value, str) else []
