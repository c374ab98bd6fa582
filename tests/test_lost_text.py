"""Ways in which a person's text or a rule could get lost without a word."""

import json
import shutil
import unicodedata

import pytest

from instructc.compiler.workspace.disk.files import Files
from tests import guarding
from tests.repo import document

CODEX = ".codex/config.toml"
COMMENTED = {
    CODEX: '# Why we have it.\n[mcp_servers.docs]\ncommand = "npx" # Pinned.\n'
    'args = [\n  "docs", # Inner.\n]\n\n[other]\na = 1\n',
    "opencode.jsonc": '{\n  "mcp": {\n    // Why we have it.\n    "docs": {\n'
    '      "type": "local", // Pinned.\n'
    '      "command": ["npx", /* Inner. */ "docs"]\n    }\n  },\n  "theme": "a"\n}\n',
}
AGENTS = ["codex", "opencode"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: [
            shutil.rmtree(each) if each.is_dir() else each.unlink() for each in folder.glob("[!.]*")
        ],
        lambda folder: (folder / "rules/a.md").unlink(),
        lambda folder: (folder / "rules/a.md").write_text(""),
        lambda folder: (folder / "config.yaml").write_text("version: 2\n"),
    ],
)
def test_init_adopts_the_files_as_they_are_when_the_ejected_tree_has_lost_something(repo, damage):
    repo.config(servers={"docs": {"command": "docs"}}).add("rules/a", "Log in UTC.").build()
    repo.run("eject")
    damage(repo.root / "docs/agents")
    repo.run("init")
    assert "Log in UTC." in repo.read("AGENTS.md")
    assert "docs" in repo.read(".mcp.json")
    assert not [name for name in repo.holding("is not shown") if name.startswith(".instructions/")]


def test_an_output_that_an_edit_of_the_ejected_tree_changes_has_a_copy(repo):
    repo.config().add("rules/a", "Log in UTC.").build()
    repo.run("eject")
    repo.write({"docs/agents/rules/a.md": "Other.\n"}).run("init")
    assert any("Log in UTC." in each for each in repo.backups())


def test_adopted_servers_keep_their_comments_in_place(repo):
    repo.write(COMMENTED).run("init", "--all")
    assert "docs" in repo.read(".instructions/config.yaml")
    assert {name: repo.read(name) for name in COMMENTED} == COMMENTED
    repo.run("check")


@pytest.mark.parametrize("servers", [{}, {"docs": {"command": "npx", "args": ["other"]}}])
def test_a_comment_that_a_build_takes_out_is_saved_and_named(repo, servers):
    repo.write(COMMENTED).run("init", "--all")
    found = repo.config(agents=AGENTS, servers=servers).build()
    assert {each["path"] for each in found if each["code"] == "saved-copy"} >= COMMENTED.keys()
    assert set(COMMENTED.values()) <= set(repo.backups())
    assert all(("Why we have it." in repo.read(name)) == bool(servers) for name in COMMENTED)


def test_in_a_home_the_copy_is_the_entrys_own_text(home):
    home.write({CODEX: f'token = "hunter2"\n\n{COMMENTED[CODEX]}'}).run("init", "--all")
    assert "Inner." in home.read(CODEX)
    home.config().build()
    [copy] = home.backups()
    assert (
        all(comment in copy for comment in ("Why we have it.", "Pinned.", "Inner.")) and "hunter2" not in copy
    )


def test_a_commented_server_does_not_move_to_another_file(repo):
    text = '{"servers": {\n  // Why.\n  "docs": {"command": "docs"}\n}}\n'
    repo.write({".vscode/mcp.json": text}).run("init", "--all", "--agents", "copilot")
    assert repo.read(".vscode/mcp.json") == text


def test_eject_saves_a_comment_that_stood_in_our_hook(repo):
    repo.config(agents=["gemini"]).add("a", enforce={"deny_edit": "a"}).build()
    repo.replace(".gemini/settings.json", '"matcher"', '/* Mine. */ "matcher"').run("eject")
    assert repo.holding("Mine.") == ["docs/agents/.backups/.gemini/settings.json.bak"]


