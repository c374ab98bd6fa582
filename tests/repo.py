"""A repository in a temporary folder, driven through the command."""

import json
import os
import posixpath
import subprocess
from pathlib import Path

from click.testing import CliRunner

from instructc.compiler.cli.group import main

PROJECT = Path(__file__).parent.parent
_NOT_LISTED = (".git", ".instructions/.state")


def document(body="Text.", **keys):
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    return f"---\n{header}---\n{body}\n" if keys else f"{body}\n"


def bullets(marker, count, width=0):
    return "\n".join(f"- {marker} {number} {'x' * width}".rstrip() for number in range(count))


def by_name(hooks):
    """A team's hooks as config.yaml lists them."""
    return {f"hook-{number}": hook for number, hook in enumerate(hooks)}


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        if not self.root.is_dir():
            self.root.mkdir(parents=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def add(self, id, body="Text.", /, **keys):
        return self.write({f".instructions/{id}.md": document(body, **keys)})

    def config(self, **keys):
        lines = (f"{key}: {json.dumps(value)}\n" for key, value in {"version": 2, **keys}.items())
        return self.write({".instructions/config.yaml": "".join(lines)})

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(target)
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def replace(self, name, old, new):
        assert old in self.read(name)
        return self.write({name: self.read(name).replace(old, new, 1)})

    def append(self, name, text):
        return self.write({name: self.read(name) + text})

    def remove(self, name):
        (self.root / name).unlink()
        return self

    def has(self, name):
        return os.path.lexists(self.root / name)

    def files(self):
        """Every file's bytes or link target, but for git's and the ignored state."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            start = folder[len(str(self.root)) + 1 :].replace(os.sep, "/")
            folders[:] = [name for name in folders if posixpath.join(start, name) not in _NOT_LISTED]
            for entry in (*folders, *files):
                path, name = os.path.join(folder, entry), posixpath.join(start, entry)
                if os.path.islink(path):
                    found[name] = os.readlink(path)
                elif os.path.isfile(path) and name not in _NOT_LISTED:
                    found[name] = Path(path).read_bytes()
        return dict(sorted(found.items(), key=lambda each: each[0].split("/")))

    def holding(self, text):
        """The files that hold a text, outside the hand-written part of the source tree."""
        return [
            name
            for name, data in self.files().items()
            if isinstance(data, bytes) and text.encode() in data
            if not name.startswith(".instructions/") or name.startswith(".instructions/generated/")
        ]

    def backups(self):
        return [path.read_text("utf-8") for path in (self.root / ".instructions/.state").rglob("*.bak")]

    def invoke(self, *args, **options):
        return CliRunner().invoke(main, ["-C", str(self.root), *args], catch_exceptions=False, **options)

    def run(self, *args, status=0, **options):
        result = self.invoke(*args, **options)
        assert result.exit_code == status, result.output
        return result.output

    def json(self, *args, status=0):
        return json.loads(self.run(*args, "--format", "json", status=status))

    def diagnostics(self, *args, status=0):
        return self.json(*args, status=status)["diagnostics"]

    def codes(self, *args, status=0):
        return [diagnostic["code"] for diagnostic in self.diagnostics(*args, status=status)]

    def build(self):
        """Builds, and asserts that `check` agrees. Returns the build's diagnostics."""
        diagnostics = self.diagnostics("build")
        self.run("check")
        return diagnostics

    def error(self, *args):
        """The one error of a command that must fail and write nothing."""
        before = self.files()
        errors = [d for d in self.diagnostics(*(args or ["build"]), status=1) if d["severity"] == "error"]
        assert self.files() == before
        assert len(errors) == 1, errors
        return errors[0]

    def git(self, *args, check=True):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]
        for_speed = ["-c", "core.fsync=none", "-c", "maintenance.auto=false"]
        command = ["git", *identity, *for_speed, *args]
        return subprocess.run(command, cwd=self.root, check=check, capture_output=True, text=True)

    def commit(self):
        if not self.has(".git"):
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-m", "Change")
        return self
