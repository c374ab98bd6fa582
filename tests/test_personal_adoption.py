"""`init --global` and `absorb --global`: a person's own files move into their source tree."""

import json
import random
import re
import stat

import pytest

from tests.home import FIVE, INSTRUCTIONS, SOURCE, STATE
from tests.repo import document

SKILL = document("Tidy up.", name="tidy", description="Tidies.")
SECRET = "sk-" + "abcdef1234567890" * 2


def init(home, *flags):
    result = home.json("init", *flags)
    home.run("check")
    return result


def readers(home, text):
    """The agents whose instructions hold a text, each once."""
    counts = {agent: home.read(name).count(text) for agent, name in INSTRUCTIONS.items() if home.has(name)}
    assert max(counts.values()) <= 1
    return [agent for agent, times in counts.items() if times]


def sources_holding(home, text):
    return [name for name, data in home.files().items() if name.startswith(SOURCE) and text in str(data)]


def test_an_empty_home_gets_a_starter_tree_that_tells_no_agent_anything_yet(home):
    assert "build --global" in home.run("init")
    assert [name for name in home.files() if not name.startswith((SOURCE, STATE))] == []
    home.replace(f"{SOURCE}/rules/preferences.md", "status: draft\n", "").build()
    assert readers(home, "My preferences") == FIVE


def test_a_dry_run_writes_nothing(home):
    before = home.write({".claude/CLAUDE.md": "Be brief.\n"}).files()
    assert "~/.codex/AGENTS.md" in home.run("init", "--dry-run")
    assert home.files() == before


@pytest.mark.parametrize("writers", [*([agent] for agent in FIVE), ["codex", "gemini"], FIVE])
def test_one_text_becomes_one_document_for_all(home, writers):
    init(home.write({INSTRUCTIONS[agent]: "# Me\n\nBe brief in answers.\n" for agent in writers}))
    assert readers(home, "Be brief") == FIVE
    assert len(sources_holding(home, "Be brief")) == 1
    assert home.backups() == ["# Me\n\nBe brief in answers.\n"] * len(writers)
    assert "Nothing was changed" in home.run("init")


def test_agents_with_different_texts_keep_their_own(home):
    home.write(
        {INSTRUCTIONS["claude"]: "Indent with tabs.\n", INSTRUCTIONS["codex"]: "Indent with spaces.\n"}
    )
    init(home)
    assert readers(home, "tabs") == ["claude", "copilot", "gemini", "opencode"]
    assert readers(home, "spaces") == ["codex"]


def test_an_agent_that_is_not_named_is_left_alone(home):
    init(home.write({name: f"For {agent}.\n" for agent, name in INSTRUCTIONS.items()}), "--agents", "codex")
    assert home.read(INSTRUCTIONS["claude"]) == "For claude.\n"
    assert sources_holding(home, "For ") == [f"{SOURCE}/guides/overview.md"]


def test_scoped_rules_keep_their_scope(home):
    home.write({".copilot/instructions/ts.instructions.md": document("Strict types.", applyTo="**/*.ts")})
    init(home)
    assert "**/*.ts" in home.read(".claude/rules/ts.md")
    assert "Strict types." in home.read(".copilot/instructions/ts.instructions.md")


def test_imports_and_links_still_lead_where_they_did(home):
    text = "Be brief. See [notes](notes.md) and [the guide](CONTRIBUTING.md).\n\n@tools.md\n\n@~/more.md\n"
    home.write({".claude/CLAUDE.md": text, ".claude/notes.md": "", ".claude/tools.md": "", "more.md": ""})
    init(home.write({".claude/rules/r.md": "@../tools.md\n"}))
    assert readers(home, f"]({home.root}/.claude/notes.md) and [the guide](CONTRIBUTING.md)") == FIVE
    assert readers(home, "\n@tools.md\n@~/more.md\n") == ["claude"]
    assert home.read(".claude/rules/r.md") == "@../tools.md\n"


