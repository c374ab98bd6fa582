"""One server, one subagent and one command in the real clients, with all six agents configured together."""

import hashlib
import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.conformance.clients import CLIENTS, opencode_packages
from tests.conformance.model import PROMPT, Script
from tests.conformance.work import HOOKED, Worker
from tests.repo import Repo

HERE = Path(__file__).parent
ACTIVE_SYNTAX = (
    "!`printf MARK_%s SHELL` !{printf MARK_%s SHELL} @secret.md @{secret.md} {{args}} $0 $1 ${HOME}"
)


def marks(text):
    return dict(Counter(re.findall("MARK_([A-Z]+)", text)))


@pytest.fixture
def repo(tmp_path):
    server = {"command": sys.executable, "args": [str(HERE / "stdio_server.py"), "MARK_TOOL"]}
    repo = Repo(tmp_path / "repo").config(version=2, agents=[*HOOKED, "cursor"], servers={"notes": server})
    repo.add("rules/root", "MARK_ROOT").add("rules/sql", "Bind.\n\nMARK_REQUIRED", when="writing SQL")
    repo.add("commands/note", f"MARK_COMMAND on $ARGUMENTS {ACTIVE_SYNTAX}", description="Drafts a note.")
    add_reviewer(repo, requires=["sql"])
    repo.write({"secret.md": "MARK_FILE\n"}).commit()
    return repo.write(opencode_packages(".opencode"))


def add_reviewer(repo, **keys):
    body = f"MARK_SUBAGENT {ACTIVE_SYNTAX}"
    repo.add("subagents/reviewer", body, description="MARK_LISTED", access="read-only", **keys).build()


def delegate(name, repo):
    """What the model gets at launch, and what the subagent gets."""
    digest = hashlib.sha256((repo.root / ".gemini/agents/reviewer.md").read_bytes()).hexdigest()
    home = {
        ".gemini/acknowledgments/agents.json": json.dumps({str(repo.root): {"reviewer": digest}}),
        ".copilot/config.json": json.dumps({"trustedFolders": [str(repo.root)]}),
        # Claude Code would hold a tool's description back until the model searches for it.
        ".claude/settings.json": json.dumps({"env": {"ENABLE_TOOL_SEARCH": "false"}}),
    }
    arguments = {"gemini": ["--approval-mode", "yolo"], "codex": ["--sandbox", "workspace-write"]}.get(
        name, []
    )
    worker = Worker(name, repo)
    subagent = Script([None])
    if name == "codex":
        # Its subagent runs in the background. It ends the wait, and must not report back: that adds a turn.
        subagent = Script([worker.shell("touch delegated; sleep 5"), None])
    calls = worker.delegate("reviewer")
    turns = CLIENTS[name].converse(repo, calls=calls, arguments=arguments, home=home, subagent=subagent)
    assert subagent.turns, turns[-1][-2000:]
    return marks(turns[0]), marks(subagent.turns[0])


@pytest.mark.parametrize("name", HOOKED)
def test_the_server_and_the_subagent_arrive_once(name, repo):
    at_launch, in_subagent = delegate(name, repo)
    assert at_launch == {"ROOT": 1, "TOOL": 1, "LISTED": 1}
    in_subagent.pop("TOOL", None)  # Codex and opencode give a read-only subagent every server.
    assert in_subagent == {"ROOT": 1, "SUBAGENT": 1, "REQUIRED": 1}


@pytest.mark.parametrize("name", HOOKED)
def test_a_read_only_subagent_gets_the_server_that_it_requires(name, repo):
    add_reviewer(repo, requires=["server:notes"])
    _, in_subagent = delegate(name, repo)
    assert in_subagent == {"ROOT": 1, "SUBAGENT": 1, "TOOL": 1}


def typing_the_command(client):
    """The client, started with the command and the usual prompt for its arguments."""

    def launch(url, root):
        usual = client.launch(url, root)
        typed = {"codex": [f"$note {PROMPT}"], "opencode": ["--command", "note", PROMPT]}
        start = usual.arguments[:-1]
        home = usual.home
        if client.name == "copilot":  # It expands a command only when it is interactive.
            start = [str(HERE / "terminal.py"), "copilot", "-i"]
            home = {".copilot/config.json": json.dumps({"trustedFolders": [root]})}
        arguments = [*start, *typed.get(client.name, [f"/note {PROMPT}"])]
        return usual._replace(
            arguments=arguments, home=home, environment={**usual.environment, "TERM": "xterm"}
        )

    if client.name == "copilot":
        return client._replace(name=sys.executable, launch=launch)
    return client._replace(launch=launch)


@pytest.mark.parametrize("name", HOOKED)
def test_the_command_arrives_once_and_its_text_stays_text(name, repo):
    [sent] = typing_the_command(CLIENTS[name]).converse(repo)
    found = marks(sent)
    assert found["COMMAND"] == 1
    assert "SHELL" not in found and "FILE" not in found
    assert "$0 $1 " in sent
    if name != "codex":
        assert re.search(f'MARK_COMMAND on "?{PROMPT}', sent)


def test_claude_reads_a_skills_code_as_it_was_written(tmp_path):
    repo = Repo(tmp_path / "repo").config()
    repo.add(
        "skills/note/SKILL", "Run `awk '{print $1}'`.", name="note", description="Drafts a note."
    ).build()
    [sent] = typing_the_command(CLIENTS["claude"]).converse(repo.commit())
    assert "awk '{print $1}'" in sent


def test_gemini_keeps_a_subagent_whose_server_has_an_underscore(repo):
    repo.config(agents=["gemini"], servers={"my_notes": {"command": "true"}})
    add_reviewer(repo, requires=["server:my_notes"])
    assert delegate("gemini", repo)[1]["SUBAGENT"] == 1
