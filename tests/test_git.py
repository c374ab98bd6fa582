"""Every kind of checkout, and a git that is missing or fails."""

import json
import os

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.confinement import Escape
from tests.repo import PROJECT, Repo

FILE_PROTOCOL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def origin(repo):
    """Its last two commits edit a denied file, and rename one that a rule names."""
    repo.write({"svc/a.py": "", "web/a.ts": "", "gen/a.py": "one\n", "web/old.ts": "text\n"})
    repo.add("a", "# A\n\nLog in UTC. See `web/old.ts`.", enforce={"deny_edit": "gen/**"})
    repo.add("svc", "# Service\n\nNo state.", scope="svc/**").add("web", "Web.", scope="web").build()
    repo.commit().git("tag", "base")
    repo.write({"gen/a.py": "two\n"}).commit().git("mv", "web/old.ts", "web/new.ts")
    repo.commit().git("config", "uploadpack.allowFilter", "true")
    return repo


def clone(origin, *options):
    origin.git("clone", *options, origin.root.as_uri(), "../clone")
    return Repo(origin.root.parent / "clone")


def worktree(origin):
    origin.git("worktree", "add", "../worktree")
    return Repo(origin.root.parent / "worktree")


def submodule(origin):
    outer = Repo(origin.root.parent / "outer").write({"x": ""}).commit()
    outer.git(*FILE_PROTOCOL, "submodule", "add", origin.root.as_uri(), "inner")
    return Repo(outer.root / "inner")


def sparse(origin, *options):
    checkout = clone(origin, "--sparse", *options)
    checkout.git("sparse-checkout", "set", ".instructions", ".claude", ".cursor", "web")
    return checkout


WHOLE_HISTORY = {"clone": clone, "worktree": worktree, "submodule": submodule, "sparse": sparse}
CHECKOUTS = {
    **WHOLE_HISTORY,
    "shallow": lambda origin: clone(origin, "--depth=1"),
    "no blobs": lambda origin: clone(origin, "--filter=blob:none"),
    "no trees": lambda origin: clone(origin, "--filter=tree:0"),
}


