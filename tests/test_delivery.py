"""`diff` goes by what `explain` shows: the agents' reader models, hooks and denials included."""

import pytest

from tests.repo import PROJECT


def losses(repo):
    """The reason of each loss, by id and agent. It asserts that `--strict` agrees."""
    found = {(d["id"], d["agent"]): d["reason"] for d in repo.json("diff")["deliveries"] if d["is_loss"]}
    repo.run("diff", "--strict", status=int(bool(found)))
    return found


@pytest.mark.parametrize("folder", ["", "web/"])
def test_a_file_that_hides_ours_is_a_loss(repo, folder):
    repo.write({"web/x": ""}).add("a", scope=f"{folder}**").build()
    repo.commit().write({f"{folder}AGENTS.override.md": "Mine.\n"})
    assert list(losses(repo)) == [("a", "codex")]
    assert f"{folder}AGENTS.override.md" in losses(repo)["a", "codex"]


def test_it_is_none_if_git_ignores_that_file(repo):
    repo.write({".gitignore": "*.override.md\n"}).add("a").build()
    assert repo.commit().write({"AGENTS.override.md": "Mine.\n"}).json("diff")["deliveries"] == []


def test_a_template_that_puts_documents_in_a_comment_is_a_loss(repo):
    default = (PROJECT / "targets/templates/AGENTS.md.j2").read_text("utf-8")
    wrapped = default.replace("{{ document.text }}", "<!--\n{{ document.text }}\n-->")
    repo.add("a").commit().write({".instructions/templates/AGENTS.md.j2": wrapped})
    assert "inside a comment" in losses(repo)["a", "claude"]


@pytest.mark.parametrize(
    ("enforce", "lifted"),
    [
        (None, "edits of `gen/**`"),
        ({"deny_edit": "gen/a/**", "deny_command": "git push -f"}, "edits of `gen/**`"),
        ({"deny_edit": "gen/**", "deny_command": "git push -f origin"}, "`git push -f`"),
        ({"deny_edit": ["gen/**", "lib/**"], "deny_command": "git push"}, ""),
    ],
)
@pytest.mark.parametrize("by_successor", [False, True])
def test_a_lifted_denial_is_a_loss(repo, enforce, lifted, by_successor):
    repo.add("a", enforce={"deny_edit": "gen/**", "deny_command": "git push -f"}).commit()
    if by_successor:
        repo.add("b", "Other.", supersedes="a", enforce=enforce)
    else:
        repo.add("a", enforce=enforce)
    found = losses(repo)
    assert bool(found) == bool(lifted)
    assert lifted in found.get(("a", "claude"), "")


def test_a_hook_that_is_removed_or_switched_off_is_a_loss(repo):
    repo.config(hooks={"test": {"event": "stop", "run": "make test"}}).add(
        "a", enforce={"deny_edit": "x"}
    ).build()
    repo.commit().replace(".claude/settings.json", "{", '{"disableAllHooks": true,')
    assert set(losses(repo)) == {("a", "claude"), ("hook:test", "claude")}
    assert losses(repo.commit().config())["hook:test", "codex"] == "removed"


def test_a_hand_written_file_that_goes_is_a_loss_unless_its_text_stays(repo):
    repo.add("a").build()
    repo.write({".claude/rules/mine.md": "Use tabs here.\n"}).commit().remove(".claude/rules/mine.md")
    assert list(losses(repo)) == [(".claude/rules/mine.md", "claude")]
    assert losses(repo.add("mine", "Use tabs here.")) == {}
