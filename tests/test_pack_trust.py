"""A pack is untrusted."""

import pytest

from instructc.compiler.commands.pack import contents
from instructc.compiler.workspace.git import remote
from tests.packs import COPY, Pack, declare, ids, take

PROGRAMS = {
    "servers": {"docs": {"command": "docs-server"}},
    "hooks": {"format": {"event": "after-edit", "run": "run-formatter"}},
}


@pytest.fixture
def pack(repo):
    return Pack(repo).add("rules/a")


@pytest.mark.parametrize("allow", [[], ["servers"], ["hooks"], ["servers", "hooks"]])
@pytest.mark.parametrize("is_nested", [False, True])
def test_servers_and_hooks_compile_only_under_allow(repo, pack, allow, is_nested):
    if is_nested:
        Pack(repo, "base").config(**PROGRAMS)
        pack.config(packs={"base": {"source": "../base", "allow": ["servers", "hooks"]}})
    else:
        pack.config(**PROGRAMS)
    take(repo, allow=allow)
    assert bool(repo.holding("docs-server")) == ("servers" in allow)
    assert bool(repo.holding("run-formatter")) == ("hooks" in allow)
    assert repo.codes("build").count("not-allowed") == 2 - len(allow)


@pytest.mark.parametrize(
    ("body", "keys"), [("Now: !`date`", {}), ("Steps.", {"hooks": {"Stop": [{"command": "date"}]}})]
)
def test_a_skill_that_runs_a_command_needs_allow(repo, pack, body, keys):
    pack.skill("clock", body, **keys)
    assert ids(take(repo)) == ["acme:rules/a"]
    assert "acme:skills/clock" in ids(take(repo, allow=["hooks"]))


def test_an_update_says_first_that_a_program_changes(repo, pack):
    pack.config(**PROGRAMS)
    take(repo, allow=["servers"])
    pack.config(servers={"docs": {"command": "other-server"}}).add("rules/a", "New.")
    lines = repo.run("pack", "update").splitlines()
    assert lines[0].startswith("The pack acme removes the hook `format`")
    assert lines[2] == "The pack acme changes the server `docs`, which runs on your machine:"
    assert "other-server" in lines[4]


def test_a_change_of_a_hooks_script_is_a_change_of_the_hook(repo, pack):
    pack.config(hooks={"tidy": {"event": "stop", "run": f"sh {COPY}/rules/tidy.sh"}})
    pack.write({"rules/tidy.sh": "true\n"})
    take(repo, allow=["hooks"])
    pack.write({"rules/tidy.sh": "false\n"})
    assert repo.run("pack", "update").startswith("The pack acme changes the hook `tidy`")


def test_a_server_of_one_name_names_both_sides(repo, pack):
    pack.config(**PROGRAMS)
    repo.config(servers=PROGRAMS["servers"], packs={"acme": {"source": "../acme", "allow": ["servers"]}})
    assert f".instructions/config.yaml and in {COPY}/config.yaml" in repo.error("pack", "update")["message"]


def test_the_rest_of_a_packs_config_has_no_effect(repo, pack):
    pack.config(title="Theirs", agents=["gemini"], sources=[{"path": "docs", "type": "rule"}])
    pack.write({"templates/agents.md.j2": "Theirs"})
    take(repo.write({"docs/private.md": "Private.\n"}))
    assert (repo.holding("Theirs"), repo.holding("Private.")) == ([], ["docs/private.md"])
    assert not repo.has("GEMINI.md")


@pytest.mark.parametrize(
    "text",
    [
        "@private.md",
        "@../../../../private.md",
        "@~/private.md",
        "<!-- @../../../../private.md -->",
        "[x](../../../../private.md)",
        "[x](%2e%2e/%2e%2e/%2e%2e/%2e%2e/private.md)",
        "[x](/private.md)",
        "[x](<../../../../private.md>)",
        "[x](a$/../../../../../private.md)",
        '<a href="../../../../private.md">x</a>',
        "![x](../../../../../private.md)",
        "[x]\n\n[x]: ../../../../private.md",
    ],
)
@pytest.mark.parametrize("keys", [{}, {"agents": "claude"}])
def test_no_import_or_link_reaches_outside(repo, pack, text, keys):
    pack.add("rules/a", text, **keys)
    take(repo.write({"private.md": "Private.\n"}))
    assert repo.holding("Private.") == ["private.md"]
    outputs = repo.read("AGENTS.md") + repo.read("CLAUDE.md")
    outside_code = outputs.split("`")[::2]
    assert "private.md" not in "".join(outside_code)


@pytest.mark.parametrize(
    "keys", [{"summary": "@private.md"}, {"title": "@private.md"}, {"when": "@private.md"}]
)
def test_a_key_imports_nothing(repo, pack, keys):
    pack.add("decisions/d", **keys).add("rules/a", **{"when": "testing", **keys})
    assert "@private.md" not in "".join(take(repo).read("AGENTS.md").split("`")[::2])


def test_a_command_mentions_no_file(repo, pack):
    pack.add("commands/go", "Read @Makefile and @../x.", description="Goes.")
    outputs = take(repo).holding("Makefile")
    assert outputs
    assert outputs == repo.holding("`@Makefile` and `@../x")


def test_a_pointer_leads_to_text_whose_links_are_cut(repo, pack):
    pack.add("rules/a", "[x](../../../../private.md)", when="testing")
    assert f"({COPY}" not in take(repo).read("AGENTS.md")


def test_imports_and_links_inside_a_pack_work(repo, pack):
    pack.add("rules/a", "@list.txt\n\nSee [it](list.txt).").write({"rules/list.txt": "Listed.\n"})
    text = take(repo).read("AGENTS.md")
    assert "Listed." in text
    assert f"[it]({COPY}/rules/list.txt)" in text


