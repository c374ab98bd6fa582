"""Settings files belong to people: only our own entries change."""

import json
import random
import sys

import pytest

from instructc.compiler.workspace.settings.json_editor import JsonEditor
from instructc.compiler.workspace.settings.merge import merge
from instructc.schemas.output import SettingsEntry
from instructc.schemas.syntax.json_text import parse
from tests.repo import Repo

CLAUDE = ".claude/settings.json"
CURSOR = ".cursor/hooks.json"
LOCK = ".instructions/outputs.lock"
THEIR_HANDLER = {"type": "command", "command": "./audit.sh"}
RELEASED_GROUP = {
    "matcher": "Bash|Edit|MultiEdit|NotebookEdit|Write",
    "hooks": [{"type": "command", "command": "instructc guard"}],
}


def enforce(repo, *commands):
    repo.add("r", enforce={"deny_command": list(commands or ["rm -rf"])}).build()
    return repo


def lift(repo):
    repo.add("r").build()
    return repo


def value(repo, path=CLAUDE):
    return parse(repo.read(path).removeprefix("\ufeff"), path).value


def groups(repo):
    return value(repo)["hooks"]["PreToolUse"]


def set_groups(repo, new):
    return repo.write(
        {CLAUDE: json.dumps({**value(repo), "hooks": value(repo)["hooks"] | {"PreToolUse": new}}, indent=2)}
    )


def is_subsequence(short, long):
    rest = iter(long)
    return all(character in rest for character in short)


@pytest.mark.parametrize("path", [CLAUDE, CURSOR])
@pytest.mark.parametrize(
    "text",
    [
        '{\n  "ratio": 1.10,\n  "permissions": {"allow": ["a", "b"], "deny": ["c"]}\n}\n',
        '\ufeff{\r\n\t"a": "\\u00e9\\/", // Why.\n\t"hooks": {\r\n\t},\r\n}',
        '// Ours.\n{"version":1,"permissions":{"deny":[]},"hooks":{"PreToolUse":[ ],"preToolUse":[]}}',
        '{\n  "//": "One.",\n  "//": "Two."\n  /* Last. */\n}\n',
        '{"version": 1}',
        '{"permissions":{"deny":[  ]}}',
        "{}",
        "{\n}\n",
        "",
        "\ufeff// Nothing yet.",
    ],
)
def test_every_byte_stays_and_comes_back(repo, path, text):
    enforce(repo.write({path: text}))
    assert "instructc" in json.dumps(value(repo, path)["hooks"])
    assert is_subsequence(text, repo.read(path))
    enforce(repo, "rm -rf", "make clean")
    enforce(repo, "make clean", "git push")
    enforce(repo, "git pull")
    assert lift(repo).read(path) == text


def test_new_entries_follow_the_style_around_them(repo):
    lines = ["{", '\t"permissions": {', '\t\t"deny": [', '\t\t\t"a" // Why.', "\t\t]", "\t},", "}"]
    enforce(repo.write({CLAUDE: "\r\n".join(lines)}))
    text = repo.read(CLAUDE)
    assert '\t\t\t"a", // Why.\r\n\t\t\t"Bash(rm -rf *)"\r\n\t\t]' in text
    assert '\t},\r\n\t"hooks": {\r\n\t\t"SessionStart": [\r\n\t\t\t{\r\n\t\t\t\t"' in text
    assert text.endswith("\t\t]\r\n\t},\r\n}")


def test_a_file_of_ours_goes_unless_a_person_wrote_in_it(repo):
    enforce(repo)
    assert repo.read(CLAUDE) == json.dumps(value(repo), indent=2) + "\n"
    repo.replace(CLAUDE, '"Bash(rm -rf *)"', '"Bash(rm -rf *)" // Ask Kim.')
    lift(repo)
    assert repo.read(CLAUDE) == '{\n  "permissions": {\n    "deny": [\n      // Ask Kim.\n    ]\n  }\n}\n'
    assert not repo.has(CURSOR)


def test_a_persons_hook_in_a_file_of_ours_keeps_the_version(repo):
    enforce(repo).replace(CURSOR, '"hooks": {', '"hooks": {"stop": [{"command": "x"}],')
    assert value(lift(repo), CURSOR) == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o755])
def test_the_mode_stays(repo, mode):
    (repo.write({CLAUDE: "{}"}).root / CLAUDE).chmod(mode)
    assert (enforce(repo).root / CLAUDE).stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("loses_lock", [False, True])
