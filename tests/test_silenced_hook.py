"""Where the hook does not run, `check` and `explain` say so."""

import json

import pytest

SETTINGS = ".claude/settings.json"


@pytest.fixture
def held(repo):
    repo.write({"web/a": ""}).config(agents=["claude", "gemini"]).add(
        "a", enforce={"deny_edit": "gen/**"}
    ).build()
    return repo


def reason(repo, *flags):
    [agent] = repo.json("explain", *flags)["agents"].values()
    return next(row["reason"] for row in agent["documents"] if row["id"] == "a")


def edited(repo, path, change):
    settings = json.loads(repo.read(path))
    change(settings)
    return repo.write({path: json.dumps(settings)})


@pytest.mark.parametrize(
    ("path", "change"),
    [
        (SETTINGS, lambda settings: settings.update(disableAllHooks=True)),
        (SETTINGS, lambda settings: settings["hooks"]["PreToolUse"][0].update(matcher="Nothing")),
        (SETTINGS, lambda settings: settings["hooks"]["PreToolUse"][0].update(matcher="Edit|Write")),
        (SETTINGS, lambda settings: settings["hooks"]["PreToolUse"][0]["hooks"][0].update({"async": True})),
        (".gemini/settings.json", lambda settings: settings.update(hooksConfig={"enabled": False})),
    ],
)
def test_a_setting_that_silences_the_hook_is_a_warning(held, path, change):
    assert "not-enforced" in edited(held, path, change).codes("check", "--strict", status=1)
    assert "not enforced" in reason(held, "--agent", path[1:7])


@pytest.mark.parametrize(
    "matcher", ["", "*", ".*", "Bash|Edit|Monitor|Multi.*|NotebookEdit|PowerShell|Write|Task"]
)
def test_a_wider_matcher_is_none(held, matcher):
    edited(held, SETTINGS, lambda settings: settings["hooks"]["PreToolUse"][0].update(matcher=matcher))
    held.run("check", "--strict")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--agent gemini", "enforced by a hook"),
        ("--agent opencode", "not enforced, as config.yaml does not enable opencode"),
        ("--agent gemini --cwd web", "not enforced, as gemini runs the hook only when it starts at the root"),
    ],
)
def test_explain_says_whether_a_rule_is_enforced(held, flags, words):
    assert words in reason(held, *flags.split())