def test_an_import_of_another_agents_file_is_not_doubled(home):
    home.write({"dotfiles/AGENTS.md": "Be brief in answers.\n"}).link(
        ".codex/AGENTS.md", "../dotfiles/AGENTS.md"
    )
    init(home.write({".claude/CLAUDE.md": "@~/dotfiles/AGENTS.md\n\nPlan before each edit.\n"}))
    assert {"claude", "codex"} <= set(readers(home, "Be brief"))
    assert "codex" not in readers(home, "Plan before")
    assert readers(home, "@~") == []


def test_skills_subagents_and_commands_are_adopted(home):
    home.write({".claude/skills/tidy/SKILL.md": SKILL, ".gemini/skills/tidy/SKILL.md": SKILL})
    home.write({".copilot/agents/helper.agent.md": document("You help.", description="Helps.")})
    home.write({".config/opencode/commands/ship.md": document("Ship $ARGUMENTS.", description="Ships.")})
    setup = init(home)["setup"]
    assert all(each["after"] == ["tidy"] for each in setup if each["kind"] == "skill")
    assert home.holding("Tidy up.") == [".agents/skills/tidy/SKILL.md", ".claude/skills/tidy/SKILL.md"]
    assert sources_holding(home, "You help.") == [f"{SOURCE}/subagents/helper.md"]
    assert sources_holding(home, "Ship ") == [f"{SOURCE}/commands/ship.md"]
    assert home.holding("You help.") == [".copilot/agents/helper.agent.md"]


def test_servers_are_adopted_but_no_secret_or_state_is_copied_or_changed(home):
    servers = {"paid": {"command": "p", "env": {"API_KEY": SECRET}}, "docs": {"command": "docs-server"}}
    start, end = '{"userID" :"PRIVATE",\n\t"mcpServers": ', ',"n":1.50, "é": "\\u00e9"}'
    home.write({".claude.json": start + json.dumps(servers) + end})
    home.write({".copilot/mcp-config.json": json.dumps({"mcpServers": {"docs": servers["docs"]}})})
    home.write({".codex/config.toml": '# Mine\nmodel="m"\n\n[mcp_servers.paid]\ncommand = "p"\n'})
    said = home.run("init", "--all") + home.run("check")
    assert "agents: [claude, copilot]" in home.read(f"{SOURCE}/config.yaml")
    assert home.read(".claude.json").startswith(start) and home.read(".claude.json").endswith(end)
    assert json.loads(home.read(".claude.json"))["mcpServers"] == servers
    assert home.read(".codex/config.toml").startswith('# Mine\nmodel="m"\n')
    for private in (SECRET, "PRIVATE"):
        holders = [path for path in home.root.rglob("*") if path.is_file() and private in path.read_text()]
        assert holders == [home.root / ".claude.json"]
        assert private not in said


def test_links_and_modes_survive(home):
    home.write({"d/CLAUDE.md": "Be brief.\n", "d/r.md": "Say why.\n", "d/tidy/SKILL.md": SKILL})
    home.write({"d/tidy/run": "true\n", "d/gemini/GEMINI.md": "Be brief.\n"})
    links = {
        ".claude/CLAUDE.md": "../d/CLAUDE.md",
        ".claude/rules/r.md": "../../d/r.md",
        ".codex/AGENTS.md": "../.claude/CLAUDE.md",
        ".gemini": "d/gemini",
        ".claude/skills/tidy": "../../d/tidy",
        ".codex/skills/tidy": "../../d/tidy",
    }
    modes = {"d/CLAUDE.md": 0o600, "d/tidy/run": 0o750}
    for name, target in links.items():
        home.link(name, target)
    for name, mode in modes.items():
        (home.root / name).chmod(mode)
    init(home)
    assert all((home.root / name).is_symlink() and (home.root / name).exists() for name in links)
    assert {name: stat.S_IMODE((home.root / name).stat().st_mode) for name in modes} == modes
    assert readers(home, "Be brief.") == FIVE
    assert "Say why." in home.read("d/CLAUDE.md") and home.read("d/r.md") == ""
    assert home.read("d/tidy/run") == home.read(f"{SOURCE}/skills/tidy/run") == "true\n"


