"""The guard's replies, with the real clients that run Claude Code's hooks."""

import pytest

from tests.conformance.clients import CLIENTS

SHELL_TOOLS = {"claude": "Bash", "copilot": "bash"}
APPROVALS_OFF = {"claude": ["--allowedTools", "Bash"], "copilot": ["--allow-all-tools"]}


@pytest.fixture
def guarded(repo):
    enforce = {"deny_edit": "gen/**", "deny_command": "git tag"}
    repo.config(agents=["claude", "copilot"]).add(
        "r", "ZZ_words", when="never", summary="No.", enforce=enforce
    )
    repo.write({"gen/old": "x\n", "src/old": "x\n"}).build()
    return repo.commit()


def shell_call(name, command):
    return SHELL_TOOLS[name], {"command": command, "description": "Run it"}


def test_copilot_patches_an_allowed_path_and_is_told_the_rule_for_a_denied_one(guarded):
    bodies = ["*** Add File: src/a\n+x", "*** Add File: gen/a\n+x", "*** Delete File: gen/old"]
    calls = [("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n") for body in bodies]
    arguments = [*APPROVALS_OFF["copilot"], "--model", "gpt-5.4"]  # A model that edits by patch.
    sent = CLIENTS["copilot"].converse(guarded, calls=calls, arguments=arguments)
    assert [path for path in ("src/a", "gen/a", "gen/old") if guarded.has(path)] == ["src/a", "gen/old"]
    assert "ZZ_words" not in sent[1]
    assert "does not allow edits of gen/a.\n\nZZ_words" in sent[2]


@pytest.mark.parametrize("name", SHELL_TOOLS)
def test_a_refusal_shows_the_rules_words(guarded, name):
    calls = [shell_call(name, "touch made"), shell_call(name, "git -C . tag one")]
    sent = CLIENTS[name].converse(guarded, calls=calls, arguments=APPROVALS_OFF[name])
    assert guarded.has("made")
    assert guarded.git("tag").stdout == ""
    assert "does not allow `git tag`.\n\nZZ_words" in sent[2]
