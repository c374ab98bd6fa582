"""Subagents and commands, from the source to each agent's files."""

import json
import re
import tomllib
from itertools import combinations

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from instructc.compiler.pipeline import compile_source
from instructc.schemas.repo.tree import Overlay
from instructc.schemas.syntax.text import split_front_matter
from instructc.targets.registry import AGENTS, COMMON_AGENTS
from instructc.targets.shared.prompt_loads import found_by
from instructc.targets.shared.prompt_syntax import TomlSyntax
from tests.repo import document

REVIEWER = document("List the faults.", description="Reviews: a change.", access="read-only")
NOTE = document("Draft a note on $ARGUMENTS.", description="Drafts a note.")
SOURCES = {".instructions/subagents/reviewer.md": REVIEWER, ".instructions/commands/note.md": NOTE}


@pytest.fixture
def team(repo):
    return repo.config(version=2, agents=COMMON_AGENTS).write(SOURCES)


def keys(repo, path):
    if path.endswith(".toml"):
        return tomllib.loads(repo.read(path))
    header = split_front_matter(repo.read(path)).header
    if path.startswith(".cursor/agents/"):  # Cursor takes the rest of the line, and no YAML.
        header = re.sub(r"(?m)^description: (.*)", lambda line: f"description: {json.dumps(line[1])}", header)
    return yaml.safe_load(header)


def messages(diagnostics, code):
    return [each["message"] for each in diagnostics if each["code"] == code]


def test_each_agent_gets_its_own_format(team):
    found = team.build()
    assert keys(team, ".claude/agents/reviewer.md") == {
        "name": "reviewer",
        "description": "Reviews: a change.",
        "include-custom-instructions": True,
        "tools": "Read, Grep, Glob",
    }
    assert keys(team, ".cursor/agents/reviewer.md")["readonly"] is True
    assert keys(team, ".opencode/agents/reviewer.md")["permission"] == {"edit": "deny", "bash": "deny"}
    assert "run_shell_command" not in keys(team, ".gemini/agents/reviewer.md")["tools"]
    assert keys(team, ".gemini/commands/note.toml")["prompt"] == "Draft a note on {{args}}.\n"
    assert "$ARGUMENTS" not in team.read(".codex/skills/note/SKILL.md")
    policy = yaml.safe_load(team.read(".codex/skills/note/agents/openai.yaml"))["policy"]
    assert policy == {"allow_implicit_invocation": False}
    assert split_front_matter(team.read(".claude/commands/note.md")).body == "\nDraft a note on $ARGUMENTS.\n"
    [warning] = messages(found, "not-read-only")
    assert warning.startswith("codex cannot")
    assert "note" not in team.read("AGENTS.md")


def test_each_arrives_once_in_every_subset_of_agents():
    for size in range(1, len(COMMON_AGENTS) + 1):
        for names in combinations(COMMON_AGENTS, size):
            config = f"version: 2\nagents: [{', '.join(names)}]\n"
            compiled = compile_source(Overlay(None, {**SOURCES, ".instructions/config.yaml": config}))
            tree = Overlay(None, {path: output.content for path, output in compiled.outputs.items()})
            for agent in compiled.project.source.agents:
                files = compiled.plan.prompts.values()
                planned = [next(file.path for file in each if agent.name in file.readers) for each in files]
                assert [each.path for each in found_by(agent, tree)] == planned


def test_native_keys_keep_their_types_and_reach_one_agent(team):
    native = "\n  claude: {model: haiku, maxTurns: 5}\n  gemini: {temperature: 0.20, color: red}"
    native += "\n  codex: {a: {b: true}}"
    team.replace(".instructions/subagents/reviewer.md", "access", f"native: {native}\naccess")
    assert messages(team.build(), "invalid-prompt") == ["gemini drops a subagent with the key `color`"]
    assert team.holding("haiku") == [".claude/agents/reviewer.md"]
    assert keys(team, ".claude/agents/reviewer.md")["maxTurns"] == 5
    assert keys(team, ".gemini/agents/reviewer.md")["temperature"] == 0.2
    assert keys(team, ".codex/agents/reviewer.toml")["a"] == {"b": True}
    assert keys(team, ".github/agents/reviewer.agent.md")["include-custom-instructions"] is True


def test_native_tools_that_undo_read_only_are_reported(team):
    team.add("subagents/reviewer", description="D.", access="read-only", native={"claude": {"tools": "Edit"}})
    assert any("for claude" in each for each in messages(team.build(), "not-read-only"))


