"""Fetches from another repository with the user's own git, within limits on size and time."""

import os
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from instructc.compiler.workspace.git.client import (
    GIT_COMMAND,
    Entry,
    Git,
    GitError,
    cause_of_failure,
    git_environment,
)

_FOR_FETCHING = (
    "protocol.ext.allow=never",
    f"core.hooksPath={os.devnull}",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",
)
_PLACES_IN_A_REPOSITORY = ("GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE")
_FOR_ACCESS = (
    "url.",
    "credential.",
    "http.",
    "ssh.",
    "protocol.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
)
_CHECK_ACCESS = (
    "Check that `git ls-remote` can read that source. A private one needs an SSH key or a credential helper."
)
MAX_DOWNLOAD, MAX_LISTING, MAX_SECONDS = 200 * 2**20, 32 * 2**20, 300


class _LimitError(GitError):
    """Git was stopped, so another way to ask would fare no better."""


class Remote(Git):
    """Another repository, fetched into the empty folder `root` and never checked out."""

    def __init__(self, root: Path, url: str, here: Git) -> None:
        """`here` is the repository that takes the pack. Its own settings for reaching others count."""
        super().__init__(root)
        self._url = url
        self._settings = []
        if here.is_available:
            everywhere = self.settings()
            self._settings = [
                each for each in here.settings() if each[0].startswith(_FOR_ACCESS) and each not in everywhere
            ]

    def refs(self) -> dict[str, str]:
        """The commit of HEAD, and of each branch and tag, by its full name."""
        found = {}
        for line in self._bounded(
            "ls-remote", "--", self._url, "HEAD", "refs/heads/*", "refs/tags/*"
        ).splitlines():
            object_id, _, name = line.partition("\t")
            if name.isprintable() and (name == "HEAD" or name.startswith(("refs/heads/", "refs/tags/"))):
                found[name.removesuffix("^{}")] = object_id
        return found

    def fetch(self, wanted: str, refs: Mapping[str, str]) -> str:
        """Fetches one of `refs` or a commit, and returns the commit."""
        hashing = "sha256" if any(len(each) == 64 for each in refs.values()) else "sha1"
        self._bounded("init", "--quiet", "--template=", f"--object-format={hashing}")
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        one = f"+{wanted}:refs/pack"
        try:
            self._bounded(*fetch, "--depth=1", "--", self._url, one)
        except _LimitError:
            raise
        except GitError:  # A plain file server gives no shallow copy, and few give a commit by its name.
            everything = ["+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"]
            self._bounded(*fetch, "--", self._url, *([one] if wanted in refs else everything))
        commit = self.commit_of("refs/pack") or self.commit_of(wanted)
        if not commit:
            raise GitError(f"it has no commit `{wanted}`", "Correct the ref.")
        return commit

    def files_at(self, commit: str) -> list[tuple[Entry, int]]:
        """Each file, link and submodule of a commit, with its size."""
        files = []
        for field in filter(None, self._bounded("ls-tree", "-r", "-l", "-z", commit).split("\0")):
            facts, _, path = field.partition("\t")
            mode, _, object_id, size = facts.split()
            files.append((Entry(path, mode, object_id), int(size) if size.isdigit() else 0))
        return files

    def _bounded(self, *arguments: str) -> str:
        """Like `_run`, but it stops git past the limits on size and time. Raises OSError too."""
        options = [word for setting in _FOR_FETCHING for word in ("-c", setting)]
        environment = {
            name: value for name, value in git_environment().items() if name not in _PLACES_IN_A_REPOSITORY
        }
        environment["GIT_CEILING_DIRECTORIES"] = str(self.root.parent)
        # Not as options, which other users of the machine could read.
        for number, (key, value) in enumerate(self._settings, int(environment.get("GIT_CONFIG_COUNT") or 0)):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            environment["GIT_CONFIG_COUNT"] = str(number + 1)
        output, errors = self.root / "output", self.root / "errors"
        deadline = time.monotonic() + MAX_SECONDS
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            command = [*GIT_COMMAND, *options, *arguments]
            process = subprocess.Popen(
                command,
                cwd=self.root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                self._require_within_limits(output, deadline)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            raise GitError(
                cause_of_failure(errors.read_text(errors="replace"), process.returncode), _CHECK_ACCESS
            )
        return os.fsdecode(output.read_bytes())

    def _require_within_limits(self, output: Path, deadline: float) -> None:
        size = 0
        for folder, _, names in os.walk(self.root):
            for name in names:
                with suppress(OSError):  # Git has renamed it.
                    size += os.path.getsize(os.path.join(folder, name))
        fix = "Keep the pack in a smaller repository."
        if size > MAX_DOWNLOAD:
            raise _LimitError(f"the download is larger than {MAX_DOWNLOAD // 2**20} MiB", fix)
        if output.stat().st_size > MAX_LISTING:
            raise _LimitError(f"its list of files or refs is larger than {MAX_LISTING // 2**20} MiB", fix)
        if time.monotonic() > deadline:
            raise _LimitError(f"git took more than {MAX_SECONDS} seconds", fix)