@pytest.mark.parametrize("path", ["AGENTS.md", ".claude/rules/old.md", ".claude/rules/new.md"])
def test_a_file_that_is_saved_while_a_build_stages_is_kept(repo, monkeypatch, path):
    repo.config().add("a", "One.").add("old", scope="*.py").build()
    repo.add("a", "Two.").add("new", scope="*.ts").remove(".instructions/old.md")
    put = Files.put

    def save_meanwhile(files, target, *arguments, **options):
        if target.endswith("journal.json"):
            repo.write({path: "Saved meanwhile.\n"})
        put(files, target, *arguments, **options)

    monkeypatch.setattr(Files, "put", save_meanwhile)
    assert repo.codes("build", status=1) == ["write-failed"]
    assert repo.read(path) == "Saved meanwhile.\n"
    assert repo.holding("Two.") == []


def test_the_advice_after_a_folder_is_renamed_keeps_its_rule(repo):
    repo.write({"api/AGENTS.md": "Validate input.\n", "api/a.py": "x\n"}).run("init")
    repo.commit().git("mv", "api", "server")
    for command in ("check", "build"):
        assert "`server/`" in repo.error(command)["fix"]
    repo.invoke("lint", "--fix")
    repo.build()
    assert "server/**" in repo.read(repo.holding("Validate input.")[0])


def test_mv_repairs_links_in_other_files_and_changes_nothing_else(repo):
    readme = b"# Shop\r\n\nSee [it](.instructions/rules/a.md#x) and [all](.instructions/rules).\nEnd.\r\n"
    repo.config().add("rules/a").add("rules/b").write({"README.md": readme}).run("mv", "a", "guides/c")
    assert repo.files()["README.md"] == readme.replace(b"rules/a.md", b"guides/c.md")
    repo.run("mv", "rules/", "laws")
    assert b"[all](.instructions/laws)" in repo.files()["README.md"]


def test_eject_changes_only_the_link_in_a_file_with_mixed_line_ends(repo):
    readme = b"One.\r\nTwo.\nSee [it](.instructions/a.md).\n\r\nEnd.\r"
    repo.config().add("a").write({"README.md": readme}).run("eject")
    assert repo.files()["README.md"] == readme.replace(b".instructions", b"docs/agents")


@pytest.mark.parametrize("pattern", [True, "gen\\**", "\u201cgen/**\u201d", "C:/gen/**"])
@pytest.mark.parametrize("key", ["scope", "deny_edit", "deny_read", "skip", "hooks.scope"])
def test_a_pattern_that_cannot_mean_what_it_says_is_reported(repo, key, pattern):
    keys = {"scope": {"scope": pattern}, "skip": {}, "hooks.scope": {}}.get(key, {"enforce": {key: pattern}})
    hooks = {"a": {"event": "after-edit", "run": "true", "scope": pattern}}
    repo.config(**{"skip": {"skip": pattern}, "hooks.scope": {"hooks": hooks}}.get(key, {}))
    assert "invalid-scope" in repo.write({".instructions/a.md": document(**keys)}).codes("build")


@pytest.mark.parametrize(("written", "on_disk"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_the_two_spellings_of_an_accented_name_are_equal(repo, written, on_disk):
    pattern, folder = (unicodedata.normalize(form, "caf\u00e9") for form in (written, on_disk))
    repo.write({f"{folder}/a": ""}).config().add(
        "a", scope=f"{pattern}/**", enforce={"deny_edit": f"{pattern}/**"}
    )
    repo.build()
    assert repo.has(f"{folder}/AGENTS.md")
    assert "dead-scope" not in repo.codes("lint")
    call = guarding.claude(repo, "Write", {"file_path": f"{folder}/a"})
    repo.run("guard", input=json.dumps(call), status=2)


def test_a_command_that_was_chained_into_our_hook_is_saved_when_the_hook_goes(repo):
    repo.config(agents=["claude"]).add("a", enforce={"deny_edit": "a"}).build()
    repo.replace(".claude/settings.json", "git -c", "./audit.sh; git -c").add("a").build()
    assert any("./audit.sh" in each for each in repo.backups())
