"""`pack add`, `update`, `remove` and `list`, with real git repositories."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from instructc import __version__
from tests.packs import CONFIG, COPY, LOCK, Pack, declare, ids, take
from tests.repo import PROJECT, Repo


@pytest.fixture
def pack(repo):
    repo.config(version=2).add("own", "Ours.").build()
    return Pack(repo).add("rules/security", "Never log a token.")


def versions(repo, *options):
    return repo.json("pack", "list", *options)["packs"]


def test_add_copies_pins_and_builds(repo, pack):
    pack.write({"README.md": "About.\n", "docs/x.md": "Manual.\n"}).release("v1.0.0")
    repo.run("pack", "add", "acme", pack.source, "--ref", "v1.*")
    assert ids(repo) == ["acme:rules/security", "own"]
    assert [name for name in repo.files() if name.startswith(COPY)] == [f"{COPY}/rules/security.md"]
    assert repo.holding("Never log") == ["AGENTS.md"]
    row = {"name": "acme", "source": "../acme", "ref": "v1.*", "version": "v1.0.0", "commit": pack.head}
    [listed] = repo.json("pack", "list")["packs"]
    assert row.items() <= listed.items()
    assert "v1.0.0" in repo.run("pack", "list")


def test_build_and_check_need_neither_the_source_nor_git(repo, pack, monkeypatch):
    pack.release("v1")
    take(repo, ref="v1")
    shutil.rmtree(pack.root)
    shutil.rmtree(repo.root / ".instructions/.state", ignore_errors=True)
    monkeypatch.setenv("PATH", "")
    assert repo.remove("AGENTS.md").build() == []
    assert repo.holding("Never log")


def test_remove_restores_every_byte_and_comments_stay(repo, pack):
    text = "# Top.\r\nversion: 2  # Beside.\r\n\r\n# Above.\r\nagents: [claude]\r\n"
    repo.write({CONFIG: text}).build()
    before = repo.files()
    repo.run("pack", "add", "acme", pack.source)
    assert repo.read(CONFIG).startswith(text)
    repo.run("pack", "remove", "acme")
    assert repo.files() == before
    assert not repo.has(".instructions/packs")


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("---\nversion: 2\n", "...\n"),
        ("version: 2\n", "..."),
        ("# Top.\r\n---\r\nversion: 2\r\n", "... # End.\r\n# Below.\r\n"),
        ("--- # Ours.\nversion: 2\n", "...\n"),
        ("---\n# Nothing yet.\n", "...\n"),
    ],
)
def test_the_document_markers_of_the_config_stay(repo, pack, start, end):
    repo.write({CONFIG: start + end}).run("pack", "add", "acme", pack.source)
    assert repo.read(CONFIG).startswith(start)
    assert repo.read(CONFIG).endswith(end)
    assert repo.holding("Never log")
    repo.run("pack", "remove", "acme")
    assert repo.read(CONFIG) == start + end


def test_comments_around_other_packs_stay(repo, pack):
    Pack(repo, "other").add("rules/x")
    entries = "packs:\n  # Theirs.\n  other: {source: ../other}  # Why.\n"
    repo.write({CONFIG: f"{entries}\n# Who.\nagents: [claude]\n"}).run("pack", "add", "acme", pack.source)
    assert all(each in repo.read(CONFIG) for each in ("# Theirs.", "# Why.", "# Who."))
    repo.run("pack", "remove", "acme")
    assert all(each in repo.read(CONFIG) for each in ("# Theirs.", "# Why.", "# Who."))
    repo.run("pack", "remove", "other")
    assert "# Who.\nagents: [claude]\n" in repo.read(CONFIG)


def test_add_needs_a_source_tree_but_no_config(repo):
    pack = Pack(repo).add("rules/a", "Shared.")
    assert "instructc init" in repo.run("pack", "add", "acme", pack.source, status=1)
    repo.add("own").run("pack", "add", "acme", pack.source)
    assert repo.holding("Shared.") == ["AGENTS.md"]
    repo.run("check")


@pytest.mark.parametrize("with_git", [False, True])
@pytest.mark.parametrize("top", ["", ".instructions/", "backend/", "backend/.instructions/"])
def test_where_the_tree_may_be(repo, top, with_git):
    pack = Pack(repo).add(f"{top}rules/a").add(f"{top}README").add("src/notes")
    if with_git:
        pack.release()
    options = ["--folder", "backend"] if "backend" in top else []
    repo.config().run("pack", "add", "acme", pack.source, *options)
    assert ids(repo) == ["acme:rules/a"]


def test_a_plain_repository_of_skills(repo):
    pack = Pack(repo).skill("deploy").write({"skills/deploy/run.sh": "true\n", "skills/deploy/a.md": "A.\n"})
    (pack.root / "skills/deploy/run.sh").chmod(0o755)
    repo.config().run("pack", "add", "acme", pack.release().root.as_uri())
    assert ids(repo) == ["acme:skills/deploy"]
    assert os.access(repo.root / ".agents/skills/deploy/run.sh", os.X_OK)
    assert repo.read(".claude/skills/deploy/a.md") == "A.\n"
    repo.run("check", "--strict")


@pytest.mark.parametrize(
    ("ref", "expected"),
    [
        ("v1.*", "v1.10.0"),
        ("v*", "v1.10.0"),
        ("v2.*", "v2.0.0-rc.10"),
        ("v1.9.0", "v1.9.0"),
        ("main", "tip"),
        (None, "tip"),
    ],
)
def test_refs(repo, pack, ref, expected):
    for tag in ("v1.10.0", "v1.9.0", "v1.11.0-beta.1", "v2.0.0-rc.10", "v2.0.0-rc.9", "tip"):
        pack.add("rules/security", f"At {tag}.").release(tag)
    take(repo, **({"ref": ref} if ref else {}))
    assert repo.holding(f"At {expected}.")


def test_a_name_and_a_ref_that_look_like_numbers(repo, pack):
    repo.run("pack", "add", "007", pack.release("1.10").source, "--ref", "1.10")
    assert [(row["name"], row["version"]) for row in versions(repo)] == [("007", "1.10")]
    repo.run("pack", "remove", "007")
    assert ids(repo) == ["own"]


@pytest.mark.parametrize("length", [8, 40])
def test_a_commit_stays_where_it_is(repo, pack, length):
    commit = pack.release().head
    pack.add("rules/security", "Later.").release()
    take(repo, ref=commit[:length])
    assert repo.holding("Never log")
    assert [(row["commit"], row["latest"]) for row in versions(repo, "--outdated")] == [(commit, commit)]


def test_update_shows_what_each_agent_gets(repo, pack):
    pack.release("v1.9")
    take(repo, ref="v1.*")
    pack.add("rules/security", "Never log a password.").add("rules/py", scope="*.py").release("v1.10")
    assert [(row["version"], row["latest"]) for row in versions(repo, "--outdated")] == [("v1.9", "v1.10")]
    before = repo.files()
    deliveries = repo.json("pack", "update", "--dry-run")["deliveries"]
    assert repo.files() == before
    shown = repo.commit().run("pack", "update")
    assert all(each in shown for each in ("v1.9 -> v1.10", "acme:rules/py", "+Never log a password."))
    assert deliveries == repo.json("diff")["deliveries"] != []
    repo.run("check", "--strict")


def test_an_update_with_nothing_new_changes_no_byte(repo, pack):
    pack.release("v1")
    before = take(repo, ref="v*").files()
    repo.run("pack", "update")
    assert repo.files() == before


def test_update_of_one_pack_leaves_the_others(repo, pack):
    other = Pack(repo, "other").add("rules/x", "Old.")
    take(repo).run("pack", "add", "other", other.source)
    other.add("rules/x", "Newer.")
    pack.add("rules/security", "Changed.")
    repo.run("pack", "update", "acme")
    assert repo.holding("Changed.")
    assert not repo.holding("Newer.")


def test_a_pack_declared_by_hand_is_fetched_by_update(repo, pack):
    pack.release("v1").add("rules/security", "Second.").release("v2")
    for ref in ("v1", "v2"):
        fault = declare(repo, ref=ref).error()
        assert (fault["code"], fault["path"]) == ("stale-pack", CONFIG)
        assert "pack update" in fault["fix"]
        assert repo.json("pack", "update")["deliveries"]
    assert repo.holding("Second.")
    assert repo.config().error()["code"] == "stale-pack"
    repo.run("pack", "update")
    assert not repo.has(LOCK)
    assert not repo.has(COPY)


def test_a_lock_with_a_merge_conflict_is_written_anew(repo, pack):
    before = take(repo).files()
    assert repo.append(LOCK, "<<<<<<< HEAD\n").error()["code"] == "stale-pack"
    repo.run("pack", "update")
    assert repo.files() == before


@pytest.mark.parametrize("breakage", ["document", "source", "ref"])
def test_a_failed_update_changes_nothing(repo, pack, breakage):
    pack.release("v1")
    take(repo, ref="v*")
    if breakage == "document":
        pack.add("rules/new", requires="nothing").release("v2")
    elif breakage == "source":
        shutil.rmtree(pack.root)
    else:
        pack.git("tag", "--delete", "v1")
    assert repo.error("pack", "update")["code"] in ("unknown-id", "invalid-pack")


def test_a_refused_update_quotes_the_new_text(repo, pack):
    take(repo)
    pack.add("rules/security", scpoe="*.py")
    assert '2 | scpoe: "*.py"' in repo.run("pack", "update", status=1)


def test_add_does_not_replace_a_folder_of_the_repositorys_documents(repo, pack):
    repo.add("packs/acme/notes", "Mine.").build()
    assert repo.error("pack", "add", "acme", pack.source)["code"] == "pack-conflict"
    assert repo.error("pack", "add", "other", pack.source)["code"] == "stale-pack"


@pytest.mark.parametrize("file", ["security.md", "added.md"])
def test_a_hand_edit_fails_check_and_is_never_lost(repo, pack, file):
    take(repo).write({f"{COPY}/rules/{file}": "Mine.\n"})
    pack.add("rules/security", "Newer.")
    for command in (["check"], ["build"], ["pack", "update"], ["pack", "remove", "acme"]):
        fault = repo.error(*command)
        assert (fault["code"], fault["path"]) == ("edited-pack", f"{COPY}/rules/{file}")
        assert "`overrides`" in fault["fix"]
    repo.remove(f"{COPY}/rules/{file}").run("pack", "update", "acme")
    assert repo.holding("Newer.")


def test_a_hand_edit_is_copied_when_the_lock_cannot_tell(repo, pack):
    take(repo).write({f"{COPY}/rules/security.md": "Mine.\n"}).remove(LOCK).run("pack", "update")
    assert "Mine.\n" in repo.backups()


def test_one_lock_whatever_the_line_ends(repo, pack, tmp_path):
    pack.release("v1")
    lock = take(repo, ref="v1").read(LOCK)
    with open(os.path.expanduser("~/.gitconfig"), "w") as settings:
        settings.write("[core]\nautocrlf = true\n")
    assert take(Repo(tmp_path / "second"), ref="v1").read(LOCK) == lock
    subprocess.run(["git", "clone", "--quiet", repo.commit().root, tmp_path / "clone"], check=True)
    clone = Repo(tmp_path / "clone")
    assert "\r\n" in clone.read(f"{COPY}/rules/security.md")
    clone.run("check")
    clone.run("pack", "update")
    assert clone.git("-c", "core.autocrlf=true", "status", "--porcelain").stdout == ""


def test_a_byte_order_mark_is_no_edit(repo, pack):
    lock = take(repo).read(LOCK)
    marked = "\ufeffNever log a token.\r\n"
    repo.write({f"{COPY}/rules/security.md": marked}).run("check")
    pack.write({"rules/security.md": marked})
    repo.run("pack", "update")
    assert repo.read(LOCK) == lock


@contextmanager
def served(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves the temporary folder's repositories on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with served(tmp_path) as address:
        yield address


def test_a_fetch_over_http_stores_and_prints_no_credentials(repo, pack, host):
    pack.release("v1").git("update-server-info")
    shown = repo.run("pack", "add", "gone", f"http://ann:s3cret@{host}/gone.git", status=1)
    assert "fetch-failed" in shown
    shown += repo.run("pack", "add", "acme", f"http://ann:s3cret@{host}/acme/.git", "--ref", "v*")
    assert repo.holding("Never log")
    assert versions(repo, "--outdated")[0]["source"] == f"http://{host}/acme/.git"
    assert "s3cret" not in shown
    assert not any(b"s3cret" in path.read_bytes() for path in repo.root.rglob("*") if path.is_file())


def test_a_fetched_pack_cannot_name_a_folder_of_this_machine(repo, pack, host):
    private = Pack(repo, "private").add("rules/x")
    pack.config(packs={"private": {"source": str(private.root)}}).release().git("update-server-info")
    assert repo.error("pack", "add", "acme", f"http://{host}/acme/.git")["code"] == "invalid-pack"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["add", "Acme!", "../acme"], "invalid-pack"),
        (["add", "x", "../absent"], "invalid-pack"),
        (["add", "x", "../acme", "--folder", "absent"], "invalid-pack"),
        (["add", "acme", "../other"], "pack-conflict"),
        (["update", "acne"], "unknown-pack"),
        (["remove", "acne"], "unknown-pack"),
    ],
)
def test_mistakes(repo, pack, arguments, code):
    assert take(repo).error("pack", *arguments)["code"] == code


def test_requires_instructc(repo, pack):
    repo.config(requires_instructc=f">={__version__}").build()
    fault = repo.config(requires_instructc=">=99", a_later_key=1).error()
    assert ">=99" in fault["message"]
    assert "Upgrade" in fault["fix"]
    assert repo.config(requires_instructc="soon").error()["code"] == "invalid-value"
    pack.config(requires_instructc=">=99")
    assert "the pack acme" in repo.config().error("pack", "add", "acme", pack.source)["message"]


def test_a_build_imports_only_what_it_needs_of_packs(repo, pack):
    def imported():
        shutil.rmtree(repo.root / ".instructions/.state", ignore_errors=True)
        command = [sys.executable, "-X", "importtime", "-m", "instructc", "-C", repo.root, "build"]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines[1:]}

    assert [name for name in imported() if ".packs" in name or "remote" in name] == []
    take(repo)
    assert "instructc.compiler.source.packs.loading" in imported()
    assert [name for name in imported() if "commands.pack" in name or "packaging" in name] == []


def test_the_example_through_an_update(tmp_path):
    top = shutil.copytree(PROJECT / "examples/packs", tmp_path / "packs")
    company, shop, billing = (Repo(top / name) for name in ("company", "shop", "billing"))
    company.run("check", "--strict")
    company.run("lint", "--strict")
    for repo in (shop, billing):
        assert repo.json("pack", "update")["changes"] == []
    company.replace("rules/secrets.md", "a token", "a token or a card number")
    for repo, channel in ((shop, "#shop-on-call"), (billing, "#security")):
        rule = f"Never log a token or a card number. Report a leaked one in {channel}."
        assert f"+{rule}" in repo.run("pack", "update")
        assert repo.holding(rule) == ["AGENTS.md"]
        assert not repo.holding("ticket number")
        repo.run("check", "--strict")


def test_a_fault_of_add_quotes_the_entry_and_no_other_line(repo, pack):
    shown = repo.run("pack", "add", "acme", pack.release("v1").source, "--ref", "v9", status=1)
    assert "|   acme:" in shown
    assert "Nothing was written" in shown
    assert " | " not in repo.run("pack", "add", "acme", pack.source, "--ref", "^1", status=1)
    assert "in absent/" in repo.error("pack", "add", "acme", pack.source, "--folder", "absent")["message"]


def test_a_refused_update_names_the_version(repo, pack):
    pack.release("v1")
    take(repo.add("ours", overrides="security"), ref="v*")
    pack.remove("rules/security.md").add("rules/other").release("v2")
    assert repo.run("pack", "update", status=1).startswith("acme: v1 -> v2\nThat is not done")


def test_remove_after_the_entry_was_deleted_by_hand(repo, pack):
    before = repo.files()
    take(repo).config(version=2).run("pack", "remove", "acme")
    assert repo.files() == before


def test_remove_of_a_pack_that_another_names_says_how(repo, pack):
    Pack(repo, "base").add("rules/root")
    pack.config(packs={"base": {"source": "../base"}})
    assert '`exclude: ["base:*"]`' in take(repo).error("pack", "remove", "base")["fix"]
    assert ids(take(repo, exclude=["base:*"])) == ["acme:rules/security", "own"]


@pytest.mark.parametrize(("ignored", "words"), [("", "brings it back"), ("security.md", ".gitignore")])
def test_a_file_that_is_missing_from_the_copy(repo, pack, ignored, words):
    pack.add("rules/other")
    take(repo).write({".gitignore": ignored}).remove(f"{COPY}/rules/security.md")
    assert words in repo.error("check")["fix"]
    repo.run("pack", "update", "acme")
    repo.run("check")


def test_a_commit_that_the_source_lacks_is_no_matter_of_access(repo, pack):
    fault = repo.error("pack", "add", "acme", pack.release().source, "--ref", "abcdef1")
    assert fault["fix"] == "Correct the ref."


def test_a_commit_hook_that_trims_white_space_makes_no_edit(repo, pack):
    pack.skill("deploy").write({"rules/a.md": "One. \n\nTwo.\n\n\n", "skills/deploy/go.sh": "echo \necho"})
    take(repo)
    for name, data in repo.files().items():
        repo.write({name: re.sub(rb" +\n", b"\n", data).rstrip() + b"\n"})
    repo.build()
    pack.add("rules/a", "Three.")
    repo.run("pack", "update")
    assert repo.holding("Three.") == ["AGENTS.md"]