def test_a_skill_stays_if_its_link_would_lead_nowhere(home):
    home.write({"src/tidy/SKILL.md": SKILL}).link(".codex/skills/tidy", "../../src/tidy")
    assert "kept-in-place" in [each["code"] for each in init(home)["diagnostics"]]
    assert home.read("src/tidy/SKILL.md") == SKILL


def test_moved_folders_are_adopted(home):
    home.variables = {"CLAUDE_CONFIG_DIR": "~/c", "CODEX_HOME": "~/x"}
    home.write({"c/CLAUDE.md": "Be brief.\n", "c/.claude.json": '{"mcpServers": {"docs": {"command": "d"}}}'})
    init(home, "--all")
    assert "Be brief." in home.read("x/AGENTS.md")
    assert "docs" in home.read(f"{SOURCE}/config.yaml")
    assert not home.has(".claude") and not home.has(".claude.json")


def test_on_a_second_machine_its_files_join_the_tree_from_the_dotfiles(home):
    init(home.config().add("a", "Be brief.").write({INSTRUCTIONS["gemini"]: "I like green tea.\n"}))
    assert readers(home, "Be brief.") == FIVE
    assert readers(home, "green tea") == ["gemini"]


def test_a_lost_source_tree_is_made_again_from_the_outputs(home):
    home.config().add("a", "Be brief.").build()
    home.remove(f"{SOURCE}/a.md").remove(f"{SOURCE}/config.yaml")
    (home.root / SOURCE).rmdir()
    init(home)
    assert readers(home, "Be brief.") == FIVE


@pytest.mark.parametrize("agent", FIVE)
def test_an_edit_in_one_agents_file_reaches_all(home, agent):
    home.config().add("a", "# A\n\nOld, see [it](README.md).\n\nMore.").build()
    home.replace(INSTRUCTIONS[agent], "Old", "New").append(
        INSTRUCTIONS[agent], "\n## Tea\n\nI like [it](tea.md).\n"
    )
    assert "absorb --global" in home.error()["fix"]
    home.run("absorb")
    home.run("check")
    assert readers(home, "New, see [it](README.md).") == readers(home, "I like [it](tea.md).") == FIVE


def test_absorb_takes_new_rules_and_edits_of_skills_prompts_and_servers(home):
    home.config(servers={"docs": {"command": "old-server"}}).write({f"{SOURCE}/skills/tidy/SKILL.md": SKILL})
    home.add("subagents/helper", "You help.", description="Helps.").build()
    home.write({".claude/rules/py.md": document("Use types.", paths="**/*.py")})
    home.replace(".agents/skills/tidy/SKILL.md", "Tidy up.", "Tidy all.")
    home.replace(".codex/agents/helper.toml", "You help.", "You assist.")
    home.replace(".copilot/mcp-config.json", "old-server", "new-server").run("absorb")
    home.run("check")
    assert "Use types." in home.read(".copilot/instructions/py.instructions.md")
    assert len(home.holding("Tidy all.")) == 2
    assert len(home.holding("You assist.")) == len(home.holding("new-server")) == len(FIVE)


@pytest.mark.parametrize("seed", range(8))
def test_however_the_texts_overlap_each_agent_keeps_exactly_its_own(home, seed):
    chance = random.Random(seed)
    lines = [f"Remember the rule number {number}." for number in range(4)]
    form = chance.choice(["- {1}\n", "{1}\n\n", "## Part {0}\n\n{1}\n\n"])
    own = {agent: sorted(chance.sample(lines, chance.randint(1, 4))) for agent in chance.sample(FIVE, 4)}
    for agent, texts in own.items():
        home.write({INSTRUCTIONS[agent]: "".join(form.format(lines.index(each), each) for each in texts)})
    init(home)
    for agent, texts in own.items():
        assert sorted(re.findall("Remember.*", home.read(INSTRUCTIONS[agent]))) == texts
