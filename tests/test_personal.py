"""`--global`: a person's own source tree, built into the agents' user-level files."""

import errno
import json
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.home import FIVE, INSTRUCTIONS, SOURCE, STATE, Home
from tests.packs import Pack
from tests.repo import bullets

SERVERS = {"docs": {"command": "docs-server"}}
SERVER_FILES = [
    ".claude.json",
    ".codex/config.toml",
    ".config/opencode/opencode.json",
    ".copilot/mcp-config.json",
    ".gemini/settings.json",
]
MOVES = {
    "CLAUDE_CONFIG_DIR": ["CLAUDE.md", ".claude.json", "skills/tidy/SKILL.md", "agents/helper.md"],
    "CODEX_HOME": ["AGENTS.md", "config.toml", "agents/helper.toml", "skills/ship/SKILL.md"],
    "GEMINI_CLI_HOME": [".gemini/GEMINI.md", ".gemini/settings.json", ".gemini/skills/tidy/SKILL.md"],
    "COPILOT_HOME": ["copilot-instructions.md", "mcp-config.json", "skills/tidy/SKILL.md"],
    "OPENCODE_CONFIG_DIR": ["AGENTS.md", "opencode.json", "commands/ship.md"],
}


def with_everything(home):
    home.config(servers=SERVERS).add("rules/tone", "Be brief.")
    home.add("skills/tidy/SKILL", "Tidy up.", name="tidy", description="Tidies.")
    home.write({f"{SOURCE}/skills/tidy/notes.txt": "Notes.\n"})
    home.add("subagents/helper", "You help.", description="Helps.")
    return home.add("commands/ship", "Ship it.", description="Ships.")


def test_each_agent_gets_each_kind_in_its_own_place(home):
    assert with_everything(home).build() == []
    assert home.holding("Be brief.") == sorted(INSTRUCTIONS.values())
    assert home.holding("Tidy up.") == [".agents/skills/tidy/SKILL.md", ".claude/skills/tidy/SKILL.md"]
    assert sorted(home.holding("docs-server")) == SERVER_FILES
    assert len(home.holding("You help.")) == len(home.holding("Ship it.")) == len(FIVE)
    assert "instructc build --global" in home.read(".codex/AGENTS.md")
    assert sorted(os.listdir(home.root / SOURCE)) == [
        "commands",
        "config.yaml",
        "rules",
        "skills",
        "subagents",
    ]


def test_agents_that_leave_the_list_lose_their_outputs(home):
    with_everything(home).build()
    home.config(agents=["codex"]).build()
    outputs = [name for name in home.files() if not name.startswith((SOURCE, STATE))]
    assert {name.partition("/")[0] for name in outputs} == {".agents", ".codex"}


def test_opencode_does_not_fall_back_on_text_for_claude_alone(home):
    home.config().add("mine", "Only mine.", agents="claude").build()
    assert home.holding("Only mine.") == [".claude/CLAUDE.md"]
    assert home.has(INSTRUCTIONS["opencode"])
    assert not home.has(INSTRUCTIONS["codex"])


def test_scopes_are_rules_where_an_agent_has_them_and_else_pointers(home):
    home.config().add("rules/py", "# Python\n\nFirst.\n\nUse types.", scope="*.py").build()
    assert home.holding("Use types.") == [".claude/rules/py.md", ".copilot/instructions/py.instructions.md"]
    for agent in ("codex", "gemini", "opencode"):
        assert f"`{home.root}/{SOURCE}/rules/py.md` before working on" in home.read(INSTRUCTIONS[agent])


def test_every_pointer_link_and_import_works_from_any_folder(home):
    home.config().write({"notes/a.md": "A.\n", f"{SOURCE}/more.txt": "Imported words.\n"})
    home.add("rules/a", "See [a](../../../notes/a.md) and [[b]].\n\n@../more.txt", related="decisions/d")
    home.add("rules/b", "See [[a]].", when="testing").add("decisions/d", "# Tabs\n\nUse tabs.")
    home.add("subagents/s", "Read [b](../rules/b.md).", description="Reads.").build()
    for name in (*INSTRUCTIONS.values(), ".claude/agents/s.md", f"{STATE}/generated/pages/rules/b.md"):
        targets = re.findall(r"(?:\]\(|- Read `)([^)`]+)", home.read(name))
        assert targets
        assert all(os.path.isabs(target) and os.path.isfile(target) for target in targets), targets
    assert len(home.holding("Imported words.")) == len(FIVE)