@pytest.fixture
def without_git(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@pytest.fixture
def distrusted(monkeypatch):
    return lambda: monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")


@pytest.mark.parametrize("kind", CHECKOUTS)
def test_each_kind_of_checkout_is_current_and_takes_an_edit(origin, kind):
    checkout = CHECKOUTS[kind](origin)
    assert checkout.json("build")["changes"] == []
    codes = checkout.replace("AGENTS.md", "UTC", "TAI").codes("check", status=1)
    assert codes == ["not-enforced"] * (kind == "sparse") + ["edited-output"]
    checkout.run("absorb")
    origin.replace(".instructions/a.md", "UTC", "TAI").build()
    assert checkout.files().items() <= origin.files().items()


@pytest.mark.parametrize("kind", CHECKOUTS)
def test_guard_diff_never_passes_a_violation(origin, kind):
    result = CHECKOUTS[kind](origin).invoke("guard", "--diff", "base")
    assert result.exit_code
    assert "does not allow edits of gen/a.py" in result.output or kind not in WHOLE_HISTORY


@pytest.mark.parametrize("kind", CHECKOUTS)
def test_lint_follows_a_rename_or_says_that_history_is_missing(origin, kind):
    output = CHECKOUTS[kind](origin).run("lint")
    assert "write `web/new.ts`" in output or (kind not in WHOLE_HISTORY and "history is missing" in output)


@pytest.mark.parametrize("kind", CHECKOUTS)
def test_an_output_left_out_of_a_commit_is_never_silently_taken_for_an_edit(origin, kind):
    origin.append(".instructions/a.md", "Never log tokens.\n").build()
    origin.git("restore", "AGENTS.md")
    checkout = CHECKOUTS[kind](origin.commit())
    assert "git-failed" in checkout.codes("check", status=1) or kind in WHOLE_HISTORY
    output = checkout.invoke("absorb").output
    assert "Never log tokens." in checkout.read(".instructions/a.md") or "unshallow" in output


def test_without_git_the_commands_work_or_say_what_is_missing(origin, without_git):
    without_git()
    origin.run("check", "--strict")
    origin.replace("AGENTS.md", "UTC", "TAI").run("absorb")
    assert "git is not installed" in origin.run("lint")
    assert "git cannot be run" in origin.run("guard", "--diff", "base", status=2)


def test_init_without_git_says_so(repo, without_git):
    repo.write({"AGENTS.md": "Mine.\n"}).commit()
    without_git()
    assert "git-failed" in repo.codes("init")


def test_a_folder_that_git_distrusts_is_named_as_the_cause(origin, distrusted):
    distrusted()
    origin.run("check", "--strict")
    assert "safe.directory" in origin.run("guard", "--diff", "base", status=2)
    assert "safe.directory" in origin.run("lint")
    origin.replace("AGENTS.md", "UTC", "TAI")
    assert "safe.directory" in origin.error("absorb")["fix"]


def test_init_adopts_no_personal_file_because_git_failed(repo, distrusted):
    repo.write({"AGENTS.md": "Ours.\n"}).commit()
    repo.write({".git/info/exclude": "mine.md\n", ".claude/rules/mine.md": "Mine.\n"})
    distrusted()
    assert repo.error("init")["code"] == "git-failed"


def test_a_sparse_checkout_refuses_to_change_what_it_leaves_out(origin):
    fault = sparse(origin).replace(".instructions/svc.md", "state", "globals").error()
    assert (fault["code"], fault["path"]) == ("incomplete-checkout", "svc/AGENTS.md")


def test_a_sparse_checkout_builds_the_documents_that_it_leaves_out(origin):
    origin.add("rules/far", "Far.").build()
    checkout = sparse(origin.commit())
    checkout.git("sparse-checkout", "set", "--no-cone", "/*", "!/.instructions/rules/")
    assert not checkout.has(".instructions/rules/far.md")
    assert checkout.json("build")["changes"] == []


def test_a_sparse_partial_clone_refuses_where_it_would_have_to_guess(origin):
    assert sparse(origin, "--filter=blob:none").error()["code"] == "incomplete-checkout"


@pytest.mark.parametrize("place", [".instructions/rules/team", "docs/adr"])
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_submodule_of_documents_that_is_not_checked_out_is_an_error(repo, tmp_path, place, is_listed):
    team = Repo(tmp_path / "team").write({"0001-a.md": "# Team\n\nShared.\n"}).commit()
    repo.config(sources=[{"path": "docs"}]).write({"docs/x": ""}).commit()
    repo.git(*FILE_PROTOCOL, "submodule", "add", team.root.as_uri(), place)
    if not is_listed:
        repo.remove(".gitmodules")
    repo.build()
    fault = clone(repo.commit()).error()
    assert (fault["code"], fault["path"]) == ("incomplete-checkout", place)


def test_guard_diff_sees_a_denied_submodule_move(repo, origin):
    outer = Repo(submodule(origin).root.parent).add("r", enforce={"deny_edit": "inner/**"})
    outer.build()
    outer.commit().git("-C", "inner", "checkout", "base")
    assert outer.error("guard", "--diff", "HEAD")["path"] == "inner"


@pytest.mark.parametrize("decoy", [".git", ".instructions", ".instructions/.state"])
def test_an_empty_folder_makes_no_root(repo, decoy):
    repo.write({"mine/AGENTS.md": "Mine.\n", "sibling/AGENTS.md": "Theirs.\n"})
    (repo.root / decoy).mkdir(parents=True)
    Repo(repo.root / "mine").run("init")
    assert [name for name in repo.files() if not name.startswith("mine/")] == ["sibling/AGENTS.md"]
    assert repo.read("sibling/AGENTS.md") == "Theirs.\n"


def test_a_root_above_the_start_is_named(repo):
    repo.write({"mine/AGENTS.md": "Mine.\n"}).commit()
    assert f"Repository root: {str(repo.root)!r}" in Repo(repo.root / "mine").run("init")
    assert "Repository root" not in repo.run("build")


def test_no_search_for_a_root_passes_a_ceiling(repo, monkeypatch):
    repo.add("a").write({"mine/x": ""}).commit()
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repo.root))
    assert Repo(repo.root / "mine").error()["code"] == "no-source"


def test_no_test_can_write_outside_its_temporary_folder():
    with pytest.raises(Escape):
        os.mkdir(PROJECT / "no such folder" / "x")


NAMES = ["a", "a-b", "a-b-c-d", "1-2-3-4-5", "x.y"]
DOCUMENTS = [f"{folder}{name}.md" for name in NAMES for folder in ("", "a/", "a-b-c-d/", "a/b/c/d/")]
SEGMENTS = ["*", "**", "*.md", "*-*-*-*.md", "*-*-*-*", "*-*", "a", "?", "[a-c]*", "*a*b*c*d*", "b"]
ignore_lines = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "", "/", "!", "!/"]),
    st.lists(st.sampled_from(SEGMENTS), min_size=1, max_size=5),
    st.sampled_from(["", "", "/", " "]),
)


