"""Each client's input and reply, patches, `deny_edit`'s meaning, and failing open."""

import json
import re
import subprocess
import sys

import pytest

from tests.guarding import ask, claude, copilot, is_refused

GUARDS = ".instructions/generated/guard"


@pytest.fixture
def guarded(repo):
    repo.add("r", "Run make.", enforce={"deny_edit": "gen/**", "deny_command": "git tag"}).build()
    return repo


def claudes_hook(repo):
    return json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"][0]


@pytest.mark.parametrize("tool", ["Bash", "PowerShell", "Monitor", "Write"])
def test_claude_calls_the_hook_for_each_tool_that_runs_or_edits(guarded, tool):
    assert re.fullmatch(claudes_hook(guarded)["matcher"], tool)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "null",
        "{}",
        '{"tool_name": 1}',
        '{"tool_name": "Bash", "tool_input": [1]}',
        "[" * 9999,
        b"\xff",
    ],
    ids=range(8),
)
def test_unknown_input_passes(guarded, text):
    result = guarded.invoke("guard", input=text)
    assert (result.exit_code, result.stdout) == (0, "")


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n{}", "[]", "{}", "", '{"agents": [], "deny_command": 1}'])
def test_a_corrupt_rule_file_is_named_and_the_others_hold(guarded, text):
    guarded.add("a", enforce={"deny_command": ["git tag", "ls"]}).build()
    guarded.write({f"{GUARDS}/a.json": text})
    assert is_refused(guarded, "Bash", command="git tag a")
    result = ask(guarded, claude(guarded, "Bash", {"command": "ls"}))
    assert result.exit_code == 0
    assert "a.json" in result.stderr
    assert "a.json" in json.loads(result.stdout)["systemMessage"]


@pytest.mark.parametrize("shape", [str, lambda patch: {"input": patch}, lambda p: json.dumps({"patch": p})])
@pytest.mark.parametrize(
    ("body", "is_denied"),
    [
        ("*** Add File: gen/a\n+x", True),
        ("*** Add File: a\r\n+x\r\n*** Delete File: gen/a\r", True),
        ("*** Update File: gen/a\n*** Move to: a", True),
        ("*** Update File: a\n*** Move to: gen/a", True),
        ("*** Add File: src/gen/a\n+git tag a > gen/a", False),
        ("*** Update File: a\n@@\n *** Add File: gen/a\n+*** Add File: gen/b", False),
    ],
)
def test_copilots_patch_is_read(guarded, shape, body, is_denied):
    result = ask(guarded, copilot(guarded, "Edit", shape(f"*** Begin Patch\n{body}\n*** End Patch\n")))
    assert result.exit_code == 0
    if is_denied:
        assert "Run make." in json.loads(result.stdout)["hookSpecificOutput"]["permissionDecisionReason"]
    else:
        assert result.output == ""


def test_a_file_may_hold_the_text_of_a_patch(guarded):
    patch = "*** Begin Patch\n*** Add File: gen/a\n+x\n*** End Patch\n"
    assert not is_refused(guarded, "Write", file_path="notes.md", content=patch)


@pytest.mark.parametrize(
    ("tool", "is_denied"), [("create_file", True), ("read_file", False), ("Read", False)]
)
def test_copilot_may_read_what_it_may_not_edit(guarded, tool, is_denied):
    assert ("deny" in ask(guarded, copilot(guarded, tool, {"filePath": "gen/a"})).stdout) == is_denied


def test_a_rule_holds_for_the_agents_that_it_names(repo):
    repo.config(agents=["claude", "copilot"]).add(
        "r", agents=["claude"], enforce={"deny_command": "ls"}
    ).build()
    assert is_refused(repo, "Bash", command="ls")
    assert ask(repo, copilot(repo, "Bash", {"command": "ls"})).output == ""


def test_the_hook_imports_nothing_slow(guarded):
    command = [sys.executable, "-X", "importtime", "-m", "instructc", "guard"]
    call = json.dumps(claude(guarded, "Bash", {"command": "touch gen/a"}))
    done = subprocess.run(command, input=call, capture_output=True, text=True, cwd=guarded.root)
    _, _, ours = done.stderr.partition("| instructc\n")
    imported = set(re.findall(r"\| +(\S+)\n", ours))
    assert done.returncode == 2
    assert "instructc.schemas.patterns.globs" in imported
    assert not imported & {
        "bracex",
        "click",
        "dataclasses",
        "instructc.targets.registry",
        "pathlib",
        "typing",
    }


PATHS = [
    "App.xcodeproj/project.pbxproj",
    "ios/B.xcodeproj/x/y",
    "App.swift",
    "a.lock/x",
    "db/a",
    "db/s1",
    "db/s2",
]


@pytest.mark.parametrize(
    "patterns",
    [
        ["*.xcodeproj"],
        ["/*.xcodeproj"],
        ["*.xcodeproj", "!B.*"],
        ["App.*", "*.lock"],
        ["db/*", "!db/s*", "db/s2"],
    ],
)
def test_deny_edit_means_what_gitignore_means(repo, patterns):
    repo.add("r", enforce={"deny_edit": patterns}).build()
    repo.commit().write(dict.fromkeys(PATHS, "x"))
    in_diff = {found["path"] for found in repo.diagnostics("guard", "--diff", "HEAD", status=1)}
    in_hook = {path for path in PATHS if is_refused(repo, "Write", file_path=path)}
    repo.write({".gitignore": "\n".join(patterns)})
    assert in_hook == in_diff == set(repo.git("check-ignore", *PATHS).stdout.split())


def test_permissions_cover_a_denied_folder(repo):
    repo.add("r", enforce={"deny_edit": "*.xcodeproj"}).build()
    assert (
        "Edit(/**/*.xcodeproj/**/*)" in json.loads(repo.read(".claude/settings.json"))["permissions"]["deny"]
    )


def test_gits_own_files_are_denied_only_by_name(repo):
    repo.add("r", enforce={"deny_edit": ["config", ".git/hooks/**"]}).build()
    assert is_refused(repo, "Write", file_path=".git/hooks/pre-commit")
    assert not is_refused(repo, "Write", file_path=".git/config")


def test_a_rule_file_of_the_first_release_holds(repo):
    rule = {
        "agents": [],
        "deny_edit": ["**/*.lock"],
        "allow_edit": [],
        "deny_command": ["rm -rf"],
        "reason": "No.",
    }
    repo.write({f"{GUARDS}/r.json": json.dumps(rule)})
    assert is_refused(repo, "Write", file_path="a.lock")
    assert is_refused(repo, "Bash", command="rm -rf a")
