"""The files by which six agents call the hook. tests/conformance runs the real clients on them."""

import json

import pytest

from tests.repo import by_name

AGENTS = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"]
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".github/hooks/instructc.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
}
PLUGIN = ".opencode/plugins/instructc.js"
FILES = [*SETTINGS.values(), PLUGIN]
OWNERS = '\ufeff{\r\n\t// Ours.\r\n\t"hooks": { "SessionStart": [ {"hooks": []} ] },\r\n\t"n": 1.50\r\n}'


def with_everything(repo, timeout=5):
    events = ("session-start", "before-command", "after-edit", "stop")
    hooks = [{"event": event, "run": "true", "timeout": timeout} for event in events]
    repo.config(agents=AGENTS, inject=True, hooks=by_name(hooks))
    return repo.add("r", "Run make.", scope="*.py", priority="must", enforce={"deny_read": "keys/**"})


def handlers(repo, agent):
    for entries in json.loads(repo.read(SETTINGS[agent]))["hooks"].values():
        for entry in entries:
            yield from entry.get("hooks", [entry])


def test_a_timeout_is_in_each_agents_unit(repo):
    with_everything(repo, timeout=600).build()
    found = {
        agent: {handler.get("timeout", handler.get("timeoutSec")) for handler in handlers(repo, agent)}
        for agent in SETTINGS
    }
    assert found == {agent: {660} for agent in SETTINGS} | {"gemini": {660_000}}
    assert "const SECONDS = 660;" in repo.read(PLUGIN)


def test_codex_need_not_approve_again_when_rules_and_hooks_change(repo):
    with_everything(repo).build()
    approved = repo.read(SETTINGS["codex"])
    with_everything(repo, timeout=300).add("r", scope="*.ts", enforce={"deny_command": "git tag"}).build()
    assert repo.read(SETTINGS["codex"]) == approved


def test_a_denial_alone_runs_the_hook_only_at_the_start_and_before_a_tool(repo):
    repo.config(agents=AGENTS).add("r", enforce={"deny_edit": "gen/**"}).build()
    assert {agent: list(json.loads(repo.read(path))["hooks"]) for agent, path in SETTINGS.items()} == {
        "claude": ["SessionStart", "PreToolUse"],
        "codex": ["SessionStart", "PreToolUse"],
        "copilot": ["sessionStart", "preToolUse"],
        "cursor": ["sessionStart", "beforeShellExecution", "preToolUse"],
        "gemini": ["SessionStart", "BeforeTool"],
    }
    assert 'const EVENTS = ["session-start", "before-tool"];' in repo.read(PLUGIN)


def test_claudes_own_denial_of_a_read_is_used_only_where_it_is_exact(repo):
    repo.add("a", enforce={"deny_read": "vault/**"}).add("b", enforce={"deny_read": ["keys/**", "!keys/ok"]})
    repo.build()
    (denied,) = json.loads(repo.read(SETTINGS["claude"]))["permissions"]["deny"]
    assert denied.startswith("Read(/vault/")


@pytest.mark.parametrize("way", ["build", "eject"])
def test_leaving_restores_peoples_settings_and_removes_the_rest(repo, way):
    shared = [SETTINGS["codex"], SETTINGS["gemini"]]
    with_everything(repo.write(dict.fromkeys(shared, OWNERS))).build()
    assert all("instructc guard" in repo.read(path) for path in FILES)
    if way == "build":
        repo.config(agents=AGENTS).add("r")
    repo.run(way)
    assert {path: repo.read(path) for path in FILES if repo.has(path)} == dict.fromkeys(shared, OWNERS)


def test_an_edited_plugin_is_not_overwritten(repo):
    with_everything(repo).build()
    assert repo.append(PLUGIN, "// Mine.\n").error()["path"] == PLUGIN


def test_prettier_is_kept_off_the_files(repo):
    repo.write({".prettierignore": "# instructc start\n# instructc end\n"})
    with_everything(repo).build()
    assert {f"/{path}" for path in FILES} <= set(repo.read(".prettierignore").splitlines())
    repo.config(agents=AGENTS).add("r").build()
    assert not {f"/{path}" for path in FILES} & set(repo.read(".prettierignore").splitlines())


def test_a_build_says_how_to_show_the_files_to_git(repo):
    repo.write({".gitignore": ".codex/\n.gemini/\n.opencode/\n.github/hooks/\n"}).commit()
    told = json.dumps(with_everything(repo).build())
    for path in (SETTINGS["codex"], SETTINGS["gemini"], SETTINGS["copilot"], PLUGIN):
        assert f"!/{path}" in told