def test_a_limit_holds_for_its_own_agent_alone(home):
    home.config().add("long", bullets("item", 250), priority="low").add("short", "Short.").build()
    assert ".claude/CLAUDE.md" not in home.holding("item 249")
    assert ".codex/AGENTS.md" in home.holding("item 249")


def test_what_needs_a_repository_is_reported(home):
    home.config(agents=["claude", "cursor"], inject=True, hooks={"f": {"event": "stop", "run": "true"}})
    home.add("a", "No secrets.", enforce={"deny_edit": "x"})
    messages = [each["message"] for each in home.build() if each["code"] == "not-at-user-level"]
    assert all(any(word in each for each in messages) for word in ("cursor", "inject", "hooks", "enforce"))
    assert [name for name in home.files() if not name.startswith((SOURCE, STATE))] == [".claude/CLAUDE.md"]


def test_messages_name_the_real_places_and_the_flag(home):
    assert "instructc init --global" in home.error()["fix"]
    home.config().add("a", scpe="x")
    assert "scpe" in home.run("build", status=1).partition(f"~/{SOURCE}/a.md:2")[2].split("help")[0]
    refusal = home.add("a").write({INSTRUCTIONS["copilot"]: "Mine.\n"}).error()
    assert refusal["path"] == "~/.copilot/copilot-instructions.md"
    assert refusal["message"].startswith(refusal["path"])
    home.run("build", "--force")
    assert home.backups() == ["Mine.\n"]


def test_an_override_of_codex_is_reported(home):
    home.config().add("a").write({".codex/AGENTS.override.md": "Mine.\n"})
    assert [each["code"] for each in home.build()] == ["hidden-file"]


@pytest.mark.parametrize("variable", MOVES)
def test_outputs_follow_a_variable_out_of_the_home_and_back(home, tmp_path, variable):
    with_everything(home).build()
    before = home.files()
    home.variables[variable] = str(tmp_path / "else where")
    home.run("check", status=1)
    home.build()
    assert all((tmp_path / "else where" / name).is_file() for name in MOVES[variable])
    assert len(home.holding("Be brief.")) == len(home.holding("docs-server")) == len(FIVE) - 1
    home.variables.clear()
    home.build()
    assert [path for path in (tmp_path / "else where").rglob("*") if path.is_file()] == []
    assert home.holding("") == [name for name in before if not name.startswith((SOURCE, STATE))]


def test_an_edited_output_stays_in_the_former_place(home, tmp_path):
    home.config().add("a").build()
    home.append(".codex/AGENTS.md", "Mine.\n").variables["CODEX_HOME"] = str(tmp_path / "codex")
    assert [each["path"] for each in home.build()] == ["~/.codex/AGENTS.md"]
    assert home.holding("Mine.") == [".codex/AGENTS.md"]


def test_the_config_folder_and_opencodes_file_can_move(home, tmp_path):
    shutil.move(with_everything(home).root / ".config", tmp_path / "xdg")
    home.variables = {"XDG_CONFIG_HOME": str(tmp_path / "xdg"), "OPENCODE_CONFIG": "~/my/oc.json"}
    home.build()
    assert "Be brief." in (tmp_path / "xdg/opencode/AGENTS.md").read_text()
    assert "docs-server" in home.read("my/oc.json")
    assert not home.has(".config")


