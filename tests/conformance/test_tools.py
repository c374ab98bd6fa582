"""Skills, enforcement and the MCP server, with the real clients."""

import json
import sys

from tests.conformance.clients import CLIENTS

CLAUDE = CLIENTS["claude"]


def test_each_client_lists_a_skill_once(repo, client):
    repo.config(agents=list(CLIENTS)).add("skills/zz-ship/SKILL", "ZZ_body", description="ZZ_about").build()
    launch = client.converse(repo.commit())[0]
    without_description = {"codex": "zz-ship/SKILL.md", "cline": "zz-ship"}
    assert launch.count(without_description.get(client.name, "ZZ_about")) == 1
    assert "ZZ_body" not in launch


def test_claude_is_refused_the_edit_and_the_command_but_not_their_neighbours(repo):
    enforce = {"deny_edit": "gen/**", "deny_command": "git tag"}
    repo.add("r", "ZZ_words", when="never", summary="No.", enforce=enforce).add(
        "s", enforce={"deny_edit": ["db/**", "!db/ok"]}
    )
    repo.build()
    files = ["gen/a", "src/../gen/b", "db/no", "db/ok", "src/gen/a"]
    commands = ["git tag one", "true && sh -c 'git -C . tag two'", "git branch three"]
    calls = [("Write", {"file_path": f"{repo.root}/{path}", "content": "x"}) for path in files]
    calls += [("Bash", {"command": command}) for command in commands]
    sent = CLAUDE.converse(repo.commit(), calls=calls, arguments=["--allowedTools", "Write,Bash"])
    assert [path for path in ("gen/a", "gen/b", *files[2:]) if repo.has(path)] == ["db/ok", "src/gen/a"]
    assert repo.git("tag").stdout == ""
    assert "three" in repo.git("branch").stdout
    assert "ZZ_words" not in sent[0]
    assert "does not allow `git tag`.\n\nZZ_words" in sent[-1]


def test_claude_calls_the_mcp_server(repo):
    repo.add("r", "ZZ_rule", scope="*.py").commit()
    servers = json.dumps(
        {"mcpServers": {"instructc": {"command": sys.executable, "args": ["-m", "instructc", "mcp"]}}}
    )
    calls = [("mcp__instructc__instructions_for_path", {"path": "a.py"})]
    launch, after = CLAUDE.converse(
        repo, calls=calls, arguments=["--mcp-config", servers, "--allowedTools", "mcp__instructc"]
    )
    assert ("ZZ_rule" in launch, "ZZ_rule" in after) == (False, True)
