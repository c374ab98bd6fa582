"""`explain`: what arrives, what does not, and why."""

import re

import pytest

from tests.repo import bullets, document


def rows(repo, agent, *args, **options):
    found = repo.json("explain", "--agent", agent, *args, **options)["agents"][agent]["documents"]
    return {row["id"]: row for row in found}


def test_each_document_has_its_file_and_reason(repo):
    repo.add("big", bullets("x", 300), priority="low").add("old").add("new", supersedes="old").add(
        "css", scope="*.css"
    )
    repo.add("py", scope="*.py", requires="log").add("log", scope="*.log").add("own", agents="cursor").build()
    found = {
        id: (r["arrives"], r["file"], r["reason"]) for id, r in rows(repo, "claude", "not/yet.py").items()
    }
    assert found == {
        "big": ("pointer", "AGENTS.md", "stepped down for claude's limit of 200 lines"),
        "css": ("never", None, "out of scope `*.css`"),
        "log": ("on-read", ".claude/rules/log.md", "scope `*.log`, `*.py`; required by py"),
        "new": ("launch", "AGENTS.md", "imported by CLAUDE.md"),
        "old": ("never", None, "superseded by new"),
        "own": ("never", None, "only for cursor"),
        "py": ("on-read", ".claude/rules/py.md", "scope `*.py`"),
    }


def test_a_pointer_is_followed_through_an_index(repo):
    for number in range(30):
        repo.add(f"r{number}", scope=f"*.e{number}")
    repo.config(limits={"claude": {"launch_lines": 20}}).build()
    row = rows(repo, "codex", "a.e7")["r7"]
    assert (row["arrives"], row["file"]) == ("pointer", ".instructions/generated/index/scoped.md")


def test_the_table_shows_documents_against_agents(repo):
    repo.add("a", scope="*.py").build()
    head, row = (line.split() for line in repo.run("explain", "a.py").splitlines()[:2])
    assert list(zip(head, row, strict=False))[1:4] == [
        ("claude", "on-read"),
        ("codex", "pointer"),
        ("cursor", "on-read"),
    ]


def test_text_is_what_the_model_gets_and_the_totals_count_it(repo):
    repo.write({"CLAUDE.md": "---\na: b\n---\n<!-- hidden -->\nCafé.\n"})
    assert repo.run("explain", "--agent", "claude", "--text") == "Café.\n"
    claude = repo.json("explain")["agents"]["claude"]
    assert (claude["lines"], claude["bytes"], claude["tokens"]) == (1, 7, 2)


def test_a_repository_without_a_source_tree_shows_its_faults(repo):
    repo.write({f"d/{n}.md": f"@{n + 1}.md" for n in range(1, 6)})
    repo.write(
        {"AGENTS.md": "x" * 32_760, "CLAUDE.md": "@AGENTS.md @d/1.md", "p/AGENTS.md": "Too late to fit."}
    )
    assert rows(repo, "copilot")["AGENTS.md"]["times"] == 2
    assert rows(repo, "claude")["d/5.md"]["reason"] == "past hop 4 of the imports"
    cut = rows(repo, "codex", "--cwd", "p")["p/AGENTS.md"]
    assert (cut["bytes"], cut["reason"][:10]) == (8, "partly cut")


def test_a_hand_written_copy_counts(repo):
    repo.add("a", "Always log in UTC, never local time.").build()
    repo.write({".claude/rules/copy.md": "Always log in UTC, never local time.\n"})
    assert rows(repo, "claude")["a"]["times"] == 2


def test_it_shows_the_disk_and_says_when_that_is_stale(repo):
    repo.add("a", "Old.").add("c", when="asked").build()
    found = rows(repo.add("a", "New, and longer.").add("b").remove(".instructions/c.md"), "codex")
    assert (found["a"]["bytes"], found["b"]["bytes"], found["c"]["arrives"]) == (5, 0, "pointer")
    assert repo.codes("explain") == ["stale-output"]


