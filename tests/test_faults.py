"""Interruptions, a failing disk, and a lock that cannot be trusted."""

import errno
import itertools
import os
import shutil
import subprocess
import sys

import pytest

from tests.repo import Repo, bullets, document

LOCK = ".instructions/outputs.lock"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def before_build(repo):
    repo.write({"lib/x": ""}).add("a", "Old.").add("b", scope="*.py").add("c", scope="lib/**").build()
    return (
        repo.add("a", "New.").remove(".instructions/b.md").add("d", scope="*.ts", enforce={"deny_edit": "x"})
    )


def before_init(repo):
    text = "# T\n" + "".join(f"\n## {name}\n\n{bullets(name, 15)}\n" for name in "ABC")
    files = {
        "AGENTS.md": text,
        "CLAUDE.md": f"{text}\nOwn line.\n",
        ".cursorrules": "Old file.\n",
        "lib/CLAUDE.md": "Lib.\n",
    }
    return repo.write(files | {".cursor/rules/r.mdc": document("Rule.", globs="a/*.b")})


def before_absorb(repo):
    repo.add("a", "# A\n\nOld.").add("b", "# B\n\nTwo.", scope="*.py").build()
    repo.replace("AGENTS.md", "Old.", "Edited.").append("AGENTS.md", "\n## New\n\nAdded.\n")
    return repo.write({".claude/rules/mine.md": document("Mine.", paths="/*.ts")})


def killed_at(step, repo, command):
    """Runs the command in a child that dies at that change of the disk. Returns whether it got so far."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9
    steps = itertools.count()
    for name in ("replace", "remove", "write"):
        real = getattr(os, name)
        setattr(os, name, lambda *args, real=real: os._exit(9) if next(steps) == step else real(*args))
    try:
        repo.invoke(command)
    finally:
        os._exit(0)


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("prepare", [before_build, before_init, before_absorb])
def test_killed_at_any_point_no_file_is_half_written_and_the_next_run_recovers(tmp_path, prepare):
    command, start = prepare.__name__.removeprefix("before_"), prepare(Repo(tmp_path / "start"))
    finished = Repo(shutil.copytree(start.root, tmp_path / "finished"))
    finished.run(command)
    old, new = start.files(), finished.files()
    for step in itertools.count():
        repo = Repo(shutil.copytree(start.root, tmp_path / str(step)))
        if not killed_at(step, repo, command):
            break
        assert all(data in (old.get(name), new.get(name)) for name, data in repo.files().items())
        repo.run(command)
        assert repo.files() == new, step
        repo.run("check")
    assert step > 10


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_what_an_interrupted_build_wrote_is_no_hand_edit_when_the_source_moves_on(tmp_path):
    for step in itertools.count():
        repo = before_build(Repo(tmp_path / str(step)))
        if not killed_at(step, repo, "build"):
            break
        repo.add("a", "Newer.").remove(".instructions/d.md").build()
        assert repo.holding("*.ts") == repo.holding("guard") == []


@pytest.mark.parametrize("prepare", [before_build, before_init, before_absorb])
def test_a_full_disk_changes_nothing(repo, monkeypatch, prepare):
    command, room, real = prepare.__name__.removeprefix("before_"), iter(range(4)), os.write
    prepare(repo)

    def write(descriptor, data):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(descriptor, data)

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write)
        assert "No space" in repo.error(command)["message"]
    repo.run(command)


def test_a_read_only_folder_changes_nothing(repo, monkeypatch):
    before_build(repo)
    # Root, as which CI may run, can write anywhere.
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith(".cursor/rules"))
    assert repo.error()["path"] == ".cursor/rules"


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
    marks = repo.read(LOCK).split('"AGENTS.md":\n')[1].split('  "')[0]
    files = dict.fromkeys(["../x", "notes.md", ".claude/rules/mine.md", "lib/AGENTS.md"], "Mine.\n")
    names = [*files, ".claude/rules/../../notes.md", str(repo.root / "notes.md")]
    repo.write(files).append(LOCK, "".join(f'  "{name}":\n{marks}' for name in names)).run("build", "--force")
    assert all(repo.read(name) == "Mine.\n" for name in files)
