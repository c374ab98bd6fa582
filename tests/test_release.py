"""What was stored with a release still opens, and what was written against it still works.

tools/record_release.py made each record from the installed release. A failure is a broken promise:
mend the code, and leave the record as it is.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import guarding
from tests.repo import PROJECT
from tools import record_release

CONFIG = ".instructions/config.yaml"
REMOVED = ("instructc init --keep-size",)
"""On purpose. CHANGELOG.md has the upgrade steps."""
RECORDS = [
    json.loads(path.read_text("utf-8")) for path in sorted(PROJECT.glob("tests/data/release-*/record.json"))
]
STORED = {
    f"{record['version']} {name}": files
    for record in RECORDS
    for name, files in record["repositories"].items()
}
each_record = pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["version"])


@pytest.fixture(params=STORED)
def stored(repo, request):
    """A repository as a release left it."""
    record_release.write_files(repo.root, STORED[request.param])
    return repo


def source_of(repo):
    written_by_us = (CONFIG, ".instructions/generated/", ".instructions/outputs.lock")
    return {
        name: data
        for name, data in repo.files().items()
        if name.startswith(".instructions/") and not name.startswith(written_by_us)
    }


def arrivals(repo):
    agents = repo.json("explain")["agents"]
    return {(name, row["id"]): row["arrives"] for name in agents for row in agents[name]["documents"]}


def claude_settings(repo):
    return json.loads(repo.read(".claude/settings.json"))


def run_hook(repo, command, call):
    """Runs a stored hook entry through the shell, as an agent does."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        shell=True,
        cwd=repo.root,
        env=os.environ | {"PATH": path},
        input=json.dumps({"session_id": "one"} | call),
        capture_output=True,
        text=True,
    )


def claudes_reason_to_refuse(process):
    """Claude Code takes exit status 2 for a refusal, and so a decision in JSON."""
    if process.returncode == 2:
        return process.stderr
    answer = json.loads(process.stdout)["hookSpecificOutput"]
    assert (process.returncode, answer["permissionDecision"]) == (0, "deny")
    return answer["permissionDecisionReason"]


def missing(recorded, today):
    return sorted(set(recorded).difference(today))


def test_each_release_is_on_record():
    assert [record["version"] for record in RECORDS] == ["0.1.0", "0.2.0", "0.3.0"]


def test_it_builds_without_force_or_a_change_of_a_document(stored):
    source, names = source_of(stored), list(stored.files())
    delivered = arrivals(stored)
    stored.build()
    assert arrivals(stored) == delivered
    assert "version: 2" in stored.read(CONFIG)
    assert "stepped-down" in stored.codes("lint", "--all")
    assert source_of(stored) == source
    assert missing(names, stored.files()) == []
    assert stored.backups() == []


def test_a_build_keeps_the_persons_settings_and_doubles_no_entry(stored):
    denied = claude_settings(stored)["permissions"]["deny"]
    stored.build()
    settings = claude_settings(stored)
    assert settings["model"] == "opus"
    assert [settings["permissions"]["deny"].count(entry) for entry in denied] == [1] * len(denied)
    assert len(settings["hooks"]["PreToolUse"]) == 1
    assert len(json.loads(stored.read(".cursor/hooks.json"))["hooks"]["beforeShellExecution"]) == 1


def test_the_releases_entries_go_with_their_rule(stored):
    without_hooks = re.sub(r"(?m)^(inject|hooks):.*\n", "", stored.read(CONFIG))
    record_release.write_files(stored.root, {CONFIG: without_hooks})
    (stored.root / ".instructions/rules/logging.md").unlink(missing_ok=True)
    stored.remove(".instructions/rules/client.md").build()
    assert claude_settings(stored) == {"model": "opus", "permissions": {"deny": ["Read(.env)"]}}
    assert not stored.has(".cursor/hooks.json")


@pytest.mark.parametrize(
    ("output", "text", "document"),
    [
        ("AGENTS.md", "A small shop.", "guides/overview.md"),
        (".claude/rules/python.md", "Annotate each function.", "rules/python.md"),
        (".cursor/rules/python.mdc", "Annotate each function.", "rules/python.md"),
    ],
)
def test_a_hand_edit_under_the_releases_lock_is_kept_and_absorbed(stored, output, text, document):
    expected = source_of(stored)
    path = f".instructions/{document}"
    expected[path] = expected[path].replace(text.encode(), f"{text} By hand.".encode())
    stored.replace(output, text, f"{text} By hand.")
    assert stored.error("build")["path"] == output
    stored.run("absorb")
    assert source_of(stored) == expected
    stored.build()
    assert "By hand." in stored.read(output)


@pytest.mark.parametrize(
    ("tool", "key", "denied", "allowed"),
    [
        ("Write", "file_path", "gen/client.ts", "notes.txt"),
        ("Bash", "command", "git push origin --force", "git push origin"),
    ],
)
def test_claudes_hook_refuses_and_allows_before_any_build(stored, tool, key, denied, allowed):
    command = claude_settings(stored)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    refusal = run_hook(stored, command, guarding.claude(stored, tool, {key: denied}))
    assert "Never edit the client by hand." in claudes_reason_to_refuse(refusal)
    consent = run_hook(stored, command, guarding.claude(stored, tool, {key: allowed}))
    assert (consent.returncode, consent.stdout, consent.stderr) == (0, "", "")


def test_cursors_hook_refuses_and_allows_before_any_build(stored):
    command = json.loads(stored.read(".cursor/hooks.json"))["hooks"]["beforeShellExecution"][0]["command"]
    refusal = run_hook(stored, command, guarding.cursor(stored, "git push --force"))
    assert json.loads(refusal.stdout)["permission"] == "deny"
    consent = run_hook(stored, command, guarding.cursor(stored, "git push"))
    assert (consent.returncode, consent.stderr) == (0, "")
    assert "deny" not in consent.stdout


@each_record
def test_every_command_flag_and_choice_remains(record):
    gone = missing(record["command_line"], record_release.command_line())
    assert [line for line in gone if not line.startswith(REMOVED)] == []


@pytest.mark.parametrize(
    ("record", "run"),
    [
        pytest.param(record, run, id=f"{record['version']} {run['line']}")
        for record in RECORDS
        for run in record["runs"]
    ],
)
def test_a_command_keeps_its_exit_status_and_json(repo, record, run):
    today = record_release.run(repo.root, record["repositories"]["default"], run["line"], run["edits"])
    assert today["status"] == run["status"]
    # A list of remarks may be empty now: those that version 1 repeated are made once.
    has_remarks = run["status"] or "$.diagnostics[]: dict" in today["types"]
    expected = [each for each in run["types"] if has_remarks or not each.startswith("$.diagnostics[]")]
    assert missing(expected, today["types"]) == []


@each_record
def test_the_api_keeps_its_names_parameters_and_attributes(repo, record):
    record_release.write_files(repo.root, record["repositories"]["linked"])
    assert missing(record["api"], record_release.api(repo.root)) == []