def test_from_a_subfolder_claude_skips_the_import(repo):
    repo.write({"p/x": ""}).add("a").build()
    assert "outside its working folder" in rows(repo, "claude", "--cwd", "p")["a"]["reason"]


def test_a_scoped_must_rule_is_a_warning_and_does_not_survive_compaction(repo):
    repo.add("a", priority="must", scope="*.py").add("b").build()
    assert repo.codes("explain") == ["could-inject", "scoped-must"]
    assert [row["survives_compact"] for row in rows(repo, "claude").values()] == [False, True]


def test_personal_files_show_only_with_user_and_never_affect_a_build(repo, tmp_path, monkeypatch):
    memory = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(repo.root))}/memory/MEMORY.md"
    home = {
        ".claude/CLAUDE.md": bullets("x", 300),
        memory: bullets("m", 250),
        ".claude/rules/r.md": document(),
    }
    home[".claude/settings.json"] = '{"claudeMdExcludes": ["**/r.md"]}'
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    repo.write(
        {f"../home/{name}": text for name, text in home.items()} | {"CLAUDE.local.md": bullets("l", 300)}
    )
    assert repo.add("a").build() == []
    assert list(rows(repo, "claude")) == ["a"]
    found = rows(repo, "claude", "--user")
    assert [found[id]["lines"] for id in ("~/.claude/CLAUDE.md", "CLAUDE.local.md", f"~/{memory}")] == [
        300,
        300,
        200,
    ]
    assert found["~/.claude/rules/r.md"]["reason"] == "matches claudeMdExcludes"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["../x"], "outside the repository"),
        (["--agent", "cluade"], "`claude`"),
        (["--cwd", "no"], "not a folder"),
    ],
)
def test_bad_arguments_get_a_clear_error(repo, args, words):
    assert words in repo.add("a").run("explain", *args, status=2)


def test_a_scoped_must_rule_is_no_warning_with_the_hook(repo):
    repo.write({"a.py": ""}).config(inject=True).add("a", priority="must", scope="*.py").build()
    assert repo.codes("explain") == repo.codes("lint") == []


def test_a_folder_with_rules_and_no_agents_md_is_shown_and_linted(repo):
    rule = "---\nglobs: src/*.tsx\nalwaysApply: false\n---\nWrite a story.\n"
    repo.write({"ui/.cursor/rules/stories.mdc": rule, "ui/src/a.tsx": ""})
    assert rows(repo, "cursor")["ui/.cursor/rules/stories.mdc"]["arrives"] == "on-read"
    repo.write({"ui/.cursor/rules/late.mdc": f"# Title\n\n{rule.replace('story', 'test')}"})
    assert "misread-front-matter" in repo.codes("lint")


def test_without_a_source_tree_it_finds_each_agents_own_files(repo):
    repo.write({"ui/.github/copilot-instructions.md": "Be brief.\n", ".windsurfrules": "Be kind.\n"})
    assert rows(repo, "copilot")["ui/.github/copilot-instructions.md"]["arrives"] == "on-read"
    assert "windsurf" in repo.json("explain")["agents"]


def test_a_source_with_errors_is_named_as_a_reason_to_doubt_the_rows(repo):
    repo.write({"a.py": ""}).config(inject=True).add("a", scope="*.py").add("b").build()
    assert rows(repo, "codex", "a.py")["a"]["arrives"] == "on-read"
    repo.add("b", related="typo")
    assert repo.codes("explain", "a.py", status=1) == ["stale-output", "unknown-id"]
    assert "the source has errors" in repo.run("explain", "a.py", status=1)


def test_the_cost_at_launch_counts_pointers(repo):
    repo.add("a", when="deploying").build()
    codex = repo.json("explain")["agents"]["codex"]
    assert codex["documents"][0]["arrives"] == "pointer"
    assert codex["at_launch"]["bytes"] == len(repo.read("AGENTS.md")) > codex["documents"][0]["bytes"] > 0
