"""The model reads what the author wrote, and each client accepts what we write."""

import pytest

from tests.repo import bullets, document

SIX = ["claude", "codex", "cursor", "copilot", "gemini", "opencode"]
AWK = "Run `awk '{print $1}'`, for $0.02."


@pytest.fixture
def team(repo):
    return repo.config(agents=SIX)


def messages(diagnostics, code):
    return " ".join(each["message"] for each in diagnostics if each["code"] == code)


def test_a_numbered_variable_in_a_command_gets_the_clients_own_escape(team):
    team.add("commands/note", AWK).build()
    for path in (".claude/commands/note.md", ".github/skills/note/SKILL.md"):
        assert team.read(path).count("{print \\$1}'`, for \\$0.02.") == 2  # The description too.
    assert "{print $!`:`1}" in team.read(".opencode/commands/note.md")


def test_in_a_skill_only_claudes_copy_has_it_and_cursor_reads_the_other(team):
    team.add("skills/a/SKILL", f"{AWK} Fix $0 now.", name="a", description="D.").build()
    assert "{print \\$1}'`, for \\$0.02. Fix $0 now." in team.read(".claude/skills/a/SKILL.md")
    assert AWK in team.read(".agents/skills/a/SKILL.md")
    assert "/skills/a/" in team.read(".claude/.cursorignore")
    team.add("skills/a/SKILL", AWK, name="a", description="D.", **{"argument-hint": "file"}).build()
    assert AWK in team.read(".claude/skills/a/SKILL.md")
    assert not team.has(".claude/.cursorignore")


def test_the_arguments_end_at_their_last_ascii_letter(team):
    team.add("commands/fix", "$ARGUMENTS\u3092\u76f4\u3059", description="D.").build()
    assert "{{args}}\u3092" in team.read(".gemini/commands/fix.toml")
    assert "\n$ARGUMENTS\u3092" in team.read(".claude/commands/fix.md")


def test_a_file_name_keeps_combining_marks(repo):
    title = "\u0939\u093f\u0928\u094d\u0926\u0940"
    repo.config().run("new", "rule", title)
    assert repo.has(f".instructions/rules/{title}.md")


def test_no_client_can_take_a_name_or_a_description_for_a_number(team):
    team.add("subagents/1e3", description="0o17")
    team.write(
        {".instructions/skills/2024/SKILL.md": "---\nname: 2024\ndescription: true\n---\nSteps.\n"}
    ).build()
    assert 'name: "1e3"\ndescription: "0o17"' in team.read(".claude/agents/1e3.md")
    assert 'name: "2024"\ndescription: "true"' in team.read(".claude/skills/2024/SKILL.md")


def test_cursor_gets_a_description_without_yamls_quotes(team):
    team.add("subagents/a", description='Use when: it\'s "done"\nor #2').build()
    assert '\ndescription: Use when: it\'s "done" or #2\n' in team.read(".cursor/agents/a.md")


def test_gemini_keeps_a_subagent_whose_server_it_cannot_name(repo):
    repo.config(agents=["gemini"], servers={"my_notes": {"command": "notes"}})
    found = repo.add("subagents/a", description="D.", access="read-only", requires="server:my_notes").build()
    assert "my_notes" in messages(found, "missing-server")
    assert "my_notes" not in repo.read(".gemini/agents/a.md")


def test_a_name_of_the_clients_own_is_a_warning(repo):
    repo.config(servers={"workspace": {"command": "a"}}).add("commands/clear").add(
        "subagents/explore", description="D."
    )
    said = messages(repo.build(), "built-in-name")
    assert all(name in said for name in ("workspace", "clear", "explore"))


def test_a_name_that_windows_cannot_check_out_is_refused(team):
    assert team.add("commands/a", name="aux").error()["code"] == "invalid-prompt"


@pytest.mark.parametrize("agents", [["claude", "cursor"], ["claude", "cursor", "copilot"]])
def test_cursor_gets_the_root_text_once_beside_an_inline_entry(repo, agents):
    repo.config(agents=agents, claude={"entry": "inline"}).add("a", "See [it](../README.md).").build()

    def times():
        [cursor] = repo.json("explain", "--agent", "cursor")["agents"].values()
        return next(row["times"] for row in cursor["documents"] if row["id"] == "a")

    assert times() == 1
    repo.remove(".claude/.cursorignore")
    assert times() == 2


def test_compatibility_and_a_copilot_subagent_have_limits(team):
    team.add("skills/a/SKILL", name="a", description="D.", compatibility="x" * 501)
    said = messages(team.add("subagents/b", bullets("b", 300, 100), description="D.").build(), "over-limit")
    assert "500" in said and "30,000 for copilot" in said


def test_a_skill_whose_dollar_claude_fills_in_today_stays_in_place(repo):
    skill = document("Run `gh issue view $0`.", name="fix", description="Fixes.")
    assert "argument-hint" in repo.write({".claude/skills/fix/SKILL.md": skill}).run("init", "--all")
    assert repo.read(".claude/skills/fix/SKILL.md") == skill


def test_an_edit_beside_an_escaped_dollar_is_absorbed(repo):
    repo.add("skills/s/SKILL", 'Run `awk "{print $1}"` now.', description="x").build()
    repo.replace(".claude/skills/s/SKILL.md", "now", "later").run("absorb")
    assert '{print $1}"` later.' in repo.read(".instructions/skills/s/SKILL.md")


def test_a_persons_cursorignore_stays(repo):
    repo.write({".claude/.cursorignore": "mine\n"}).config(claude={"entry": "inline"}).add("a").build()
    assert repo.read(".claude/.cursorignore") == "mine\n"
