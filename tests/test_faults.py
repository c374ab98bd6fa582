"""Runs at the same time, streams that fail, and a lock that cannot be trusted."""

import os
import subprocess
import sys

import pytest

LOCK = ".instructions/outputs.lock"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status"),
    [("build >/dev/full", 1), ("list >/dev/full 2>&1", 1), ("graph >&-", 0), ("check <&- 2>&-", 0)],
)
def test_a_stream_that_fails_gives_no_traceback(repo, line, status):
    repo.add("a").build()
    script = f'"$0" -m instructc {line}'
    done = subprocess.run(["sh", "-c", script, sys.executable], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == status
    assert done.stderr in ("", "instructc: its output cannot be written: No space left on device\n")


def test_builds_at_once_do_not_corrupt_each_other(repo):
    for number in range(200):
        repo.add(f"r{number}", scope=f"*.e{number}")
    command = [sys.executable, "-m", "instructc", "build", "-C", repo.root]
    builds = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [build.wait() for build in builds] == [0, 0, 0]
    repo.run("check")


@pytest.mark.parametrize("text", [None, "", "\0garbage: [", "<<<<<<< a\nversion: 1\n=======\n>>>>>>> b\n"])
def test_a_lost_lock_is_rebuilt_if_the_outputs_are_current(repo, text):
    repo.add("a").build()
    before = repo.files()
    (repo.remove(LOCK) if text is None else repo.write({LOCK: text})).run("check", status=1)
    repo.build()
    assert repo.files() == before


def test_without_a_lock_a_differing_output_needs_a_decision(repo):
    repo.add("a").build()
    assert "Restore the lock" in repo.remove(LOCK).add("a", "New.").error()["fix"]


def test_a_lock_cannot_have_another_file_deleted(repo):
    repo.add("a", "Mine.").build()
    marks = repo.read(LOCK).split('"AGENTS.md":\n')[1].split('\n  "')[0]
    # Each is a true copy of an output, so only its place protects it.
    files = dict.fromkeys(
        ["../x", "notes.md", "src/main.py", "sub/.git/x", "sub/AGENTS.md"], repo.read("AGENTS.md")
    )
    files |= dict.fromkeys([".claude/rules/mine.md", "lib/AGENTS.md"], "Mine.\n")
    names = [*files, ".claude/rules/../../notes.md", str(repo.root / "notes.md")]
    repo.write(files).append(LOCK, "".join(f'  "{name}":\n{marks}\n' for name in names)).run(
        "build", "--force"
    )
    assert {name: repo.read(name) for name in files} == files