@pytest.mark.parametrize("text", ["{{ secret }}", "{% include 'private.md' %}"])
def test_a_template_sees_nothing_of_the_repository(repo, pack, text):
    pack.add("rules/a", text, template=True)
    repo.write({"private.md": "x"}).config(vars={"secret": "x"}, packs={"acme": {"source": "../acme"}})
    assert repo.error("pack", "update")["code"] == "template-error"


@pytest.mark.parametrize("with_git", [False, True])
@pytest.mark.parametrize(("name", "target"), [("rules/b.md", "../../repo/private.md"), ("guides", "../repo")])
def test_a_symbolic_link_out_of_a_pack_is_refused(repo, pack, with_git, name, target):
    pack.link(name, target)
    if with_git:
        pack.release()
    fault = declare(repo).write({"private.md": "Private.\n"}).error("pack", "update")
    assert (fault["code"], name in fault["message"]) == ("invalid-pack", True)


def test_a_symbolic_link_inside_a_pack_is_copied_as_a_file(repo, pack):
    pack.link("rules/b.md", "a.md").release()
    assert take(repo).files()[f"{COPY}/rules/b.md"] == b"Text.\n"


def test_a_symbolic_link_put_in_a_copy_is_not_read(repo, pack):
    take(repo).write({"private.md": "Private.\n"}).remove(f"{COPY}/rules/a.md")
    assert repo.link(f"{COPY}/rules/a.md", "../../../../private.md").error()["code"] == "edited-pack"


@pytest.mark.parametrize(
    "entry",
    [
        {"source": "--upload-pack=true"},
        {"source": "ext::true"},
        {"source": "fd::3"},
        {"source": "ssh://-oProxyCommand=true/x"},
        {"source": "helper::ext::true"},
        {"source": "../acme\n" * 2},
        {"source": "http://ann:s3cret@127.0.0.1/x"},
        {"source": "http://s3cret@127.0.0.1/x"},
        {"source": "http://127.0.0.1/x?key=s3cret"},
        {"ref": "--upload-pack=true"},
        {"ref": "main:refs/heads/x"},
        {"folder": "../repo"},
        {"folder": "/"},
        {"folder": ".git"},
    ],
)
def test_an_entry_that_git_could_misread_never_reaches_git(repo, pack, monkeypatch, entry):
    pack.release()
    monkeypatch.setattr(remote.Remote, "__init__", lambda *_: pytest.fail("git was asked"))
    declare(repo, **entry)
    for command in (["pack", "update"], ["pack", "list", "--outdated"], ["build"]):
        shown = repo.run(*command, status=1)
        assert "invalid-pack" in shown
        assert "s3cret" not in shown


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"rules/big.md": b"x" * (2**21 + 1)}, "2 MiB"),
        ({f"rules/{number}.txt": b"x" * 2**21 for number in range(11)}, "20 MiB"),
        ({f"rules/{number}.md": b"" for number in range(contents.MAX_FILES)}, "5,000 files"),
        ({"rules/A.md": b""}, "one name"),
        ({"rules/b:c.md": b""}, "not every system"),
    ],
    ids=["file", "total", "count", "case", "colon"],
)
def test_a_pack_past_a_limit_is_refused_unread(repo, pack, monkeypatch, files, words):
    pack.write(files)
    monkeypatch.setattr(contents, "Verbatim", lambda *_: pytest.fail("a file was read"))
    assert words in declare(repo).error("pack", "update")["message"]


def test_a_download_past_the_limit_is_stopped(repo, pack, monkeypatch):
    pack.release()
    monkeypatch.setattr(remote, "MAX_DOWNLOAD", 1000)
    assert "download is larger" in declare(repo).error("pack", "update")["message"]


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("gemini", "Run:\n\n    cat @private.md"),
        ("gemini", "Run:\n\n~~~\ncat @ignored.env\n~~~"),
        ("claude", "- Run `cat @private.md`"),
        ("claude", "- Run `cat @~/private.md`"),
        ("claude", "- Run `cat @../../../private.md`"),
    ],
)
def test_an_import_that_an_agent_would_take_from_code_is_refused(repo, pack, agent, text):
    pack.add("rules/a", text)
    repo.write({"private.md": "Private.\n", ".gitignore": "*.env\n"})
    entry = {"source": "../acme"}
    fault = repo.config(agents=[agent], packs={"acme": entry}).error("pack", "update")
    assert (fault["code"], fault["path"]) == ("outside-pack", f"{COPY}/rules/a.md")
    repo.config(agents=[agent], packs={"acme": {**entry, "exclude": "a"}}).run("pack", "update")


def test_code_that_imports_no_file_keeps_its_bytes(repo, pack):
    text = '- Run `npm i @types/node`\n\n```js\nimport x from "@/private.md"\n```\n'
    pack.write({"rules/a.md": text})
    assert text in take(repo.write({"private.md": "Private.\n"})).read("AGENTS.md")


def test_a_rule_file_and_a_stray_backtick_open_no_import(repo, pack):
    repo.write({"private.md": "Private.\n"}).config(agents=["claude", "gemini"])
    pack.add("rules/a", "- Run `cat @../../../private.md`", scope="*.py")
    assert "outside-pack" in repo.codes("pack", "add", "acme", pack.source, status=1)
    pack.add("rules/a", "One ` alone.").add("rules/b", "Run `cat @private.md now`.")
    assert repo.error("pack", "add", "acme", pack.source)["message"].startswith("gemini would import")
