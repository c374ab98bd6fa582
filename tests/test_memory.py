"""Team memory, and Claude Code's own notes."""

import re

import pytest

from tests.repo import Repo, document

NOTE = "Use the real database; see [[other]].\n\n**Why:** mocks hid a fault.\n"


@pytest.fixture
def notes(repo, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    repo.config().write({".claude/agent-memory/reviewer/style.md": "Short.\n"}).commit()
    files = {
        "MEMORY.md": "- [Db](real_db.md)\n- [Me](me.md)\n",
        "real_db.md": f"---\ndescription: No mocks: ever\nmetadata:\n  type: feedback\n---\n{NOTE}",
        "me.md": document("Likes tea.", type="user"),
    }
    return Repo(
        tmp_path / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo.root)) / "memory"
    ).write(files)


@pytest.mark.parametrize("keys", [{"summary": "word " * 60}, {"title": "Long " * 60}, {"when": "word " * 60}])
def test_a_memory_is_one_line_of_at_most_150_characters(repo, keys):
    repo.add("memory/a", **keys).build()
    assert len(repo.read("AGENTS.md").splitlines()[-1]) <= 150


def test_list_shows_both_kinds_also_from_a_worktree(repo, notes, tmp_path):
    repo.git("worktree", "add", tmp_path / "tree")
    found = Repo(tmp_path / "tree").json("memory", "list")["notes"]
    assert [(n["owner"], n["name"], n["type"]) for n in found] == [
        ("auto", "me", "user"),
        ("auto", "real_db", "feedback"),
        ("reviewer", "style", ""),
    ]


def test_list_warns_of_what_claude_will_not_see(repo, notes):
    notes.write({"MEMORY.md": f"- [Gone](gone.md) {'x' * 150}\n" + "- x\n" * 199 + "- [Db](real_db.md)\n"})
    found = repo.diagnostics("memory", "list")
    assert [d["code"] for d in found] == [
        "memory-cut-off",
        "long-memory-line",
        "dangling-note",
        *["unlisted-note"] * 2,
    ]
    assert (found[0]["line"], found[0]["message"].split()[-1]) == (201, "real_db.md")


def test_promote_makes_a_draft_and_leaves_the_original(repo, notes):
    before = notes.files()
    repo.run("memory", "promote", "real_db")
    text = repo.read(".instructions/memory/real_db.md")
    assert text.startswith("---\nstatus: draft\nkind: feedback\n")
    assert text.endswith(NOTE)
    assert notes.files() == before
    assert repo.error("memory", "promote", "real_db")["code"] == "duplicate-id"


def test_a_personal_note_needs_a_flag_and_a_credential_is_refused(repo, notes):
    assert repo.error("memory", "promote", "me")["code"] == "personal-note"
    repo.run("memory", "promote", "me", "--personal")
    notes.write({"key.md": "token: " + "a1B2c3D4e5" * 3})
    assert repo.error("memory", "promote", "key", "--personal")["code"] == "possible-secret"
