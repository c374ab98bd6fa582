"""`enforce`: settings, the hook, and `guard --diff`."""

import json
import subprocess
import sys

import pytest

SETTINGS = ".claude/settings.json"
ENFORCE = {"deny_edit": ["gen/**", "*.lock"], "deny_command": ["git push --force", "rm -rf", "./deploy.sh"]}


@pytest.fixture
def guarded(repo):
    repo.add("decisions/why", "# Generated\n\nCopies drift.").add(
        "r", "Run make.", enforce=ENFORCE, implements="why"
    )
    repo.add("s", enforce={"deny_edit": ["db/**", "!db/seed.sql"]}).write(
        {"gen/a.py": "", "src/a.py": ""}
    ).build()
    return repo


def status(repo, tool, **given):
    call = {"hook_event_name": "PreToolUse", "cwd": str(repo.root), "tool_name": tool, "tool_input": given}
    return repo.invoke("guard", input=json.dumps(call)).exit_code


def test_entries_join_the_users_settings_and_go_with_the_rule(repo):
    own = {
        "model": "é",
        "permissions": {"deny": ["Bash(rm -rf *)"]},
        "hooks": {"PreToolUse": [{"matcher": "x"}]},
    }
    text = json.dumps(own, indent=4, ensure_ascii=False) + "\n"
    repo.write({SETTINGS: text}).add("r", enforce=ENFORCE).build()
    merged = json.loads(repo.read(SETTINGS))
    assert {"Bash(rm -rf *)", "Edit(/gen/**)", "Bash(git push --force *)"} < set(
        merged["permissions"]["deny"]
    )
    assert "instructc guard" in merged["hooks"]["PreToolUse"][1]["hooks"][0]["command"]
    assert "instructc guard" in repo.read(".cursor/hooks.json")
    repo.replace(SETTINGS, "é", "è").run("check")
    repo.add("r").build()
    assert repo.read(SETTINGS) == text.replace("é", "è")
    assert not repo.has(".cursor/hooks.json")


def test_a_removed_entry_is_drift(guarded):
    assert guarded.replace(SETTINGS, "Edit(/gen/**)", "Edit(/x)").codes("check", status=1) == ["stale-output"]


@pytest.mark.parametrize("text", ["{broken", "[]", '{"permissions": {"deny": "x"}}'])
def test_faulty_settings_are_left_as_they_are(repo, text):
    assert repo.write({SETTINGS: text}).add("r", enforce=ENFORCE).error()["code"] == "invalid-settings"


@pytest.mark.parametrize(
    "command",
    [
        "git push --force",
        "make && git push origin main --force",
        "true\ngit  push '--force'",
        "sh -c 'cd x; git push --force'",
        'bash -lc "sh -c \\"git push --force\\""',
        "git -C . -c a=b push --force",
        "A=1 sudo -u me env B=2 /usr/bin/git push --force",
        'echo "$(git push --force)"',
        "if true; then (rm -f -r x); fi",
        "bash <<EOF\ngit push --force\nEOF",
        "eval git push --force",
        "./deploy.sh prod",
        "echo x > gen/a.py",
        "rm -r gen",
        "cp src/a.py gen/",
        "git mv gen/a.py b",
        "(cd src && ls); echo x > gen/a.py",
        "cd src && sed -i s/a/b/ ../gen/a.py",
    ],
)
def test_a_denied_command_is_seen_through(guarded, command):
    assert status(guarded, "Bash", command=command) == 2


@pytest.mark.parametrize(
    "command",
    [
        "git push --force-with-lease",
        "git push && ls --force",
        "echo 'git push --force; $(rm -rf x)'",
        "git commit -m 'git push --force'  # rm -rf",
        "cat <<EOF > notes\ngit push --force\nEOF",
        "rm -r src",
        "cd gen; ls 2>&1",
        "(cd gen && ls); touch notes",
        "cd gen && cd - && touch notes ~/a.lock",
        "cat > a.sh <<EOF\nrm -rf x\nEOF",
        "cp gen/a.py src/ 2>&1",
        "echo 'unclosed",
    ],
)
def test_a_harmless_neighbour_passes(guarded, command):
    assert status(guarded, "Bash", command=command) == 0


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("gen/a.py", 2),
        ("src/../gen/new.py", 2),
        ("alias/a.py", 2),
        ("x/a.lock", 2),
        ("db/a.sql", 2),
        ("db/seed.sql", 0),
        ("src/gen/a.py", 0),
        ("../gen/a.py", 0),
    ],
)
def test_edits(guarded, path, expected):
    assert status(guarded.link("alias", "gen"), "Write", file_path=f"{guarded.root}/{path}") == expected
    assert status(guarded, "Read", file_path=path) == 0


def test_the_process_answers_cursor_with_the_rules_words_and_its_decision(guarded):
    call = json.dumps({"hook_event_name": "beforeShellExecution", "command": "rm -rf x"})
    command = [sys.executable, "-X", "importtime", "-m", "instructc", "guard"]
    done = subprocess.run(command, cwd=guarded.root, input=call, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["permission"]) == (0, "deny")
    assert "Run make.\nRule: .instructions/r.md\nWhy: Generated: Copies drift." in done.stderr
    assert "click" not in done.stderr


def test_input_that_is_no_tool_call_blocks_nothing(guarded):
    assert "cannot be read" in guarded.run("guard", input="[")


def test_diff_fails_on_a_denied_path_that_this_branch_changed(guarded):
    guarded.commit().git("checkout", "-b", "work")
    guarded.write({"src/a.py": "x"}).commit().git("checkout", "main")
    guarded.write({"gen/b.py": "x"}).commit().git("checkout", "work")
    guarded.run("guard", "--diff", "main")
    guarded.git("mv", "gen/a.py", "src/b.py")
    found = guarded.write({"new.lock": ""}).diagnostics("guard", "--diff", "main", status=1)
    assert [d["path"] for d in found] == ["gen/a.py", "new.lock"]
    assert "no commit" in guarded.run("guard", "--diff", "--output=x", status=2)


def test_a_branch_cannot_lift_a_rule_for_itself(guarded):
    guarded.commit().remove(".instructions/r.md").write({"gen/a.py": "x"}).build()
    assert [d["path"] for d in guarded.diagnostics("guard", "--diff", "HEAD", status=1)] == ["gen/a.py"]


def test_diff_passes_what_a_build_writes_or_removes_in_a_denied_folder(guarded):
    guarded.add("g", "One.", scope="gen/**").build()
    guarded.commit().add("g", "Two.", scope="gen/**").build()
    guarded.run("guard", "--diff", "HEAD")
    guarded.replace("gen/AGENTS.md", "Two", "Three").run("guard", "--diff", "HEAD", status=1)
    guarded.remove(".instructions/g.md").run("build", "--force")
    guarded.run("guard", "--diff", "HEAD")


@pytest.mark.parametrize(("command", "expected"), [("rm -r api", 2), ("mv api x", 2), ("cp a api", 0)])
def test_a_folder_that_holds_a_denied_one_cannot_go(repo, command, expected):
    repo.write({"api/gen/a.py": ""}).add("r", enforce={"deny_edit": "api/gen/**"}).build()
    assert status(repo, "Bash", command=command) == expected