def test_an_agent_that_reads_anothers_folder_is_reported(team):
    team.add("subagents/reviewer", description="D.", agents=["claude"])
    assert sorted(each.split()[0] for each in messages(team.build(), "agent-leak")) == ["copilot", "cursor"]


def test_the_folders_give_no_type_in_version_1(repo):
    repo.config(version=1).add("commands/git", "Never force-push.").add(
        "commands/note", "Draft.", type="command"
    ).build()
    assert repo.holding("force-push") == ["AGENTS.md"]
    assert repo.has(".claude/commands/note.md")


def test_subfolders_give_two_names(team):
    team.add("commands/qa/run", "Test.").add("commands/plan/run", "Plan.").build()
    assert team.has(".gemini/commands/qa-run.toml") and team.has(".gemini/commands/plan-run.toml")


@pytest.mark.parametrize("other", ["skills/qa-run/SKILL", "commands/qa-run"])
def test_a_clash_of_names_names_both(team, other):
    message = team.add("commands/qa/run").add(other, description="D.").error()["message"]
    assert "commands/qa/run" in message and other.removesuffix("/SKILL") in message


@pytest.mark.parametrize(
    ("id", "given", "words"),
    [
        ("commands/x", {"scope": "src/"}, "takes no `scope`"),
        ("commands/x", {"when": "testing"}, "takes no `when`"),
        ("commands/x", {"part_of": "note"}, "takes no `part_of`"),
        ("commands/x", {"access": "full"}, "takes no `access`"),
        ("commands/x", {"model": "haiku"}, "takes no `model`"),
        ("commands/x", {"name": "../../x"}, "unlike `../../x`"),
        ("commands/a_b", {}, "for codex"),
        ("commands/x", {"native": {"claud": {"a": 1}}}, "unknown agent"),
        ("commands/x", {"native": {"gemini": {"prompt": "a"}}}, "cannot set `prompt`"),
        ("subagents/x", {}, "needs a `description`"),
        ("rules/x", {"access": "full"}, "unknown key"),
    ],
)
def test_what_makes_no_sense_gets_a_message(team, id, given, words):
    assert words in team.add(id, **given).error()["message"]


ACTIVE = "Run !`date` and !{date} on @{a.md}, {{args}}, $1 and @a.md, !$ARGUMENTS.\n\n```py\n@cache\n```"


def test_text_stays_text(team):
    found = team.write({"a.md": "Secret.\n"}).add("commands/note", ACTIVE, description="D.").build()
    for path in (".claude/commands/note.md", ".opencode/commands/note.md"):
        text = team.read(path)
        assert not any(syntax in text for syntax in ("!`date", " $1", " @a.md"))
        assert "\n@cache\n" in text
    prompt = keys(team, ".gemini/commands/note.toml")["prompt"]
    assert "!{" not in prompt and "@{" not in prompt and prompt.count("{{args}}") == 1
    assert team.holding("Secret") == ["a.md"]
    assert any("`$1` for an argument" in each for each in messages(found, "kept-as-text"))


def test_a_document_for_one_agent_means_its_syntax(team):
    found = team.add("commands/note", "Use !{date}.", agents=["gemini"]).build()
    assert keys(team, ".gemini/commands/note.toml")["prompt"] == "Use !{date}.\n"
    assert not messages(found, "kept-as-text")


TOML_TEXT = st.text(st.sampled_from("'\"\\\n\r\t\x00\x7f a") | st.characters(codec="utf-8"))


@given(TOML_TEXT, st.lists(TOML_TEXT, min_size=1, max_size=3))
@example("", ["'''" + '"' * 7 + "\\"])
def test_toml_parses_back_to_the_same_text(text, lines):
    passages = [f"{line}\n" for line in lines]
    framed = TomlSyntax("prompt").frame({"description": text, "a": {text: [text]}}, passages)
    parsed = tomllib.loads(framed.head + "".join(framed.passages) + framed.tail)
    assert parsed == {"description": text, "a": {text: [text]}, "prompt": "".join(passages)}


def test_a_required_rule_is_carried_unless_it_arrives_anyway(team):
    team.add("rules/all", "Be brief.").add(
        "rules/sql", "Bind parameters.", when="writing SQL", priority="low"
    )
    team.add("skills/ship/SKILL", description="Ships.")
    team.add("subagents/reviewer", "Review.", description="D.", requires=["all", "sql", "ship"]).build()
    prompt = keys(team, ".codex/agents/reviewer.toml")["developer_instructions"]
    assert "Bind parameters." in prompt and "Be brief." not in prompt
    assert "(.instructions/skills/ship/SKILL.md)" in prompt
    assert "\nBind parameters." not in team.read("AGENTS.md")


