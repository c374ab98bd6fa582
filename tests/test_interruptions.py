"""Every command that writes is one transaction. A new one joins these tests by a line in WRITERS."""

import errno
import itertools
import json
import os
import re
import shutil
import stat
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from instructc.compiler.cli.group import main
from tests.repo import Repo, bullets, document

JOURNAL = ".instructions/.state/journal.json"
CALLS = ("write", "replace", "remove", "rmdir", "symlink")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


def before_build(repo):
    repo.write({"lib/x": "", ".claude/settings.json": '{"model": "mine"}'})
    repo.add("a", "Old.").add("b", scope="*.py").add("c", scope="lib/**").build()
    repo.add("a", "New.").remove(".instructions/b.md")
    return repo.add("d", scope="*.ts", enforce={"deny_edit": "x"})


def before_init(repo):
    text = "# T\n" + "".join(f"\n## {name}\n\n{bullets(name, 20)}\n" for name in "AB")
    repo.write({"AGENTS.md": text, "lib/CLAUDE.md": "Lib.\n", "Makefile": "all:\n"})
    repo.write({"rules/r.mdc": document("Rule.", globs="a/*.b")})
    return repo.link("CLAUDE.md", "AGENTS.md").link(".cursor/rules", "../rules")


def before_absorb(repo):
    repo.add("a", "# A\n\nOld.").add("b", "# B\n\nTwo.", scope="*.py").build()
    repo.replace("AGENTS.md", "Old.", "Edited.").append("AGENTS.md", "\n## New\n\nAdded.\n")
    return repo.write({".claude/rules/mine.md": document("Mine.", paths="/*.ts")})


def before_absorbing_one_word(repo):
    repo.add("a", "# A\n\nOld words.\n\nMore words.").build()
    return repo.replace("AGENTS.md", "Old", "Edited")


def before_slim(repo):
    repo.config(version=2, limits={"claude": {"launch_lines": 250}})
    repo.add("a", f"# A\n\nIntro.\n\n## Glossary\n\n{bullets('term', 220)}").build()
    return repo


def before_eject(repo):
    repo.write({"AGENTS.md": "Mine.\n"}).run("init", "--agents", "claude")
    repo.add("a", when="testing", enforce={"deny_edit": "x"}).build()
    return repo


def with_records(repo):
    repo.add("decisions/a", "One.").add("decisions/b", "Two.").add("r", "See [[a]].\u200b", related="a")
    return repo.write({".claude/agent-memory/helper/note.md": "A fact.\n"})


def with_a_reason(repo):
    return repo.add("decisions/a", "One.").add("r", implements="a")


def with_a_folder(repo):
    repo.add("rules/api/a", "See [b](deep/b.md).").add("rules/api/deep/b", requires="rules/api/a")
    return repo.add("r", "See [[rules/api/a]].").write({".instructions/rules/api/plan.png": b"\0"})


def before_pack_add(repo):
    Repo(repo.root.parent / "pack").write({"rules/a.md": "Old.\n", "rules/b.md": "Gone.\n"})
    repo.config(agents=["claude"]).add("own").build()
    return repo


def with_a_pack(repo):
    before_pack_add(repo).run("pack", "add", "acme", str(repo.root.parent / "pack"))
    Repo(repo.root.parent / "pack").write({"rules/a.md": "New.\n"}).remove("rules/b.md")
    return repo


WRITERS = {
    "build": (before_build, ["build"]),
    "init": (before_init, ["init"]),
    "absorb": (before_absorb, ["absorb"]),
    "absorb one word": (before_absorbing_one_word, ["absorb"]),
    "slim": (before_slim, ["slim"]),
    "eject": (before_eject, ["eject"]),
    "mv": (with_records, ["mv", "a", "z"]),
    "mv to another case": (with_records, ["mv", "a", "A"]),
    "mv a folder": (with_a_folder, ["mv", "rules/api", "guides/http"]),
    "new": (with_records, ["new", "decision", "Use", "tabs"]),
    "supersede": (with_records, ["supersede", "a", "b"]),
    "confirm": (with_a_reason, ["confirm", "r"]),
    "memory promote": (with_records, ["memory", "promote", "note"]),
    "pack add": (before_pack_add, ["pack", "add", "acme", "../pack"]),
    "pack update": (with_a_pack, ["pack", "update"]),
    "pack remove": (with_a_pack, ["pack", "remove", "acme"]),
    "lint --fix": (with_records, ["lint", "--fix"]),
}
READERS = {"affected", "check", "diff", "explain", "help", "list", "show", "graph", "guard"}
TESTED_ELSEWHERE = {"report", "mcp"}
"""Each writes a single new file."""