def test_a_folder_on_another_file_system(home, tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        if ("/far/" in source) != ("/far/" in target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    far = Home(tmp_path / "far").write({".claude.json": "{}"})
    (far.root / ".claude.json").chmod(0o640)
    home.variables["CLAUDE_CONFIG_DIR"] = str(far.root)
    with_everything(home).build()
    assert far.holding("docs-server") == [".claude.json"]
    assert stat.S_IMODE((far.root / ".claude.json").stat().st_mode) == 0o640
    assert not list(far.root.rglob("*.instructc"))


def test_links_of_a_dotfile_manager_are_written_through(home):
    dotfiles = Home(home.root / "dotfiles").write({"instructc/.git/HEAD": "", "CLAUDE.md": "", "codex/x": ""})
    links = {
        SOURCE: "instructc",
        ".claude/CLAUDE.md": "CLAUDE.md",
        ".codex": "codex",
        ".claude.json": "c.json",
    }
    for name, target in links.items():
        home.link(name, dotfiles.root / target)
    with_everything(home).build()
    assert "Be brief." in dotfiles.read("CLAUDE.md")
    assert "Be brief." in dotfiles.read("codex/AGENTS.md")
    assert "docs-server" in dotfiles.read("c.json")
    home.config(agents=["gemini"]).build()
    assert all((home.root / name).is_symlink() for name in links)
    assert home.read(".claude/CLAUDE.md") == ""


def test_two_agents_can_share_files_by_links(home):
    home.link(".codex/AGENTS.md", "../.claude/CLAUDE.md").link(".claude/skills", "../.agents/skills")
    with_everything(home).add("py", "First.\n\nTypes.", scope="*.py").build()
    assert home.read(".codex/AGENTS.md").count("Be brief.") == 1
    assert "py.md" in home.read(".codex/AGENTS.md")
    home.config(agents=["codex"]).build()
    assert "Be brief." in home.read(".codex/AGENTS.md")
    assert home.read(".agents/skills/tidy/notes.txt") == "Notes.\n"
    assert (home.root / ".codex/AGENTS.md").is_symlink()


def test_a_link_into_the_source_tree_is_refused_even_by_force(home):
    home.config().add("a").link(".claude/CLAUDE.md", home.root / SOURCE / "a.md")
    assert home.error("build", "--force")["code"] == "blocked-output"


def test_an_agents_large_private_state_is_neither_changed_nor_copied(home):
    state = {"apiKey": "PRIVATE", "history": ["x" * 1000] * 3000, "mcpServers": {"mine": {"command": "m"}}}
    before = json.dumps(state, indent=2)
    home.write({".claude.json": before}).config(servers=SERVERS)
    (home.root / ".claude.json").chmod(0o600)
    home.build()
    home.replace(".claude.json", "docs-server", "edited")
    assert "PRIVATE" not in home.run("build", status=1) + home.run("build", "--force")
    assert [json.loads(each) for each in home.backups()] == [{"docs": {"command": "edited"}}]
    home.config().build()
    assert home.read(".claude.json") == before
    assert stat.S_IMODE((home.root / ".claude.json").stat().st_mode) == 0o600
    assert not any(
        b"PRIVATE" in each.read_bytes() for each in (home.root / STATE).rglob("*") if each.is_file()
    )


def test_what_a_running_agent_saves_during_a_build_is_kept(home, monkeypatch):
    def save_then_replace(source, target, real=os.replace):
        if target.endswith("journal.json"):
            home.write({".claude.json": '{"starts": 2}'})
        real(source, target)

    home.write({".claude.json": '{"starts": 1}'}).config(servers=SERVERS)
    monkeypatch.setattr(os, "replace", save_then_replace)
    assert home.codes("build", status=1) == ["write-failed"]
    assert home.read(".claude.json") == '{"starts": 2}'


def test_only_the_agents_own_folders_are_listed(home, monkeypatch):
    def spy(real):
        return lambda path: listed.append(path) or real(path)

    listed = []
    home.write({"work/AGENTS.md": "", ".claude/projects/p/CLAUDE.md": ""}).link(".claude/rules/up", home.root)
    with_everything(home).commit()
    for name in ("scandir", "listdir"):
        monkeypatch.setattr(os, name, spy(getattr(os, name)))
    home.build()
    folders = {Path(path) for path in listed if isinstance(path, str)}
    assert home.root / SOURCE in folders
    assert folders.isdisjoint(home.root / name for name in ("", "work", ".claude/projects"))


def test_a_repository_builds_the_same_with_and_without_a_personal_tree(home, repo, monkeypatch):
    repo.config(agents=FIVE).add("rules/tone", "The team's.").add("py", scope="*.py").build()
    before, said = repo.files(), repo.run("build")
    with_everything(home).add("long", bullets("item", 190)).build()
    monkeypatch.setenv("HOME", str(home.root))
    assert repo.run("build") == said
    repo.remove("AGENTS.md").remove(".instructions/outputs.lock").build()
    assert repo.files() == before


def test_a_repositorys_build_imports_none_of_the_personal_code(repo):
    repo.config(agents=FIVE, servers=SERVERS).add("a")
    command = [sys.executable, "-X", "importtime", "-m", "instructc", "-C", repo.root, "build"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "instructc.compiler.workspace.disk.writer" in imported
    assert not re.findall(r"instructc\.(?:compiler\S*personal|targets\.user_level)\S*", imported)


@pytest.fixture
def explained(home, repo, monkeypatch):
    """`explain` in a repository, for a person with a source tree of their own."""
    repo.config(agents=FIVE, servers=SERVERS).add("team", "Run the tests before a commit.\n\nOurs.").build()
    with_everything(home).add("py", "Python.\n\nUse types.", scope="*.py")
    home.add("mine", "Mine.\n\nRun the tests before a commit.")

    def explain(*arguments):
        for name, value in home.environment.items():
            monkeypatch.setenv(name, value)
        return repo.json("explain", *arguments)

    return explain


@pytest.mark.parametrize("variables", [{}, {"CLAUDE_CONFIG_DIR": "~/c", "COPILOT_HOME": "~/g"}])
def test_explain_counts_in_each_personal_document_once(home, explained, variables):
    home.variables = variables
    home.build()
    assert "~" not in json.dumps(explained("a.py"))
    for agent, found in explained("a.py", "--user", "--text")["agents"].items():
        arrivals = {row["id"]: row["arrives"] for row in found["documents"] if row["arrives"] != "never"}
        assert arrivals.pop("~:py") == ("on-read" if agent in ("claude", "copilot") else "pointer")
        assert arrivals.pop("~:skills/tidy") == arrivals.pop("~:subagents/helper") == "on-request"
        assert arrivals.pop("~:commands/ship") == "on-request"
        assert arrivals == dict.fromkeys(["team", "~:rules/tone", "~:mine"], "launch")
        assert found["text"].count("Be brief.") == 1
        servers = {row["id"]: row["arrives"] for row in found["servers"]}
        assert servers == {"server:docs": "launch", "~:server:docs": "never"}


def test_explain_shows_what_personal_text_repeats(home, explained):
    home.build()
    [double] = [each for each in explained("--user")["diagnostics"] if each["severity"] == "warning"]
    assert double["message"] == f"~:mine repeats 1 line of team, for {', '.join(FIVE)}"


def test_explain_takes_hand_written_files_and_survives_a_faulty_personal_tree(home, explained):
    home.add("faulty", scpe="x").write({INSTRUCTIONS["codex"]: "By hand.\n"})
    found = explained("--user", "--agent", "codex")
    assert "~/.codex/AGENTS.md" in [row["id"] for row in found["agents"]["codex"]["documents"]]
    assert "stale-output" in [each["code"] for each in found["diagnostics"]]


def test_a_personal_tree_takes_updates_and_drops_a_pack(home, monkeypatch):
    pack = Pack(home).add("rules/safe", "First words.").add("rules/py", "Py.\n\nTypes.", scope="*.py")
    pack.skill("deploy").release("v1.0")
    home.config().add("a").build()
    before = home.files()
    monkeypatch.chdir(pack.root.parent)
    home.run("pack", "add", "acme", "acme", "--ref", "v1.*")
    assert home.holding("First words.") == sorted(INSTRUCTIONS.values())
    assert os.path.isfile(re.search("- Read `([^`]+)", home.read(INSTRUCTIONS["codex"]))[1])
    assert home.has(f"{SOURCE}/packs.lock") and home.has(".agents/skills/deploy/SKILL.md")
    pack.add("rules/safe", "Second words.").release("v1.1")
    assert home.json("pack", "list", "--outdated")["packs"][0]["latest"] == "v1.1"
    assert "Second words." in home.run("pack", "update")
    assert home.holding("Second words.") == sorted(INSTRUCTIONS.values())
    home.run("check")
    home.append(f"{SOURCE}/packs/acme/rules/safe.md", "Edit.\n")
    assert home.error("check")["path"].startswith(f"~/{SOURCE}/packs/acme")
    home.replace(f"{SOURCE}/packs/acme/rules/safe.md", "Edit.\n", "").run("pack", "remove", "acme")
    assert home.files() == before


def test_a_pack_reaches_nothing_else_in_the_home(home):
    pack = Pack(home).config(servers=SERVERS, hooks={"h": {"event": "stop", "run": "true"}})
    pack.add("rules/a", "See [it](../../../../../private.md).\n\n@~/private.md\n\n@../../../../../private.md")
    home.write({"private.md": "PRIVATE\n"}).config(packs={"acme": {"source": pack.source}})
    home.invoke("pack", "update")
    assert home.holding("PRIVATE") == ["private.md"]
    assert home.holding(f"{home.root}/private.md") == home.holding("docs-server") == []
    pack.add("rules/a")
    home.config(packs={"acme": {"source": pack.source, "allow": ["servers", "hooks"]}})
    assert "not-at-user-level" in home.codes("pack", "update")
    assert home.holding("docs-server") == SERVER_FILES


def test_links_of_a_pack_are_right_as_soon_as_it_is_added(home):
    pack = Pack(home).add("guides/style").add("rules/a", "See [it](../guides/style.md) and [no](notes.md).")
    home.config().run("pack", "add", "acme", str(pack.root))
    home.run("check")
    copy = f"{home.root}/{SOURCE}/packs/acme"
    assert f"[it]({copy}/guides/style.md) and [no]({copy}/rules/notes.md)" in home.read(INSTRUCTIONS["codex"])
    pack.remove("guides/style.md")
    assert f"~/{SOURCE}/packs/acme/guides/style.md (+0 -1)" in home.run("pack", "update")
    home.run("check")


def test_a_pack_imports_no_file_of_an_agents_folder(home):
    pack = Pack(home).add("rules/a", "Run:\n\n    cat @private.json")
    home.config().write({".gemini/private.json": "{}"})
    assert home.error("pack", "add", "acme", str(pack.root))["code"] == "outside-pack"


def test_a_source_may_start_at_the_home(home):
    Home(home.root / "my packs").write({"rules/a.md": "Mine.\n"})
    home.config().run("pack", "add", "mine", "~/my packs")
    assert home.json("pack", "list")["packs"][0]["source"] == "~/my packs"
    assert "Mine." in home.read(INSTRUCTIONS["codex"])


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("skills/tidy/SKILL.md", ".claude/skills/tidy/SKILL.md"),
        ("subagents/helper.md", ".claude/agents/helper.md"),
    ],
)
def test_the_link_to_a_removed_file_goes_with_it(home, source, output):
    home.link(output, home.root / "dotfiles/linked.md")
    with_everything(home).build()
    assert home.has("dotfiles/linked.md")
    home.write({f"{SOURCE}/{source}": "---\nstatus: draft\ndescription: Off.\n---\nOff.\n"}).build()
    assert not home.has("dotfiles/linked.md")
    assert not home.has(os.path.dirname(output))


def test_hints_name_only_commands_that_work_here(home):
    home.write({INSTRUCTIONS["claude"]: bullets("Rule", 250)})
    shown = home.run("init") + home.read(f"{SOURCE}/config.yaml")
    shown += home.add("rules/long", bullets("More", 100)).run("build", status=1)
    assert "launch_lines" in shown and "over-limit" in shown
    assert not re.search(r"instructc (lint|slim|diff|new|eject)", shown)
