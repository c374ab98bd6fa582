"""Nothing is copied out of a private file on the guess that it is no secret."""

import json

import pytest

from tests.repo import document

CONFIG = ".config/instructc/config.yaml"


def with_server(home, **entry):
    return home.write({".claude.json": json.dumps({"mcpServers": {"db": entry}})})


def test_servers_are_adopted_only_with_all(home):
    assert "--all" in with_server(home, command="db").run("init")
    assert "db" not in home.read(CONFIG)
    home.run("init", "--all")
    assert "db" in home.read(CONFIG)


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "db", "args": ["admin", "hunter"]},
        {"command": "npx", "args": ["-y", "db-server", "hunter"]},
        {"command": "npx", "args": ["--with", "hunter", "db-server"]},
        {"command": "db", "args": ["-phunter"]},
        {"command": "db", "args": ["--login=hunter"]},
        {"command": "db", "args": ["-p", "/hunter"]},
        {"command": "db", "args": ["/hunterXk29fLq0z"]},
        {"command": "db --as hunter"},
        {"command": "db", "env": {"PGPASS": "hunter"}},
        {"command": "db", "env": {"MODE": "${MODE:-hunter}"}},
        {"command": "db", "oauth": {"id": "hunter"}},
        {"type": "http", "url": "https://a.test/hunter/mcp"},
        {"type": "http", "url": "https://a.test/mcp?u=hunter"},
        {"type": "http", "url": "https://a.test/mcp", "headers": {"X-Who": "hunter"}},
    ],
)
def test_a_server_with_any_other_value_stays_where_it_is(home, entry):
    printed = with_server(home, **entry).run("init", "--all")
    assert "stays" in printed and "hunter" not in printed
    assert [name for name, data in home.files().items() if b"hunter" in data] == [".claude.json"]
    assert json.loads(home.read(".claude.json"))["mcpServers"]["db"] == entry


@pytest.mark.parametrize(
    "entry",
    [
        {
            "command": "npx",
            "args": ["-y", "@scope/server-files@1.2", "--read-only", "/srv/my files"],
            "env": {},
        },
        {"command": "/usr/bin/node", "args": ["dist/index.js", "stdio"], "env": {"TOKEN": "${TOKEN}"}},
        {"type": "http", "url": "https://mcp.a.test/v1/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}},
    ],
)
def test_flags_packages_paths_and_variables_are_adopted(home, entry):
    with_server(home, **entry).run("init", "--all")
    assert "db:" in home.read(CONFIG)


def test_absorb_copies_no_new_value_either(home):
    home.config(servers={"db": {"command": "db", "env": {"PGPASS": "${PGPASS}"}}}).build()
    assert (
        home.replace(".claude.json", "${PGPASS}", "hunter").error("absorb")["code"] == "server-not-absorbed"
    )


def test_a_subagent_with_a_server_of_its_own_stays(home):
    servers = [{"db": {"command": "db", "env": {"PGPASS": "hunter"}}}]
    home.write({".claude/agents/a.md": document(name="a", description="D.", mcpServers=servers)}).run("init")
    assert [name for name, data in home.files().items() if b"hunter" in data] == [".claude/agents/a.md"]


@pytest.mark.parametrize("ignore_file", [".gitignore", ".git/info/exclude"])
def test_a_file_that_git_ignores_is_private_too(repo, ignore_file):
    repo.write({".mcp.json": json.dumps({"mcpServers": {"db": {"command": "db"}}})}).commit()
    own = {"mcpServers": {"db": {"command": "db", "env": {"WHO": "hunter"}}}}
    repo.write({ignore_file: ".cursor/mcp.json\n", ".cursor/mcp.json": json.dumps(own)}).run("init", "--all")
    assert [name for name, data in repo.files().items() if "hunter" in str(data)] == [".cursor/mcp.json"]


def test_a_skill_or_subagent_that_may_hold_a_secret_stays(home):
    token = "ghp_" + "a1B2c3D4" * 5
    home.write(
        {
            ".claude/skills/s/SKILL.md": document(name="s", description="Do it."),
            ".claude/skills/s/login.json": '{"pin": "4711"}',
            ".claude/agents/x.md": document(f"Send {token}.", name="x", description="Sends."),
        }
    )
    (home.root / ".claude/skills/s/login.json").chmod(0o600)
    assert home.run("init").count("may hold a secret") == 2
    assert len(home.holding("4711")) == len(home.holding(token)) == 1
