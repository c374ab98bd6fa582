"""MCP servers: from config.yaml to each agent's file, and back."""

import json
import subprocess
import sys
import tomllib

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from instructc.compiler.workspace.settings.toml_editor import TomlEditor
from instructc.schemas.syntax import json_text

AGENTS = ["claude", "codex", "cursor", "copilot", "gemini", "opencode"]
CONFIG, CODEX, GEMINI = ".instructions/config.yaml", ".codex/config.toml", ".gemini/settings.json"
KEYS = {
    ".mcp.json": "mcpServers",
    CODEX: "mcp_servers",
    ".cursor/mcp.json": "mcpServers",
    GEMINI: "mcpServers",
    "opencode.json": "mcp",
}
DOCS = {"command": "npx", "args": ["-y", "docs"], "env": {"TOKEN": "${TOKEN}", "MODE": "fast"}}
TRACKER = {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${T}", "X-Org": "${ORG}"}}
SECRET = "q7Zp2Lm9Vt4Rk8Wn3Bc6"


def configure(repo, agents=AGENTS, **servers):
    return repo.config(agents=agents, servers=servers, lint={"ignore": ["agent-overlap"]})


def listed(repo, path):
    parse = tomllib.loads if path.endswith(".toml") else json.loads
    return parse(repo.read(path)).get(KEYS[path], {}) if repo.has(path) else {}


def mcp(key="mcpServers", **servers):
    return json.dumps({key: servers}, indent=2) + "\n"


def test_each_agent_gets_its_own_spelling_and_never_a_value(repo, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    assert configure(repo, docs=DOCS, tracker=TRACKER).build() == []
    assert listed(repo, ".mcp.json") == {"docs": DOCS, "tracker": {"type": "http", **TRACKER}}
    assert listed(repo, GEMINI) == listed(repo, ".mcp.json")
    assert listed(repo, CODEX) == {
        "docs": {"command": "npx", "args": ["-y", "docs"], "env": {"MODE": "fast"}, "env_vars": ["TOKEN"]},
        "tracker": {"url": TRACKER["url"], "bearer_token_env_var": "T", "env_http_headers": {"X-Org": "ORG"}},
    }
    assert listed(repo, "opencode.json")["docs"] == {
        "type": "local",
        "command": ["npx", "-y", "docs"],
        "environment": {"TOKEN": "{env:TOKEN}", "MODE": "fast"},
    }
    assert listed(repo, ".cursor/mcp.json")["tracker"]["headers"]["Authorization"] == "Bearer ${env:T}"
    assert repo.holding(SECRET) == []


TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
NAMED_TEXTS = {"type": "object", "additionalProperties": TEXT}


def only(*required, **properties):
    return {"properties": properties, "required": list(required), "additionalProperties": False}


# What the vendors' schemas demand of the keys that we write; docs/servers.md names the definitions.
VENDORS = {
    CODEX: only(
        command=TEXT,
        args=TEXTS,
        env=NAMED_TEXTS,
        env_vars={"type": "array"},
        url=TEXT,
        bearer_token_env_var=TEXT,
        http_headers=NAMED_TEXTS,
        env_http_headers=NAMED_TEXTS,
    ),
    GEMINI: only(
        command=TEXT,
        args=TEXTS,
        env=NAMED_TEXTS,
        url=TEXT,
        headers=NAMED_TEXTS,
        type={"enum": ["stdio", "sse", "http"]},
    ),
    "opencode.json": {
        "anyOf": [
            only("type", "command", type={"const": "local"}, command=TEXTS, environment=NAMED_TEXTS),
            only("type", "url", type={"const": "remote"}, url=TEXT, headers=NAMED_TEXTS),
        ]
    },
}


@pytest.mark.parametrize("path", VENDORS)
def test_entries_have_the_keys_and_types_of_the_vendors_schema(repo, path):
    own = {"command": "instructc", "args": ["mcp"]}
    configure(repo, docs=DOCS, tracker=TRACKER, own=own, plain={**TRACKER, "headers": {"A": 1}}).build()
    assert len(listed(repo, path)) == 4
    for entry in listed(repo, path).values():
        jsonschema.validate(entry, VENDORS[path])


@pytest.mark.parametrize(
    ("agent", "server", "words", "arrives"),
    [
        ("codex", {"command": "x", "args": ["${DIR}"]}, "cannot put the variable `DIR` in `args`", False),
        ("codex", {"url": "https://${HOST}/mcp"}, "in `url`", False),
        ("codex", {"command": "x", "env": {"A": "${B}"}}, "`env.A` is left out", True),
        ("codex", {"url": "https://a.test", "headers": {"X": "a ${B}"}}, "`headers.X` is left out", True),
        ("gemini", {"command": "x", "args": ["$HOME"]}, "expands `$HOME`", True),
        ("opencode", {"command": "x", "args": ["{env:V}"]}, "expands `{env:V}`", True),
        ("cursor", {"command": "x", "args": ["${V:-1}"]}, "no defaults", True),
        ("zed", {"command": "x"}, "does not reach zed", False),
    ],
)
def test_what_an_agent_cannot_express_is_a_warning(repo, agent, server, words, arrives):
    [warning] = configure(repo, [agent], docs=server).build()
    assert warning["code"] == "server-limitation"
    assert words in warning["message"]
    assert any(listed(repo, path) for path in KEYS) == arrives


def test_native_keys_reach_one_agent_and_settle_a_limitation(repo):
    native = {"codex": {"args": ["."], "startup_timeout_sec": 20}, "gemini": {"trust": True, "args": None}}
    assert configure(repo, docs={"command": "x", "args": ["${DIR}"], "native": native}).build() == []
    assert listed(repo, CODEX)["docs"] == {"command": "x", "args": ["."], "startup_timeout_sec": 20}
    assert listed(repo, GEMINI)["docs"] == {"command": "x", "trust": True}


def test_a_shared_file_cannot_keep_a_server_from_one_reader(repo):
    [warning] = configure(repo, docs={**DOCS, "agents": ["claude"]}).build()
    assert (warning["code"], warning["message"].split()[0]) == ("shared-server", "copilot")
    assert [path for path in KEYS if repo.has(path)] == [".mcp.json"]


@pytest.mark.parametrize(
    "server",
    [
        {"command": "x", "env": {"API_KEY": SECRET}},
        {"command": "x", "env": {"A_TOKEN": f"${{A_TOKEN:-{SECRET}}}"}},
        {"command": "x", "env": {"DB": f"postgres://app:{SECRET}@db/app"}},
        {"command": "x", "args": ["--token", SECRET]},
        {"command": "x", "args": [f"--api-key={SECRET}"]},
        {"command": "x", "args": ["--header", f"Authorization: Bearer {SECRET}"]},
        {"command": "x", "native": {"codex": {"bearer_token": SECRET}}},
        {"url": "https://a.test", "headers": {"Authorization": f"Bearer {SECRET}"}},
        {"url": f"https://a.test/mcp?v=1&key={SECRET}"},
        {"url": f"https://{SECRET}@a.test/mcp"},
    ],
)
def test_a_credential_is_an_error_that_shows_the_fix_and_not_the_value(repo, server):
    error = configure(repo, docs=server).error()
    assert error["code"] == "server-credential"
    assert '"${' in error["fix"]
    for command in ("build", "check", "lint", "explain", "graph"):
        assert SECRET[4:] not in repo.invoke(command).output


@pytest.mark.parametrize(
    "env",
    [
        {"API_KEY": "your-api-key-here", "A_TOKEN": "<token>", "PASSWORD": "changeme", "B_TOKEN": ""},
        {"MAX_TOKENS": "100000000", "KEY": "./keys/dev1.pem", "AUTH": "oauth2", "PWD": "work"},
        {"DB": "postgres://app:${PASSWORD}@db/app", "IMAGE": "docs@sha256:0123456789abcdef0123456789abcdef"},
    ],
)
def test_placeholders_and_plain_settings_are_no_credentials(repo, env):
    assert configure(repo, ["claude"], docs={"command": "x", "env": env}).build() == []


@pytest.mark.parametrize(
    "servers",
    [
        {'a"]\n[b': DOCS},
        {"a.b": DOCS},
        {"docs": {}},
        {"docs": {**DOCS, **TRACKER}},
        {"docs": {"url": "ftp://a.test"}},
        {"docs": {"command": "x", "args": ["${workspaceFolder}"]}},
    ],
)
def test_a_faulty_server_is_one_error(repo, servers):
    assert configure(repo, **servers).error()["code"] == "invalid-value"


@pytest.mark.parametrize("line", ["header: {Authorization: Bearer %s}", "headers: {A: ${A}, X-Key: %s}"])
def test_another_fault_on_the_line_does_not_print_a_credential(repo, line):
    repo.write({CONFIG: f"servers:\n  docs:\n    url: https://a.test\n    {line % SECRET}\n"})
    assert SECRET[4:] not in repo.run("build", status=1)


def test_the_fix_for_a_variable_without_quotes_is_to_add_them(repo):
    repo.write({CONFIG: "servers:\n  docs: {command: x, env: {A: ${A}}}\n"})
    assert repo.error()["fix"] == "Put each value on this line in quotes."


def test_a_list_in_place_of_the_servers_is_not_cured_by_quotes(repo):
    repo.write({CONFIG: "servers: [docs]\n"})
    assert repo.error()["fix"] == "Write indented `key: value` lines."


def test_ours_leave_without_trace(repo):
    repo.write(
        {
            CODEX: '\ufeff# Ours.\r\n[mcp_servers.mine]\r\ncommand = "m" # why\r\nargs = []\r\nodd = 1',
            "opencode.jsonc": '{\n\t// Ours.\n\t"mcp": {},\n}\n',
            ".mcp.json": '{"mcpServers":{"mine":{"command":"m"}}}',
        }
    )
    configure(repo).build()
    before = repo.files()
    configure(repo, docs=DOCS, tracker=TRACKER).build()
    assert "docs" in repo.read("opencode.jsonc")
    assert not repo.has("opencode.json")
    configure(repo).build()
    assert repo.files() == before


def test_an_agent_taken_off_the_list_loses_our_entries(repo):
    configure(repo, docs=DOCS).build()
    configure(repo, ["claude"], docs=DOCS).build()
    assert [path for path in KEYS if repo.has(path)] == [".mcp.json"]


TOML_PARTS = [
    "# [mcp_servers.docs]\n",
    "\n",
    'model = "m" # note\n',
    'text = """\n[mcp_servers.docs]\n\\""""\n',
    "when = 1979-05-27 07:32:00\n",
    "list = [\n  'a]', # ]\n  { b = 1 },\n]\n",
]
TOML_SERVERS = [
    "",
    "mcp_servers = {}\n",
    "mcp_servers = { }\n",
    'mcp_servers = { a = { command = "x" }, b.command = "y" } # note\n',
    'mcp_servers.a.command = "x"\n',
    "[mcp_servers]\n",
    '[mcp_servers]\na = { command = "x" }\n',
    '  [ "mcp_servers" . a ]\n  args = []\n[[other]]\n[mcp_servers.a.env]\nA = "b"\n',
]


@given(
    parts=st.lists(st.sampled_from(TOML_PARTS), unique=True),
    servers=st.sampled_from(TOML_SERVERS),
    ending=st.sampled_from(["", "\n", "\n\n", "\n# The end."]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    value=st.text(st.characters(min_codepoint=32, exclude_categories=["Cs", "Cc"])),
    order=st.permutations(["docs", "more"]),
)
def test_toml_gets_its_bytes_back(parts, servers, ending, line_end, value, order):
    text = (("".join(parts) + servers).removesuffix("\n") + ending).replace("\n", line_end)
    editor, entry = TomlEditor(text, CODEX), {"command": value, "env": {value: "x"}}
    for name in ("docs", "more"):
        editor.put({("mcp_servers", name): entry})
    editor.put({("mcp_servers", "docs", "args"): [value], ("mcp_servers", "docs", "env", value): "y"})
    expected = tomllib.loads(text)
    edited = {"command": value, "env": {value: "y"}, "args": [value]}
    expected.setdefault("mcp_servers", {}).update(docs=edited, more=entry)
    assert tomllib.loads(editor.text) == expected
    for name in order:
        editor.remove([("mcp_servers", name)])
    assert editor.text == text


def test_broken_toml_is_named_with_its_line(repo):
    error = configure(repo.write({CODEX: "a = 1\nb = \n"}), docs=DOCS).error()
    assert (error["code"], error["path"], error["line"]) == ("invalid-settings", CODEX, 2)


def test_a_name_that_is_theirs_is_an_error_unless_it_is_the_same_server(repo):
    theirs = mcp(docs={"type": "stdio", **DOCS})
    repo.write({".mcp.json": theirs})
    assert configure(repo, docs={"command": "npx"}).error("build", "--force")["code"] == "server-name-taken"
    configure(repo, docs=DOCS).build()
    configure(repo).build()
    assert repo.read(".mcp.json") == theirs


def test_added_fields_stay_and_a_client_may_rewrite_its_file(repo):
    configure(repo.write({"opencode.json": "{}"}), docs=DOCS).build()
    rewritten = {"$schema": "https://opencode.ai/config.json", **json.loads(repo.read("opencode.json"))}
    repo.write({"opencode.json": json.dumps(rewritten, sort_keys=True)})
    repo.append(CODEX, '\n[mcp_servers.docs.tools.find]\napproval_mode = "approve"\n')
    repo.replace(".mcp.json", '"MODE"', f'"MY_TOKEN": "{SECRET}", "MODE"').run("check")
    configure(repo, docs={"command": "uvx", "args": ["docs"]})
    assert SECRET not in json.dumps(repo.json("check", status=1))
    repo.build()
    tools = {"find": {"approval_mode": "approve"}}
    assert listed(repo, CODEX)["docs"] == {"command": "uvx", "args": ["docs"], "tools": tools}
    assert listed(repo, ".mcp.json")["docs"]["env"] == {"MY_TOKEN": SECRET}


def test_hooks_and_servers_share_a_file_and_only_servers_outlast_eject(repo):
    configure(repo, docs=DOCS).add("r", enforce={"deny_edit": ["dist/"]}).build()
    assert json.loads(repo.read(GEMINI)).keys() == {"hooks", "mcpServers"}
    before = {path: listed(repo, path) for path in KEYS}
    repo.run("eject")
    assert json.loads(repo.read(GEMINI)).keys() == {"mcpServers"}
    assert {path: listed(repo, path) for path in KEYS} == before


def test_servers_are_ours_again_after_eject_and_init(repo):
    repo.write({".mcp.json": "{}\n"})
    configure(repo, docs=DOCS).add("r", enforce={"deny_edit": ["dist/"]}).build()
    repo.run("eject")
    repo.run("init")
    configure(repo, docs={"command": "uvx"}).build()
    assert listed(repo, GEMINI) == {"docs": {"command": "uvx"}}
    configure(repo).build()
    assert json.loads(repo.read(GEMINI)).keys() == {"hooks"}
    assert repo.read(".mcp.json") == "{}\n"
    assert not repo.has(CODEX)


@pytest.mark.parametrize("path", KEYS)
def test_a_hand_edit_is_reported_and_absorbed(repo, path):
    text = f"agents: {AGENTS}\nservers:\n  docs: # Ours.\n"
    text += "    command: npx\n    args: [-y, v1]\n    env: {A: fast}\n"
    repo.write({CONFIG: text}).build()
    repo.replace(path, '"v1"', '"v2"').replace(path, '"fast"', '"1.10"')
    assert repo.error("check")["code"] == repo.error("build")["code"] == "edited-output"
    repo.run("absorb")
    repo.run("check")
    assert "# Ours." in repo.read(CONFIG)
    assert listed(repo, GEMINI)["docs"] == {"command": "npx", "args": ["-y", "v2"], "env": {"A": "1.10"}}


def test_an_edit_of_a_native_key_stays_that_agents(repo):
    configure(repo, docs={**DOCS, "native": {"gemini": {"args": ["own"]}}}).build()
    repo.replace(GEMINI, '"own"', '"mine"').run("absorb")
    assert (listed(repo, GEMINI)["docs"]["args"], listed(repo, ".mcp.json")["docs"]) == (["mine"], DOCS)


def test_absorb_says_why_not_and_force_restores(repo):
    configure(repo, docs=DOCS).build()
    repo.replace(GEMINI, "${TOKEN}", SECRET)
    assert repo.error("absorb")["code"] == "server-credential"
    assert SECRET not in repo.run("check", status=1) + repo.run("absorb", status=1)
    repo.replace(GEMINI, SECRET, "${TOKEN}").replace(GEMINI, "npx", "a").replace(CODEX, "npx", "b")
    assert repo.error("absorb")["code"] == "server-not-absorbed"
    repo.run("build", "--force")
    assert listed(repo, GEMINI)["docs"] == DOCS


def test_a_document_may_require_a_server(repo):
    configure(repo, docs=DOCS).add("a", requires=["server:docs"]).add("b", requires=["docs", "a"]).build()
    edges = repo.json("graph", "server:docs")["edges"]
    assert {edge["source"] for edge in edges if edge["target"] == "server:docs"} == {"a", "b"}
    repo.run("show", "b")
    assert "missing-server" in configure(repo, docs={**DOCS, "agents": ["codex"]}).codes("build")
    assert repo.add("rules/docs").error()["code"] == "ambiguous-id"
    assert repo.add("b", requires=["server:dogs"]).error()["fix"] == "Did you mean `docs`?"


def test_explain_gives_the_file_and_the_trust_step(repo):
    configure(repo, docs={**DOCS, "agents": ["codex"]}).build()
    agents = repo.json("explain")["agents"]
    [row] = agents["codex"]["servers"]
    assert (row["id"], row["file"], row["arrives"]) == ("server:docs", CODEX, "launch")
    assert [row["arrives"] for row in agents["gemini"]["servers"]] == ["never"]
    assert "Trust the project" in repo.run("explain", "--agent", "codex")


def test_diff_has_a_delivery_for_each_server_and_agent(repo):
    configure(repo, ["codex"], docs=DOCS, old=DOCS, same=DOCS).commit()
    configure(repo, ["codex"], docs={**DOCS, "args": []}, new=DOCS, same=DOCS)
    assert {(each["id"], each["before"], each["after"]) for each in repo.json("diff")["deliveries"]} == {
        ("server:docs", "launch", "launch"),
        ("server:new", "never", "launch"),
        ("server:old", "launch", "never"),
    }
    repo.run("diff", "--strict", status=1)


def test_a_build_without_servers_imports_none_of_their_slow_code(repo):
    repo.config(agents=AGENTS).add("a")
    command = [sys.executable, "-X", "importtime", "-m", "instructc", "build"]
    imported = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=True).stderr
    assert "instructc.compiler.pipeline" in imported
    assert [word for word in ("plan.servers", "tomllib", "credentials") if word in imported] == []


def adopt(repo):
    """The diagnostics of `init --all` that are about servers."""
    found = repo.diagnostics("init", "--all")
    repo.run("check")
    return [each for each in found if each["code"].startswith("server-")]


def test_adoption_joins_equal_copies_and_keeps_each_difference(repo):
    odd = {"command": "x", "args": ["${workspaceFolder}", "1.10"], "cwd": "web"}
    repo.write(
        {
            CONFIG: f"# Ours.\nagents: {AGENTS}\n",
            ".mcp.json": mcp(docs=DOCS, events={"type": "sse", "url": "https://a.test"}),
            ".cursor/mcp.json": mcp(docs=odd),
            GEMINI: mcp(docs={**DOCS, "trust": True, "timeout": 5}),
            CODEX: '[mcp_servers.docs]\ncommand = "npx"\nargs = ["-y", "docs"]\nenv_vars = ["TOKEN"]\n'
            '[mcp_servers.docs.env]\nMODE = "fast"\n',
        }
    )
    before = {path: listed(repo, path) for path in KEYS}
    assert "server-drift" in repo.codes("lint")
    adopted = adopt(repo)
    assert {path: listed(repo, path) for path in KEYS} == before
    assert [(each["code"], each["path"]) for each in adopted] == [("server-differs", ".cursor/mcp.json")]
    assert yaml.safe_load(repo.read(CONFIG))["servers"]["docs"]["native"].keys() == {"cursor", "gemini"}
    assert repo.read(CONFIG).startswith("# Ours.")
    assert "server-drift" not in repo.codes("lint")
    assert repo.json("init", "--all")["changes"] == []


def test_adoption_leaves_a_credential_where_it_works(repo):
    theirs = {"command": "x", "env": {"API_KEY": SECRET}}
    repo.write({".mcp.json": mcp(paid=theirs, docs=DOCS), ".rulesync/mcp.json": mcp(paid={"command": "x"})})
    adopted = adopt(repo.config(agents=["claude", "gemini"]))
    assert repo.holding(SECRET) == [".mcp.json"]
    assert SECRET not in repo.read(CONFIG) + repo.read(".instructions/outputs.lock") + repr(adopted)
    assert (listed(repo, ".mcp.json")["paid"], repo.backups()) == (theirs, [])


def test_adoption_reads_other_tools_and_leaves_vs_code_what_only_it_can_expand(repo):
    staying = {
        "asking": {"command": "x", "args": ["${input:folder}"]},
        "paid": {"command": "x", "env": {"TOKEN": "${env:TOKEN}"}},
    }
    repo.write(
        {
            ".rulesync/mcp.json": mcp(one={"command": "a", "targets": ["codexcli"]}),
            ".ruler/ruler.toml": '[mcp_servers.two]\nurl = "https://a.test"\n',
            ".vscode/mcp.json": mcp("servers", three={"command": "c"}, **staying),
        }
    )
    adopt(repo.config(agents=["codex", "copilot"]))
    assert listed(repo, CODEX).keys() == {"one", "two"}
    assert listed(repo, ".mcp.json").keys() == {"two", "three"}
    assert json.loads(repo.read(".vscode/mcp.json")) == {"servers": staying}


def test_adoption_takes_no_server_from_an_agent_and_starts_none_that_was_off(repo):
    repo.write(
        {
            ".mcp.json": mcp(docs={"command": "x", "args": ["${V}"]}),
            CODEX: '[mcp_servers.docs]\ncommand = "x"\nargs = ["${V}"]\n',
            ".ruler/mcp.json": mcp(off={"command": "x", "disabled": True}, on={"command": "x"}),
        }
    )
    adopt(repo.link(".cursor/mcp.json", "../.mcp.json").config(agents=["claude", "codex", "cursor"]))
    assert listed(repo, CODEX) == {"docs": {"command": "x", "args": ["${V}"]}, "on": {"command": "x"}}


def test_changing_more_servers_does_not_parse_the_files_more_often(repo, monkeypatch):
    parsed = []
    for module, name in ((tomllib, "loads"), (json_text, "_as_json")):
        parse = getattr(module, name)
        monkeypatch.setattr(module, name, lambda text, *rest, p=parse: parsed.append(text) or p(text, *rest))

    def parses_to_change(number):
        for version in ("old", "new"):
            server = {"command": f"run-{version}", "env": {version: "x"}}
            configure(repo, **{f"s{index}": server for index in range(number)})
            parsed.clear()
            repo.run("build")
        assert listed(repo, CODEX) == listed(repo, ".mcp.json")
        return len({text for text in parsed if text.count("run-") > 1})

    assert parses_to_change(3) == parses_to_change(12)
