"""What Cursor's SDK uploads, and its hooks around tools. Its server decides what the model then gets."""

import json
import shutil
from pathlib import Path

import pytest

from tests.conformance.cursor import CursorWorker
from tests.conformance.test_delivery import markers
from tests.conformance.test_hooks import AGENTS, TEAM_SCRIPT, add_rule, assert_steps, build
from tests.repo import by_name


@pytest.fixture
def cursor(repo):
    return CursorWorker(repo.config(agents=AGENTS, inject=True))


@pytest.mark.parametrize("agents", [["claude", "codex", "cursor"], AGENTS])
def test_it_uploads_each_text_once_with_its_trigger_as_explain_says(cursor, agents):
    repo = cursor.repo.config(agents=agents)
    add_rule(add_rule(repo, "root"), "folder", scope="web/**")
    add_rule(add_rule(repo, "suffix", scope="*.{ts,tsx}"), "asked", when="releasing: a tag")
    add_rule(repo, "claudes", agents=["claude"])
    repo.add("skills/ship/SKILL", name="ship", description="Ship it.")
    repo.add("subagents/review", description='Reviews: "all" of it.')
    build(repo, "web/a.ts")
    cursor.run()
    rules = cursor.uploaded["rules"]
    uploaded = markers(" ".join(rule["content"] for rule in rules))
    assert uploaded == dict.fromkeys(["root", "folder", "suffix", "asked"], 1)
    triggers = {name: rule["type"] for rule in rules for name in markers(rule["content"])}
    assert triggers["suffix"] == {"fileGlobbed": {"globs": ["**/*.ts", "**/*.tsx"]}}
    assert "releasing" in triggers["asked"]["agentFetched"]["description"]
    explained = repo.run("explain", "web/a.ts", "--agent", "cursor", "--text")
    assert markers(explained) == dict.fromkeys(["root", "folder", "suffix"], 1)
    assert [Path(each["fullPath"]).parent.name for each in cursor.uploaded["agentSkills"]] == ["ship"]
    assert [each["description"] for each in cursor.uploaded["customSubagents"]] == ['Reviews: "all" of it.']


def test_a_rule_is_injected_once_and_a_must_rule_before_the_write(cursor):
    add_rule(add_rule(cursor.repo, "plain", scope="*.css"), "must", scope="*.sql", priority="must")
    build(cursor.repo)
    steps = [
        (cursor.create("a.css"), "plain"),
        (cursor.create("b.css"),),
        (cursor.create("a.sql"), "must"),
        (cursor.create("a.sql"),),
    ]
    assert_steps(cursor, steps)
    assert cursor.repo.has("a.sql")


def test_the_teams_hooks_run_once_around_tools(cursor):
    hooks = [{"event": event, "run": "python3 team.py"} for event in ("before-command", "after-edit")]
    build(cursor.repo.config(agents=AGENTS, hooks=by_name(hooks)).write({"team.py": TEAM_SCRIPT}))
    turns = cursor.run(cursor.shell("touch refused"), cursor.create("faulty.py"))
    logged = map(json.loads, cursor.repo.read("calls.log").splitlines())
    assert [call["event"] for call in logged] == ["before-command", "after-edit"]
    assert (markers(turns[-1]), cursor.repo.has("refused")) == ({"objection": 2}, False)


@pytest.mark.parametrize("shell", ["fish", "zsh"])
@pytest.mark.parametrize("agents", [["cursor"], ["claude"]])
def test_it_is_held_in_any_login_shell_and_by_claudes_entry_alone(cursor, shell, agents):
    build(add_rule(cursor.repo.config(agents=agents), "edit", when="never", enforce={"deny_edit": "gen/**"}))
    turns = cursor.run(cursor.create("gen/a"), shell=shutil.which(shell))
    assert (markers(turns[-1]), cursor.repo.has("gen/a")) == ({"edit": 1}, False)