def assert_git_agrees(repo, lines):
    repo.write({".instructions/.gitignore": "\n".join(lines)})
    shown = repo.git("ls-files", "--others", "--exclude-standard", "*.md").stdout.split()
    assert sorted(each["path"] for each in repo.json("list")["documents"]) == sorted(shown)


@pytest.fixture
def with_documents(repo):
    repo.write({f".instructions/{name}": "Text.\n" for name in DOCUMENTS}).git("init")
    return repo


@pytest.mark.parametrize("line", ["*-*-*-*.md", "*-*-*-*", "*/*/*/*/*", "**/*a*/**/*c*/**"])
def test_a_pattern_with_many_stars_hides_what_git_hides(with_documents, line):
    assert_git_agrees(with_documents, [line])


@given(st.lists(ignore_lines, min_size=1, max_size=4))
@settings(max_examples=int(os.environ.get("FUZZ", 60)))
def test_any_gitignore_hides_what_git_hides(with_documents, lines):
    assert_git_agrees(with_documents, lines)


def test_guard_diff_holds_a_branch_to_the_patterns_after_an_exception(repo):
    repo.add("r", enforce={"deny_edit": ["db/*", "!db/*.sql", "db/schema.sql"]}).build()
    repo.commit().add("r").write({"db/seed.sql": "", "db/schema.sql": ""}).build()
    assert repo.error("guard", "--diff", "HEAD")["path"] == "db/schema.sql"


def test_a_conflict_between_our_own_servers_is_mended_by_a_build(repo):
    def with_servers(*names):
        repo.config(agents=["claude", "codex"], servers={name: {"command": name} for name in names}).build()
        return repo

    repo.write({".mcp.json": '{\n  "mcpServers": {\n    "own": {"command": "own"}\n  }\n}\n'})
    with_servers("a").commit().git("switch", "-c", "other")
    with_servers("a", "b").commit().git("switch", "main")
    with_servers("a", "c").commit().git("merge", "other", check=False)
    conflicted = repo.read(".mcp.json")
    assert "<<<<<<<" in conflicted and "<<<<<<<" in repo.read(".codex/config.toml")
    repo.config(agents=["claude", "codex"], servers={name: {"command": name} for name in "abc"})
    repo.replace(".mcp.json", "=======\n", '=======\n"theirs": {"command": "x"},\n')
    assert repo.error()["code"] == "invalid-settings"
    repo.write({".mcp.json": conflicted}).build()
    assert json.loads(repo.read(".mcp.json"))["mcpServers"].keys() == {"own", "a", "b", "c"}
    assert conflicted in repo.backups()


def test_the_run_bit_in_git_counts_where_the_disk_has_none(repo, tmp_path):
    script = ".instructions/skills/a/run.sh"
    repo.config().add("skills/a/SKILL", name="a", description="D.").write({script: "true\n"}).build()
    repo.commit().git("config", "core.filemode", "false")
    repo.git("update-index", "--chmod=+x", script)
    assert "stale-output" in repo.codes("check", status=1)
    repo.build()
    repo.commit().git("clone", ".", tmp_path / "clone")
    Repo(tmp_path / "clone").run("check")


@pytest.mark.parametrize("forgotten", [".claude/rules/b.md", ".instructions/b.md"])
def test_the_pre_commit_hook_fails_while_a_clone_would(repo, forgotten):
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    arguments = hooks[0]["entry"].split()[1:]
    repo.config().add("a").add("b", scope="*.py").build()
    repo.commit().git("rm", "--cached", forgotten)
    assert repo.error(*arguments)["code"] == "untracked-file"
    repo.git("add", forgotten)
    repo.add("draft", status="draft").run(*arguments)


@pytest.mark.parametrize("command", [["affected"], ["guard", "--diff"]])
def test_the_earlier_text_of_a_checked_file_is_not_fetched_for_a_partial_clone(repo, command):
    repo.config(enforce="ci").add("a", scope="*.txt", enforce={"deny_text": "TODO"}).build()
    repo.write({"a.txt": "TODO  # instructc-allow a: old\n"}).commit().git("tag", "base")
    repo.append("a.txt", "TODO\n").commit().git("config", "uploadpack.allowFilter", "true")
    checkout = clone(repo, "--filter=blob:none")
    packs = checkout.root / ".git/objects/pack"
    before = set(packs.iterdir())
    assert "git failed" in checkout.run(*command, "base", status=1)
    assert set(packs.iterdir()) == before
