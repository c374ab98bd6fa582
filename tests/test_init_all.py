"""`init --all`: subagents, commands, skills and servers."""

import json

import pytest
import yaml

from tests.repo import Repo, document

CLAUDE = ".claude/agents/review.md"
CODEX = ".codex/agents/review.toml"
SOURCE = ".instructions/subagents/review.md"
COMMAND = ".claude/commands/ship.md"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path).write({"AGENTS.md": "# Project\n\nKeep functions short.\n"})


def subagent(body="Review the diff.", **keys):
    return document(body, **{"name": "review", "description": "Reviews code", **keys})


def codex_subagent(body="Review the diff."):
    return f'name = "review"\ndescription = "Reviews code"\ndeveloper_instructions = "{body}"\n'


def keys_of(repo, path):
    return yaml.safe_load(repo.read(path).split("---\n")[1])


def adopt(repo, *flags):
    """Runs `init --all`, and asserts that the result is at rest. Returns its messages."""
    diagnostics = repo.diagnostics("init", "--all", *flags)
    assert "agent-leak" not in repo.codes("check")
    files = repo.files()
    for command in (["init", "--all"], ["absorb"], ["build"]):
        repo.run(*command)
        assert repo.files() == files
    return "\n".join(each["message"] for each in diagnostics)


def test_equal_copies_become_one_document_with_each_agents_keys(repo):
    repo.write(
        {CLAUDE: subagent(tools="Grep", shade="red"), CODEX: codex_subagent() + 'model = "big" # Why.\n'}
    )
    adopt(repo)
    keys = keys_of(repo, SOURCE)
    assert keys["agents"] == ["claude", "codex"]
    assert keys["native"] == {"claude": {"tools": "Grep", "shade": "red"}, "codex": {"model": "big"}}
    assert "# Why." in repo.read(SOURCE)
    assert keys_of(repo, CLAUDE)["tools"] == "Grep"
    assert not repo.has(".cursor/agents")


def test_a_copy_that_differs_stays_and_lint_reports_it_beforehand(repo):
    repo.write({CLAUDE: subagent(), CODEX: codex_subagent()})
    assert "diverged-copy" not in repo.invoke("lint").output
    repo.write({CODEX: codex_subagent("Review the tests.")})
    assert "has drifted from its copy in .claude/agents/review.md" in repo.invoke("lint").output
    assert "its text differs" in adopt(repo)
    assert repo.read(CODEX) == codex_subagent("Review the tests.")
    assert "Review the diff." in repo.read(SOURCE)


def test_a_command_keeps_its_syntax_and_the_model_can_still_call_it(repo):
    body = "Status: !`git status`\n\nShip $1 with @AGENTS.md, see [it](url) and $ARGUMENTS.\n"
    repo.write({COMMAND: body})
    adopt(repo)
    assert repo.read(COMMAND).endswith(body)
    assert not keys_of(repo, COMMAND)
    assert repo.holding("git status") == [COMMAND]


def test_arguments_in_two_spellings_are_one_text(repo):
    repo.write({COMMAND: "Ship $ARGUMENTS.\n", ".gemini/commands/ship.toml": 'prompt = "Ship {{args}}."\n'})
    adopt(repo)
    assert keys_of(repo, ".instructions/commands/ship.md")["agents"] == ["claude", "gemini"]
    assert "Ship {{args}}." in repo.read(".gemini/commands/ship.toml")


def test_front_matter_as_people_save_it(repo):
    text = "\ufeff---\n# Ask first.\nname: review\ndescription: Use when: asked\n---\n# Title\n\nRead.\n"
    repo.write({".claude/agents/team/old-name.md": text.replace("\n", "\r\n").encode()})
    adopt(repo)
    assert keys_of(repo, CLAUDE) == {"name": "review", "description": "Use when: asked"}
    assert "# Ask first.\n" in repo.read(SOURCE)