@contextmanager
def intercepted(action, names=CALLS):
    """Calls `action(number, call)` in place of each change of the disk."""
    numbers = itertools.count()

    def wrapped(real):
        return lambda *args, **options: action(next(numbers), lambda: real(*args, **options))

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.setattr(os, name, wrapped(getattr(os, name)))
        yield numbers


def raising(failure, *, lasts=False):
    """A way to interrupt, which returns whether the command got as far as that step."""

    def interrupt(repo, arguments, step):
        def action(number, call):
            if number == step or (lasts and number > step):
                raise failure
            return call()

        with intercepted(action) as numbers:
            status = repo.invoke(*arguments).exit_code
        # A failure to tidy up is none of the command's.
        return next(numbers) > step and (status != 0 or None)

    return interrupt


WAYS = {
    "ctrl-c": raising(KeyboardInterrupt()),
    "one failing call": raising(OSError(errno.EIO, "Input/output error")),
    "a disk that fails for good": raising(OSError(errno.EROFS, "Read-only file system"), lasts=True),
}


def copy_of(repo, name):
    return type(repo)(shutil.copytree(repo.root, repo.root.parent / str(name), symlinks=True))


def killed(start, arguments):
    """What a kill would leave at each step: copies of the disk, taken during one run."""
    running, copies, busy = copy_of(start, "running"), [], threading.Lock()

    def copy_first(number, call):
        if busy.acquire(blocking=False):  # Copying a link is an intercepted call too.
            copies.append(copy_of(running, f"killed-{number}"))
            busy.release()
        return call()

    with intercepted(copy_first):
        running.run(*arguments)
    assert len(copies) > 3
    return copies


def interrupted(start, arguments, way="kill"):
    """A copy of the repository for each step at which the command can be interrupted."""
    if way == "kill":
        yield from killed(start, arguments)
        return
    for step in itertools.count():
        repo = copy_of(start, f"{way}-{step}")
        was_interrupted = WAYS[way](repo, arguments, step)
        if was_interrupted is False:
            assert step > 3
            return
        if was_interrupted:
            yield repo


def test_every_command_is_listed():
    writers = {arguments[0] for _, arguments in WRITERS.values()}
    assert writers | READERS | TESTED_ELSEWHERE == set(main.list_commands(None))


@pytest.mark.parametrize("writer", WRITERS)
def test_interrupted_at_any_step_a_second_run_gives_the_finished_result(repo, writer):
    prepare, arguments = WRITERS[writer]
    assert_recovers(prepare(repo), arguments, ["kill", *WAYS])


@pytest.mark.parametrize("command", ["init", "build", "absorb"])
def test_so_it_does_in_a_home(home, command):
    home.write({"dotfiles/CLAUDE.md": "Old words.\n", ".claude/rules/r.md": "A rule.\n"})
    home.write({".claude.json": '{"n": 1, "mcpServers": {"s": {"command": "old-server", "args": []}}}'})
    home.link(".claude/CLAUDE.md", "../dotfiles/CLAUDE.md")
    arguments = ["init", "--agents", "claude,codex"]
    if command != "init":
        home.run(*arguments)
        arguments = [command]
    if command == "build":
        home.config(agents=["claude", "gemini"])
    if command == "absorb":
        home.replace(".codex/AGENTS.md", "Old", "New").replace(".claude.json", "old-server", "new-server")
    assert_recovers(home, arguments, ["kill", "one failing call"])