def test_peoples_files_stay_and_a_dropped_agent_loses_ours(team):
    theirs = {".claude/agents/mine.md": "Mine.\n", ".codex/skills/mine/SKILL.md": "Mine.\n"}
    team.write(theirs).build()
    team.config(version=2, agents=["gemini"]).build()
    assert [path for path in team.files() if path.startswith((".c", ".github", ".opencode"))] == list(theirs)


def test_a_file_of_theirs_with_our_name_is_not_replaced(team):
    assert team.write({".claude/commands/note.md": "Mine.\n"}).error()["path"] == ".claude/commands/note.md"


def test_reading_a_file_back_gives_the_source(team):
    team.build()
    for name in ("claude", "gemini", "opencode", "cursor"):
        prompts = AGENTS[name].prompts
        path = prompts.folders["subagent"].path_of("reviewer")
        read = prompts.format_of("subagent").read(team.read(path), path, "reviewer")
        assert read[:4] == ("reviewer", "Reviews: a change.", "List the faults.\n", True)
        assert set(read.native) <= {"include-custom-instructions"}


def test_a_hand_written_header_need_not_be_valid_yaml():
    text = "---\nname: r\ndescription: Use when: asked\nmaxTurns: 3\ntools: Read, Bash\n---\nGo.\n"
    read = AGENTS["claude"].prompts.format_of("subagent").read(text, "x.md", "x")
    assert read[:5] == ("r", "Use when: asked", "Go.\n", False, {"maxTurns": 3, "tools": "Read, Bash"})


SUBAGENT_FILES = [".claude/agents/reviewer.md", ".codex/agents/reviewer.toml", ".cursor/agents/reviewer.md"]
SUBAGENT_FILES += [".gemini/agents/reviewer.md", ".opencode/agents/reviewer.md"]
COMMAND_FILES = [".claude/commands/note.md", ".codex/skills/note/SKILL.md", ".github/skills/note/SKILL.md"]
COMMAND_FILES += [".gemini/commands/note.toml", ".opencode/commands/note.md"]


@pytest.mark.parametrize("path", SUBAGENT_FILES)
def test_absorb_takes_back_an_edited_subagent(team, path):
    team.build()
    team.replace(path, "the faults", "all faults").replace(path, "a change", "a patch").run("absorb")
    source = ".instructions/subagents/reviewer.md"
    assert keys(team, source) == {"description": "Reviews: a patch.", "access": "read-only"}
    assert team.read(source).endswith("---\nList all faults.\n")
    team.run("check")


@pytest.mark.parametrize("path", COMMAND_FILES)
def test_absorb_takes_back_a_command_in_the_words_of_the_source(team, path):
    body = "Draft a note on $ARGUMENTS, with $1, !{a}, @b.md and '''\\."
    team.add("commands/note", body, description="D.").build()
    team.replace(path, "Draft a", "Write a").run("absorb")
    assert team.read(".instructions/commands/note.md") == document(
        body.replace("Draft", "Write"), description="D."
    )


def test_absorb_keeps_an_added_key_and_a_lifted_limit_to_that_agent(team):
    team.build()
    team.replace(".gemini/agents/reviewer.md", "tools:", "# Cheaper.\nmodel: flash\ntools:")
    team.replace(".opencode/agents/reviewer.md", "  bash: deny\n", "").run("absorb")
    assert team.holding("flash") == [".gemini/agents/reviewer.md"]
    assert keys(team, ".opencode/agents/reviewer.md")["permission"] == {"edit": "deny"}
    assert keys(team, ".cursor/agents/reviewer.md")["readonly"] is True
    assert "# Cheaper." in team.read(".instructions/subagents/reviewer.md")


def test_absorb_refuses_an_edit_of_a_carried_rule_and_broken_toml(team):
    team.add("rules/sql", "Bind parameters.", scope="*.sql").add(
        "commands/note", "Draft.", requires="sql"
    ).build()
    path = ".gemini/commands/note.toml"
    assert team.replace(path, "Bind", "Quote").error("absorb")["path"] == path
    assert "not valid TOML" in team.replace(path, "prompt =", "prompt").error("absorb")["message"]