def test_the_order_of_permissions_holds(repo):
    permission = {"*": "allow", "edit": "deny", "bash": "deny"}
    path = ".opencode/agent/review.md"
    repo.write({path: document("Read.", description="Reviews", permission=permission)})
    adopt(repo)
    keys = keys_of(repo, ".opencode/agents/review.md")
    assert list(keys["permission"]) == list(permission)
    assert "mode" not in keys


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".claude/agents/bare.md", "No keys.\n"),
        (".claude/commands/qa/run.md", "Run.\n"),
        (".codex/agents/broken.toml", "name = \n"),
        (".codex/prompts/fix.md", "Fix $1.\n"),
        (".gemini/commands/env.toml", 'prompt = "Echo $ARGUMENTS"\n'),
        (".github/prompts/fix.prompt.md", document("Fix.", tools=["search"])),
        (".github/prompts/fix.prompt.md", "Fix ${input:what}.\n"),
        (".ruler/agents/review.md", subagent(tools=["Read"])),
        (COMMAND, "\n---\nallowed-tools: Bash\n---\nShip.\n"),
        (COMMAND, "Ship.\n\n```sh\nmake\n"),
        (COMMAND, b"caf\xe9\n"),
    ],
)
def test_what_cannot_be_carried_over_whole_stays(repo, path, text):
    before = repo.write(
        {path: text, CODEX.replace("review", "z"): codex_subagent().replace("review", "z")}
    ).files()
    assert "stays where it is" in adopt(repo)
    assert repo.files()[path] == before[path]
    assert "init --all" not in repo.run("init")
    assert repo.has(".instructions/subagents/z.md")


@pytest.mark.parametrize(
    "path", [".cursor/commands/fix.md", ".github/prompts/fix.prompt.md", ".codex/prompts/fix.md"]
)
def test_an_older_command_becomes_a_skill_that_only_a_person_starts(repo, path):
    repo.write({path: "Fix the build.\n"})
    adopt(repo)
    assert keys_of(repo, f"{path.split('/')[0]}/skills/fix/SKILL.md")["disable-model-invocation"] is True
    assert not repo.has(path)


def test_links(repo):
    repo.write({CLAUDE: subagent(), "docs/ship.md": "Ship.\n", ".opencode/commands/test.md": "Test.\n"})
    repo.link(".cursor/agents/review.md", f"../../{CLAUDE}")
    repo.link(COMMAND, "../../docs/ship.md")
    repo.link(".cursor/commands", "../.opencode/commands")
    messages = adopt(repo)
    assert keys_of(repo, SOURCE)["agents"] == ["claude", "cursor"]
    assert "has another job" in messages
    assert "its folder is a link" in messages
    assert (repo.read(COMMAND), repo.read(".cursor/commands/test.md")) == ("Ship.\n", "Test.\n")


def test_ignored_and_skipped_files_are_left_alone(repo):
    repo.write({CLAUDE: subagent(), COMMAND: "Ship.\n", ".gitignore": "ship.md\n"}).commit()
    adopt(repo, "--skip", ".claude/agents/")
    assert (repo.read(CLAUDE), repo.read(COMMAND)) == (subagent(), "Ship.\n")


def test_rulesyncs_sources_without_their_outputs(repo):
    repo.write(
        {
            ".rulesync/subagents/review.md": subagent(targets=["claudecode"], claudecode={"tools": "Grep"}),
            ".rulesync/commands/ship.md": document("Ship $ARGUMENTS.", description="Ships", targets=["*"]),
            ".rulesync/skills/deploy/SKILL.md": document("Deploy.", name="deploy", description="Deploys"),
        }
    )
    adopt(repo)
    assert keys_of(repo, CLAUDE)["tools"] == "Grep"
    assert not repo.has(CODEX)
    assert keys_of(repo, COMMAND) == {"description": "Ships"}
    assert repo.has(".claude/skills/deploy/SKILL.md")
    assert repo.has(".rulesync/skills/deploy/SKILL.md")


def test_copies_of_a_skill_may_differ_in_layout(repo):
    repo.write(
        {
            ".claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: >-\n  Deploys\n---\nGo.\n",
            ".cursor/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploys\n---\n\nGo.\n",
        }
    )
    adopt(repo)
    assert repo.has(".instructions/skills/deploy/SKILL.md")