def whole_disk(repo):
    """With our state and the empty folders. The time in a backup's name does not count."""
    found = set()
    for folder, folders, files in os.walk(repo.root):
        for path in (os.path.join(folder, name) for name in (*folders, *files)):
            mode = os.lstat(path).st_mode
            content = (
                os.readlink(path) if stat.S_ISLNK(mode) else stat.S_ISREG(mode) and Path(path).read_bytes()
            )
            found.add((re.sub(r"\d{8}-\d{6}", "", path.removeprefix(str(repo.root))), mode, content))
    return frozenset(found)


def assert_recovers(repo, arguments, ways):
    finished = copy_of(repo, "finished")
    finished.run(*arguments)
    old, new, tried = repo.files(), finished.files(), set()
    assert old != new
    for way in ways:
        for each in interrupted(repo, arguments, way):
            if way in ("ctrl-c", "one failing call"):
                assert each.files() == old, each.root.name
            disk = whole_disk(each)
            if disk in tried:  # Many interruptions leave the same disk, and so have the same second run.
                continue
            tried.add(disk)
            assert all(data in (old.get(name), new.get(name)) for name, data in each.files().items())
            each.run(*arguments)
            assert each.files() == new, each.root.name
            assert set(each.backups()) >= set(finished.backups())
            assert not each.has(JOURNAL)


def test_the_run_that_finishes_a_write_can_be_killed_too(repo):
    finished = copy_of(with_records(repo), "finished")
    finished.run("mv", "a", "z")
    first = next(each for each in interrupted(repo, ["mv", "a", "z"]) if each.has(JOURNAL))
    start = Repo(shutil.move(first.root, repo.root.parent / "again/start"))
    for each in interrupted(start, ["mv", "a", "z"]):
        each.run("mv", "a", "z")
        assert each.files() == finished.files()


def test_what_an_interrupted_build_wrote_is_no_hand_edit_when_the_source_moves_on(repo):
    for each in interrupted(before_build(repo), ["build"]):
        each.add("a", "Newer.").remove(".instructions/d.md").build()
        assert each.holding("*.ts") == each.holding("guard") == []


def test_an_edit_made_after_the_interruption_reaches_the_source_too(repo):
    for each in interrupted(before_absorbing_one_word(repo), ["absorb"]):
        each.replace("AGENTS.md", "More", "Later").run("absorb")
        assert each.read(".instructions/a.md") == "# A\n\nEdited words.\n\nLater words.\n"
        each.run("check", "--strict")


def test_a_document_that_is_edited_half_way_through_its_move_keeps_the_edit(repo):
    for each in interrupted(with_records(repo), ["mv", "a", "z"]):
        name = "a" if each.has(".instructions/decisions/a.md") else "z"
        each.append(f".instructions/decisions/{name}.md", "Later.\n").run("mv", "a", "z")
        assert each.read(".instructions/decisions/z.md") == "One.\nLater.\n"
        assert not each.has(".instructions/decisions/a.md")


def test_the_old_file_stays_if_the_new_one_was_cleaned_away(repo):
    cleaned = 0
    for each in interrupted(with_records(repo), ["mv", "a", "z"]):
        if each.has(".instructions/decisions/a.md") and each.has(".instructions/decisions/z.md"):
            assert "interrupted-write" in each.remove(".instructions/decisions/z.md").codes("build")
            assert each.read(".instructions/decisions/a.md") == "One.\n"
            assert each.read(".instructions/r.md") == repo.read(".instructions/r.md")
            cleaned += 1
    assert cleaned


def test_staged_text_that_a_power_cut_emptied_is_not_moved_into_place(repo):
    each = next(each for each in interrupted(with_records(repo), ["mv", "a", "z"]) if each.has(JOURNAL))
    for path in (each.root / ".instructions/.state/staging").iterdir():
        path.write_bytes(b"")
    each.run("mv", "a", "z")
    assert each.read(".instructions/decisions/z.md") == "One.\n"


def test_a_command_that_only_reads_names_the_interruption_and_leaves_it(repo):
    each = next(each for each in interrupted(before_build(repo), ["build"]) if each.has(JOURNAL))
    assert "interrupted-write" in each.codes("check", status=1)
    assert "interrupted-write" in each.codes("build", "--dry-run")
    assert each.files() == repo.files()