def test_a_formatters_quotes_are_no_edit(team):
    team.build()
    team.replace(".claude/agents/reviewer.md", "'Reviews: a change.'", '"Reviews: a change."').build()


def test_explain_shows_each_with_its_approval(team):
    team.build()
    for name, agent in team.json("explain")["agents"].items():
        rows = {row["id"]: row for row in agent["documents"]}
        assert {id: row["arrives"] for id, row in rows.items() if "/" in id} == {
            "subagents/reviewer": "on-request",
            "commands/note": "on-request",
        }
        assert ("accepted again" in rows["subagents/reviewer"]["reason"]) == (name == "gemini")


def test_descriptions_count_against_a_budget(team):
    found = team.config(version=2, agents=["gemini"], limits={"gemini": {"subagent_characters": 10}}).build()
    assert messages(found, "over-limit")[0].startswith("the list of subagents: 31 characters")


def test_diff_shows_a_lifted_limit_and_a_lost_command(team):
    team.build()
    team.commit().replace(".instructions/subagents/reviewer.md", "read-only", "full")
    assert "access: read-only" in team.run("diff")
    assert "commands/note" in team.remove(".instructions/commands/note.md").run("diff", "--strict", status=1)


@pytest.mark.parametrize("version", [1, 2])
def test_new_mv_list_show_and_lint(repo, version):
    repo.config(version=version).run("new", "command", "Ship it")
    repo.replace(".instructions/commands/ship-it.md", "draft", "active").build()
    repo.run("mv", "ship-it", "commands/qa/ship")
    repo.build()
    assert repo.has(".claude/commands/qa-ship.md") and not repo.has(".claude/commands/ship-it.md")
    assert "commands/qa/ship" in repo.run("list", "--type", "command")
    assert ".claude/commands/qa-ship.md" in repo.run("show", "ship")
    assert repo.codes("lint") == ["placeholder-text"]


def test_eject_leaves_plain_files_and_init_brings_ours_back(team):
    team.build()
    before = {path: team.read(path) for path in (*SUBAGENT_FILES, *COMMAND_FILES)}
    values = {path: keys(team, path) for path in before}
    team.run("eject")
    assert not set(before).intersection(team.holding("instructc"))
    assert {path: keys(team, path) for path in before} == values
    team.run("init")
    assert {path: team.read(path) for path in before} == before
    team.run("check")


def test_their_folders_get_no_agents_md_and_only_our_files_are_shown_or_hidden(team):
    team.write({".gitignore": ".claude/\n", ".prettierrc": "{}\n", ".github/agents/mine.md": "Mine.\n"})
    found = team.add("rules/a", scope=".github/agents/").commit().build()
    assert not team.has(".github/agents/AGENTS.md")
    [advice] = [each["fix"] for each in found if each["code"] == "ignored-output"]
    assert "`!/.claude/agents/reviewer.md`" in advice and "agents/**" not in advice


def test_a_read_only_subagent_keeps_the_tools_of_a_required_server(team):
    team.config(version=2, agents=COMMON_AGENTS, servers={"db": {"command": "db"}})
    found = team.replace(
        ".instructions/subagents/reviewer.md", "access", "requires: server:db\naccess"
    ).build()
    assert keys(team, ".claude/agents/reviewer.md")["tools"] == "Read, Grep, Glob, mcp__db"
    assert keys(team, ".github/agents/reviewer.agent.md")["tools"] == ["read", "search", "db/*"]
    assert len(messages(found, "not-read-only")) == 1
    team.replace(".claude/agents/reviewer.md", "tools:", "model: haiku\ntools:").run("absorb")
    assert keys(team, ".instructions/subagents/reviewer.md")["native"] == {"claude": {"model": "haiku"}}


def test_three_hyphens_in_a_description_do_not_end_the_front_matter(team):
    description = "Reviews ------- all.\n---\nAlways."
    team.add("subagents/reviewer", description=description).build()
    assert team.read(".claude/agents/reviewer.md").count("---") == 2
    assert keys(team, ".claude/agents/reviewer.md")["description"] == description


def test_a_file_of_ours_that_no_lock_accounts_for_is_reported(team):
    team.config(version=2, agents=["gemini"]).build()
    found = team.remove(".instructions/commands/note.md").remove(".instructions/outputs.lock").build()
    assert [each["path"] for each in found if each["code"] == "stray-output"] == [
        ".gemini/commands/note.toml"
    ]