def test_a_version_1_tree_that_is_set_up(repo):
    repo.remove("AGENTS.md").config(version=1, agents=["claude"]).add("rules/a").build()
    before = repo.config(version=1, agents=["claude"]).write({CLAUDE: subagent()}).files()
    assert repo.json("init", "--all", "--dry-run")["changes"]
    for command in (["init"], ["absorb", "--dry-run"]):
        assert repo.run(*command).count("init --all") == 1
    repo.run("check")
    assert repo.files() == before
    adopt(repo)
    assert "subagent" in [each["type"] for each in repo.json("list")["documents"]]


def test_the_report(repo):
    settings = '{"permissions": {"deny": ["Bash(rm *)"]}}\n'
    repo.write({CLAUDE: subagent(), ".claude/settings.json": settings})
    assert repo.run("init", "--dry-run").count("init --all") == 1
    holding = {"agent": "claude", "kind": "subagent", "before": ["review"], "after": ["review"]}
    assert holding in repo.json("init", "--all", "--dry-run")["setup"]
    output = repo.run("init", "--all")
    assert "1 -> 1" in output
    assert repo.read(".claude/settings.json") == settings


@pytest.mark.parametrize("is_set_up", [False, True])
def test_servers_come_in_the_same_run(repo, is_set_up):
    if is_set_up:
        repo.run("init")
    repo.write({CLAUDE: subagent(), ".mcp.json": '{"mcpServers": {"docs": {"command": "docs-server"}}}\n'})
    assert "servers, subagents stay" in repo.run("init", "--dry-run")
    adopt(repo)
    servers = yaml.safe_load(repo.read(".instructions/config.yaml"))["servers"]
    assert servers == {"docs": {"command": "docs-server", "agents": ["claude"]}}
    assert repo.has(SOURCE)
    assert "init --all" not in repo.run("init")


def test_a_personal_command_stays_ignored_beside_the_teams(repo):
    repo.write({COMMAND: "Ship.\n"}).commit()
    repo.write({".gitignore": ".claude/\n", ".claude/commands/mine.md": "Mine.\n"})
    adopt(repo)
    assert repo.has(".instructions/commands/ship.md")
    assert "mine.md" not in repo.git("status", "--short", "--untracked-files=all").stdout


def test_no_agent_gains_a_server(repo):
    text = '{"servers": {"docs": {"command": "docs-server"}}}\n'
    repo.write({".vscode/mcp.json": text})
    assert "another agent would gain" in adopt(repo)
    assert repo.read(".vscode/mcp.json") == text
    assert not repo.has(".mcp.json")


def test_a_link_between_skills_follows_them(repo):
    repo.write(
        {
            ".github/skills/a/SKILL.md": document("See [b](../b/notes.md).", name="a", description="A"),
            ".github/skills/b/SKILL.md": document("B.", name="b", description="B"),
            ".github/skills/b/notes.md": "Notes.\n",
        }
    )
    adopt(repo)
    href = repo.read(".agents/skills/a/SKILL.md").split("](")[1].split(")")[0]
    assert repo.read(f".agents/skills/a/{href}") == "Notes.\n"


def test_a_hand_written_command_in_the_way_of_a_document(repo):
    repo.run("init")
    repo.add("commands/ship", description="Ships").write({COMMAND: "Mine.\n"})
    assert repo.error("init", "--all")["fix"].startswith("Merge it into the document")


@pytest.mark.parametrize("kind", ["skill", "server"])
def test_nothing_is_written_if_an_agent_would_lose_something(repo, kind):
    if kind == "server":  # Copilot no longer reads this file once there is a `.mcp.json`.
        repo.write(
            {".github/mcp.json": json.dumps({"mcpServers": {"own": {"command": "b", "args": ["${V}"]}}})}
        )
        repo.config(agents=["copilot"], servers={"shared": {"command": "a"}})
    else:  # Only Claude Code would get it, and Codex has it today.
        repo.write({".agents/skills/a/SKILL.md": document(name="a", description="D.", agents=["claude"])})
    fault = repo.error("init", "--all", "--agents", "claude,codex")
    assert fault["code"] == "gets-less" and f"would lose the {kind}" in fault["message"]