@pytest.mark.parametrize("path", ["../outside", ".git/hooks/x", ".GIT/x", "out/x"])
def test_a_journal_that_came_with_a_clone_writes_nothing_outside_the_checkout(repo, tmp_path, path):
    (tmp_path / "elsewhere").mkdir()
    repo.add("a").link("out", tmp_path / "elsewhere").link(".instructions/.state/staging/0", "payload")
    repo.write({JOURNAL: json.dumps({"request": "", "steps": [[path, "0", "->payload", None]]})})
    repo.invoke("build")
    assert not repo.has(path)
    repo.build()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("writer", ["init", "absorb", "mv"])
def test_a_persons_text_is_on_disk_before_an_old_copy_goes(repo, monkeypatch, writer):
    prepare, arguments = WRITERS[writer]
    before = {str(repo.root / name) for name in prepare(repo).files()}
    synced, unsynced_folders, arrived = set(), set(), []
    fsync, replace, remove = os.fsync, os.replace, os.remove

    def spy_on_fsync(descriptor):
        synced.add(os.fstat(descriptor).st_ino)
        unsynced_folders.discard(os.readlink(f"/proc/self/fd/{descriptor}"))
        fsync(descriptor)

    def spy_on_replace(source, target):
        assert target not in before or not unsynced_folders
        if "/.instructions/" in target and target.endswith((".md", ".bak", "journal.json")):
            assert os.stat(source).st_ino in synced, target
            unsynced_folders.add(os.path.dirname(target))
            arrived.append(target)
        replace(source, target)

    def spy_on_remove(path):
        assert not unsynced_folders
        remove(path)

    monkeypatch.setattr(os, "fsync", spy_on_fsync)
    monkeypatch.setattr(os, "replace", spy_on_replace)
    monkeypatch.setattr(os, "remove", spy_on_remove)
    repo.run(*arguments)
    assert any(path.endswith(".md") for path in arrived)


def test_a_read_only_folder_changes_nothing(repo, monkeypatch):
    def replace(source, target, real=os.replace):
        if "/.cursor/rules/" in target:  # Root, as which CI may run, can write anywhere.
            raise PermissionError(errno.EACCES, "Permission denied")
        real(source, target)

    before_build(repo).add("e", scope="*.go").remove(".instructions/d.md").add("b", scope="*.py")
    monkeypatch.setattr(os, "replace", replace)
    assert repo.error()["path"] == ".cursor/rules/e.mdc"


def test_a_file_that_is_saved_while_the_command_runs_is_not_overwritten(repo, monkeypatch):
    def save_then_write(*arguments, real=os.write):
        repo.write({"AGENTS.md": "Just saved.\n"})
        return real(*arguments)

    repo.add("a").build()
    monkeypatch.setattr(os, "write", save_then_write)
    assert repo.add("a", "New.").codes("build", status=1) == ["write-failed"]
    assert repo.read("AGENTS.md") == "Just saved.\n"


def test_a_replaced_file_keeps_its_permissions(repo):
    repo.add("a").build()
    (repo.root / "AGENTS.md").chmod(0o640)
    repo.add("a", "New.").build()
    assert (repo.root / "AGENTS.md").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("old", "new"), [("rules/API", "rules/api"), ("rules/API/x", "rules/api/x")])
def test_a_change_of_case_is_a_rename_on_a_disk_that_ignores_case(repo, monkeypatch, old, new):
    def as_spelled_on_disk(path):
        folder, name = os.path.split(path)
        if folder == path or not name:
            return path
        folder = as_spelled_on_disk(folder)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return os.path.join(folder, next((each for each in names if each.lower() == name.lower()), name))

    repo.add(old, "Mine.")
    replace, remove = os.replace, os.remove
    monkeypatch.setattr(os, "replace", lambda source, target: replace(source, as_spelled_on_disk(target)))
    monkeypatch.setattr(os, "remove", lambda path: remove(as_spelled_on_disk(path)))
    repo.run("mv", old, new)
    assert repo.files() == {f".instructions/{new}.md": b"Mine.\n"}