@pytest.mark.parametrize("wrapper", ["{}", "uv run {}", "cd app && {} 2>>log"])
def test_one_guard_survives_a_persons_changes_and_goes_with_the_rule(repo, wrapper, loses_lock):
    (ours,) = groups(enforce(repo))[0]["hooks"]
    changed = {"timeout": 10, **ours, "command": wrapper.format(ours["command"])}
    group = {"hooks": [changed, THEIR_HANDLER], "matcher": "Bash"}
    text = set_groups(repo, [group]).read(CLAUDE)
    repo.run("check")
    if loses_lock:
        repo.remove(LOCK)
    assert enforce(repo).read(CLAUDE) == text
    assert groups(lift(repo)) == [{"hooks": [THEIR_HANDLER], "matcher": "Bash"}]


def test_a_lost_lock_is_recovered_from_git(repo):
    text = '{"permissions": {"deny": ["Bash(make *)"]}, "hooks": {}}'
    enforce(repo.write({CLAUDE: text}), "make", "rm -rf").commit().remove(LOCK)
    assert lift(enforce(repo, "make", "rm -rf")).read(CLAUDE) == text


def test_what_a_person_wrote_before_us_stays(repo):
    hook = {"hooks": [{"type": "command", "command": "uv run instructc guard"}]}
    text = json.dumps({"permissions": {"deny": ["Bash(rm -rf *)"]}, "hooks": {"PreToolUse": [hook]}})
    assert groups(enforce(repo.write({CLAUDE: text}))) == [hook]
    assert lift(repo).read(CLAUDE) == text


@pytest.mark.parametrize("event", ["Stop", "PreToolUse"])
@pytest.mark.parametrize("command", ["instructc guard --diff main", "my-instructc guard", "instructc guards"])
def test_a_similar_hook_is_not_ours(repo, event, command):
    theirs = {"hooks": [{"type": "command", "command": command}]}
    text = json.dumps({"hooks": {event: [theirs]}})
    enforce(repo.write({CLAUDE: text}))
    assert len([group for group in groups(repo) if group != theirs]) == 1
    assert lift(repo).read(CLAUDE) == text


def as_released(repo, found):
    """The settings file and the lock's record of it, as 0.1.0 left them."""
    mark = json.dumps(f"hooks.PreToolUse {json.dumps(RELEASED_GROUP)}")
    lock = f'version: 1\nrenderer: 1\noutputs:\n  "{CLAUDE}":\n  - setting: {mark}\n'
    return repo.write({LOCK: lock, CLAUDE: json.dumps({"hooks": {"PreToolUse": found}}, indent=2)})


def test_the_releases_duplicates_become_one(repo, tmp_path):
    (fresh,) = groups(enforce(Repo(tmp_path / "fresh").config()))
    timed = {**RELEASED_GROUP, "hooks": [{**RELEASED_GROUP["hooks"][0], "timeout": 10}]}
    enforce(as_released(repo, [RELEASED_GROUP, timed, RELEASED_GROUP]))
    assert groups(repo) == [{**fresh, "hooks": [{**fresh["hooks"][0], "timeout": 10}]}]
    assert not lift(repo).has(CLAUDE)


def test_the_releases_hook_goes_after_a_person_added_to_it(repo):
    shared = {**RELEASED_GROUP, "hooks": [*RELEASED_GROUP["hooks"], THEIR_HANDLER]}
    lift(as_released(repo, [shared, RELEASED_GROUP]))
    assert groups(repo) == [{**RELEASED_GROUP, "hooks": [THEIR_HANDLER]}]


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (
            '{"matcher": "A", "hooks": [{"old": 1, "command": "x y", "n": 1.10}]}',
            '{"matcher": "B", "hooks": [{"command": "x y -z || true", "n": 1.10, "new": 2}]}',
        ),
        (
            '{"matcher": "C", "hooks": [{"old": 3, "command": "uv run x y", "new": 4}]}',
            '{"matcher": "C", "hooks": [{"old": 3, "command": "uv run x y", "new": 4}]}',
        ),
    ],
)
def test_a_new_value_of_ours_changes_only_fields_that_no_person_changed(found, expected):
    old = SettingsEntry(("k",), '{"matcher": "A", "hooks": [{"command": "x y", "old": 1}]}', "x y")
    new = SettingsEntry(("k",), '{"matcher": "B", "hooks": [{"command": "x y -z || true", "new": 2}]}', "x y")
    editor = JsonEditor(f'{{"k": [{found}]}}', "settings.json")
    merge(editor, [old], [new])
    assert editor.text == f'{{"k": [{expected}]}}'


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', 3, "Expecting ','"),
        ("{\r\n'a': 1}", 2, "in double quotes"),
        ('{/* a\nb */ "a": "C:\\Users"}', 2, "escape"),
        ('{\n"a": "b\n}', 2, "control character"),
        ('{\n"a": 01}', 2, "not valid JSON"),
        ("{\n<<<<<<< HEAD\n}", 2, "merge conflict"),
        ("{\n/* a\n}", 2, "not valid JSON"),
        ("{\n\u00a0}", 2, "not valid JSON"),
        ("{\n,}", 2, "not valid JSON"),
        ("{}\n{}", 2, "Extra data"),
        ("[" * 500 + "]" * 500, 1, "nested"),
        ('{"hooks": {},\n"hooks": {}}', 2, "set twice"),
        ('{\n"hooks": null}', 2, "`hooks` must be an object"),
        ("[" * 5000, 1, "nested"),
    ],
    ids=lambda given: ascii(given)[:20],
)
def test_a_fault_has_its_line_and_cause(repo, text, line, cause):
    fault = repo.write({CLAUDE: text}).add("r", enforce={"deny_command": ["rm"]}).error()
    assert (fault["code"], fault["path"], fault["line"]) == ("invalid-settings", CLAUDE, line)
    assert cause in fault["message"]


