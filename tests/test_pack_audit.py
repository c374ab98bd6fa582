"""A pack widens nothing unasked, changes under no one's feet, and can be audited."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.packs import COPY, LOCK, Pack, declare, ids, take
from tests.repo import PROJECT

SKILL = {"name": "a", "description": "D."}
WIDENING = [
    ("skills/a/SKILL", {**SKILL, "allowed-tools": "Bash"}),
    ("skills/a/SKILL", {**SKILL, "a-key-of-next-year": True}),
    ("subagents/a", {"description": "D.", "native": {"claude": {"permissionMode": "acceptEdits"}}}),
    ("subagents/a", {"description": "D.", "native": {"opencode": {"mode": "primary"}}}),
    ("subagents/a", {"description": "D.", "native": {"opencode": {"mode": None}}}),
    ("subagents/a", {"description": "D.", "native": {"opencode": {"tools": {"bash": True}}}}),
    ("subagents/a", {"description": "D.", "native": {"codex": {"sandbox_mode": "danger-full-access"}}}),
    ("commands/a", {"native": {"claude": {"allowed-tools": "Bash"}}}),
    ("subagents/build", {"description": "D."}),
    ("commands/clear", {}),
]
AGENTS = ["claude", "codex", "opencode"]


@pytest.fixture
def pack(repo):
    return Pack(repo).add("rules/security", "Check input.")


def listed(repo, *flags):
    return repo.json("pack", "list", *flags)["packs"][0]


@pytest.mark.parametrize(("id", "keys"), WIDENING)
def test_what_widens_is_held_back_and_named_until_it_is_allowed(repo, pack, id, keys):
    pack.add(id, "Do anything.", **keys)
    printed = repo.config(agents=AGENTS).run("pack", "add", "acme", pack.source)
    assert f"adds the permission `{id.removesuffix('/SKILL')}`, which `allow` leaves out" in printed
    assert repo.holding("Do anything.") == []
    for allow, arrives in ((["hooks", "servers"], False), (["permissions"], True)):
        repo.config(agents=AGENTS, packs={"acme": {"source": pack.source, "allow": allow}}).build()
        assert bool(repo.holding("Do anything.")) == arrives


def test_harmless_keys_need_no_leave(repo, pack):
    pack.skill("a", license="MIT", **{"argument-hint": "file"})
    pack.add("subagents/b", description="D.", native={"claude": {"model": "haiku", "tools": "Read"}})
    assert ids(take(repo)) == ["acme:rules/security", "acme:skills/a", "acme:subagents/b"]


def test_a_tree_that_requires_what_is_held_back_still_builds(repo, pack):
    pack.skill("a", **{"allowed-tools": "Bash"})
    assert "not-allowed" in take(repo.add("own", requires="acme:skills/a")).codes("build")


def test_nothing_of_ours_can_stand_inside_a_sealed_section(repo, pack):
    pack.add("rules/security", "# Secrets\n\nNever read `.env`.", sealed=True)
    assert take(repo).add("a", "Except here.", part_of="security").error()["code"] == "sealed"


@pytest.mark.parametrize("ref", ["v1.0.0", "v1.*"])
def test_a_moved_tag_is_refused_until_it_is_accepted(repo, pack, ref):
    pack.release("v1.0.0")
    take(repo, ref=ref)
    pack.add("rules/security", "Other.").release("v1.0.0")
    assert listed(repo, "--outdated")["moved_tag"] is True
    assert repo.error("pack", "update")["code"] == "moved-tag"
    assert repo.error("pack", "add", "acme", pack.source, "--ref", ref)["code"] == "moved-tag"
    assert repo.codes("pack", "update", "--accept-moved-tag") == ["moved-tag"]
    assert "Other." in repo.read("AGENTS.md")


def test_a_branch_cannot_stand_in_for_the_tag(repo, pack):
    pack.release("v1")
    take(repo, ref="v1")
    pack.add("rules/security", "Other.").commit().git("tag", "--delete", "v1")
    pack.git("branch", "v1")
    assert repo.error("pack", "update")["code"] == "moved-tag"


def test_the_pull_request_names_a_downgrade_and_the_command_of_a_changed_hook(
    repo, pack, tmp_path, monkeypatch
):
    pack.config(hooks={"a": {"event": "stop", "run": "old-command"}}).release("v1.0")
    pack.config(hooks={"a": {"event": "stop", "run": "new-command"}}).release("v1.1")
    take(repo, ref="v1.*", allow=["hooks"]).commit()
    pack.git("tag", "--delete", "v1.1")
    workflow = (PROJECT / "docs/packs.md").read_text("utf-8")
    script = re.search(r"(?s)run: \|\n(.*?) *git switch", workflow)[1]
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=repo.root, check=True, capture_output=True)
    body = (tmp_path / "body.md").read_text("utf-8")
    assert all(words in body for words in ("downgrade", "old-command", "new-command"))


@pytest.mark.parametrize("early", ["v1.2.0-1", "v1.2.0-rc.1", "v1.2.0-r2"])
def test_a_release_comes_after_its_pre_release(repo, pack, early):
    pack.release("v1.2.0", early)
    assert listed(take(repo, ref="v1.*"))["version"] == "v1.2.0"


def test_the_list_says_what_a_repository_makes_of_a_pack(repo, pack):
    pack.add("rules/style").add("rules/old").skill("a", **{"allowed-tools": "Bash"})
    pack.config(hooks={"h": {"event": "stop", "run": "true"}}).release("v1.0", "v2.0")
    take(repo.add("own", supersedes="old"), ref="v1.*", exclude=["style"], allow=["servers"])
    row = listed(repo, "--outdated")
    assert {
        key: row[key]
        for key in ("allow", "excluded", "held_back", "overridden", "latest", "newest", "differs")
    } == {
        "allow": ["servers"],
        "excluded": ["acme:rules/style"],
        "held_back": ["acme:skills/a", "hook:h"],
        "overridden": [{"id": "acme:rules/old", "by": "own", "relation": "supersedes"}],
        "latest": "v1.0",
        "newest": "v2.0",
        "differs": [],
    }


def test_the_list_notices_a_file_that_went_with_its_line_in_the_lock(repo, pack):
    pack.add("rules/sealed", sealed=True).release("v1")
    take(repo, ref="v1").remove(f"{COPY}/rules/sealed.md")
    repo.write({LOCK: re.sub(r".*rules/sealed.md.*\n", "", repo.read(LOCK))}).build()
    assert listed(repo, "--outdated")["differs"] == ["rules/sealed.md"]
    assert "rules/sealed.md" in repo.run("pack", "list", "--outdated")


@pytest.mark.parametrize("in_git", [False, True])
def test_a_skill_arrives_whole_or_its_gap_is_named(repo, pack, in_git):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    pack.skill("a").skill("b").write(
        {
            "skills/a/assets/.editorconfig": "root = true\n",
            "skills/b/model.bin": pointer,
            "skills/b/.claude-plugin/plugin.json": "{}",
        }
    )
    if in_git:
        pack.commit()
    printed = declare(repo).run("pack", "update")
    assert repo.has(".claude/skills/a/assets/.editorconfig")
    assert not repo.has(".claude/skills/b/model.bin")
    assert "lacks model.bin" in printed and "lacks skills/b/.claude-plugin" in printed
    assert "invalid-pack" not in declare(repo, only=["skills/a"]).codes("build")


def test_only_a_skill_that_is_taken_is_judged(repo, pack):
    pack.skill("big").write({"skills/big/film.bin": b"0" * 3_000_000}).link("skills/big/out", "../../../x")
    take(repo, exclude=["skills/big"])
    assert declare(repo).codes("build", status=1) == ["invalid-pack"] * 2


def test_a_fetch_uses_the_repositorys_own_git_settings(repo, pack, monkeypatch, tmp_path):
    pack.release("v1")
    repo.config().commit()
    (tmp_path / "work").write_text(f'[url "{pack.root}"]\ninsteadOf = https://packs.invalid/acme\n')
    (tmp_path / "global").write_text(f'[includeIf "gitdir:{repo.root}/"]\npath = {tmp_path}/work\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    repo.run("pack", "add", "acme", "https://packs.invalid/acme")
    assert "Check input." in repo.read("AGENTS.md")