def test_an_agents_model_reads_settings_with_comments(repo):
    text = '\ufeff{\n  // Shared.\n  "instructions": ["team-notes.md",],\n}'
    repo.config(agents=["opencode"]).add("r").write({"opencode.json": text, "team-notes.md": "Hi.\n"}).build()
    assert "team-notes.md" in repo.run("explain", "--agent", "opencode")


GAPS = ["", "", "", " ", "  ", "\t", "\n", "\r\n", "\n  ", " \r\n\t", "\n\n", " // a, ]\n", "/* [\n */", "\r"]
SCALARS = ["1.10", "-0", "1E3", "null", '"\\u00e9\\/"', '"http://a/*b"', '"é"', "[ ]", '{"a":[1 ,2]}']


def random_container(chance, brackets, children):
    chance.shuffle(children)
    inside = ",".join(chance.choice(GAPS) + child + chance.choice(GAPS) for child in children)
    if children and chance.random() < 0.3:
        inside += ","
    return brackets[0] + inside + chance.choice(GAPS) + brackets[1]


def random_value(chance, shape):
    """A list for an empty shape, else an object with some of the shape's keys and some others."""
    scalars = chance.sample(SCALARS, chance.randrange(3))
    if not shape:
        return random_container(chance, "[]", scalars)
    members = [f'"other{number}":{chance.choice(GAPS)}{scalar}' for number, scalar in enumerate(scalars)]
    for key, inner in shape.items():
        if chance.random() < 0.7:
            members.append(f'"{key}":{chance.choice(GAPS)}{random_value(chance, inner)}')
    return random_container(chance, "{}", members)


def assert_holds(after, before):
    if isinstance(before, dict):
        for key in before:
            assert_holds(after[key], before[key])
    elif isinstance(before, list):
        assert after[: len(before)] == before
    else:
        assert after == before


@pytest.mark.parametrize("seed", range(25))
def test_adding_and_removing_restores_any_file(repo, seed):
    chance = random.Random(seed)
    shapes = {
        CLAUDE: {"permissions": {"deny": {}}, "hooks": {"PreToolUse": {}}},
        CURSOR: {"hooks": {"preToolUse": {}, "beforeShellExecution": {}}},
    }
    texts = {path: random_value(chance, shape) + chance.choice(GAPS) for path, shape in shapes.items()}
    repo.write(texts)
    for commands in (["a", "b", "c"], ["b", "d"]):
        enforce(repo, *commands)
        assert value(repo)["permissions"]["deny"][-1] == f"Bash({commands[-1]} *)"
        for path, text in texts.items():
            assert_holds(value(repo, path), parse(text, path).value)
    lift(repo)
    assert {path: repo.read(path) for path in texts} == texts


@pytest.mark.parametrize(
    ("matcher", "warns"), [(".+", False), ("Bash|Write|(Multi|Notebook)?Edit", False), ("Bash", True)]
)
def test_only_a_matcher_that_plainly_leaves_out_a_tool_is_reported(repo, matcher, warns):
    repo.add("a", enforce={"deny_edit": "gen/**"}).build()
    settings = json.loads(repo.read(".claude/settings.json"))
    settings["hooks"]["PreToolUse"][0]["matcher"] = matcher
    assert (
        "not-enforced" in repo.write({".claude/settings.json": json.dumps(settings)}).codes("check")
    ) == warns
