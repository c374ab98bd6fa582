"""Living with other programs: sites, installers, and tools that write in the same files."""

import subprocess
import sys

import pytest

from tests.repo import document

BOOST = "<laravel-boost-guidelines>\n=== rules ===\n\n# Boost\n\nUse artisan.\n</laravel-boost-guidelines>\n"
RULE = ".claude/rules/a.md"


def in_sources(repo, text):
    return any(
        text.encode() in data for name, data in repo.files().items() if name.startswith(".instructions/")
    )


def test_a_tools_tagged_block_stays_whole_and_may_be_rewritten(repo):
    repo.write({"AGENTS.md": f"# Shop\n\nMine.\n\n{BOOST}"}).run("init")
    assert not in_sources(repo, "artisan")
    repo.replace("AGENTS.md", "artisan", "sail").run("check")
    repo.add("rules/new", "New.").build()
    assert BOOST.replace("artisan", "sail") in repo.read("AGENTS.md")


@pytest.mark.parametrize("tag", ["rules", "important", "details", "coding-guidelines"])
def test_a_persons_tagged_section_is_adopted(repo, tag):
    repo.write({"AGENTS.md": f"# Shop\n\n<{tag}>\nUse artisan.\n</{tag}>\n"}).run("init")
    assert in_sources(repo, "artisan")


def test_a_tools_tag_in_a_fence_is_text(repo):
    repo.write({"AGENTS.md": f"# Shop\n\n```\n{BOOST}```\n"}).run("init")
    assert in_sources(repo, "artisan")


@pytest.mark.parametrize(
    ("respelled", "scope"),
    [("\n  - '*.py'", "*.py"), (" ['*.py']", "*.py"), ("\n  - '*.py'", "*.ts")],
)
def test_front_matter_that_was_only_respelled_is_no_edit(repo, respelled, scope):
    repo.add("a", scope="**/*.py").build()
    built = repo.read(RULE).split("\n")[2]
    repo.replace(RULE, f"\n{built}", respelled.replace("*.py", built.split('"')[1]))
    repo.add("a", "New.", scope=f"**/{scope}").build()
    assert "New." in repo.read(RULE)


@pytest.mark.parametrize(("old", "new"), [(".py", ".ts"), ("paths:", "# Mine.\npaths:")])
def test_front_matter_that_says_more_is_an_edit(repo, old, new):
    repo.add("a", scope="*.py").build()
    assert repo.replace(RULE, old, new).error()["code"] == "edited-output"


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("docs", {}),
        ("handbook", {"mkdocs.yml": "docs_dir: handbook\n"}),
        ("handbook", {"config/mkdocs.yml": "docs_dir: ../handbook\n"}),
        ("guide/api", {"guide/conf.py": ""}),
        ("book/src", {"book/src/SUMMARY.md": ""}),
        ("web/articles", {"web/articles/a.mdx": "", "web/articles/b.md": ""}),
        ("notes", {"pyproject.toml": '[tool.towncrier]\ndirectory = "notes"\n'}),
        ("app/src/main/res", {}),
        ("chart/templates", {}),
        ("web/public", {}),
        (".changeset", {}),
        (".github/ISSUE_TEMPLATE", {}),
    ],
)
def test_no_new_file_goes_where_another_program_would_take_it(repo, folder, files):
    repo.write({f"{folder}/x": "", **files}).config(agents=["claude", "codex", "cursor", "gemini"])
    before = repo.add("a", "Be plain.", scope=f"{folder}/**").files()
    repo.build()
    assert [name for name in repo.files() if name.startswith(folder) and name not in before] == []
    assert {RULE, ".cursor/rules/a.mdc", "AGENTS.md"} == set(repo.holding("Be plain."))


def test_mkdocs_still_builds_strictly_also_after_eject(repo, tmp_path):
    repo.write({"mkdocs.yml": "site_name: Shop\n", "docs/index.md": "# Shop\n", "README.md": ""}).config()
    repo.add("a", "See [it](../README.md).", scope="docs/**").build()
    mkdocs = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path / "site"]
    subprocess.run(mkdocs, cwd=repo.root, check=True, capture_output=True)
    repo.run("eject")
    subprocess.run(mkdocs, cwd=repo.root, check=True, capture_output=True)


def test_an_agents_md_that_is_there_already_stays_and_no_other_comes(repo):
    repo.write({"docs/AGENTS.md": "Be plain.\n", "public/CLAUDE.md": "No secrets.\n"}).run("init")
    repo.run("check")
    assert "Be plain." in repo.read("docs/AGENTS.md")
    assert (repo.read("public/CLAUDE.md"), repo.has("public/AGENTS.md")) == ("No secrets.\n", False)


@pytest.mark.parametrize(
    "lock",
    [
        {"skills-lock.json": '{"version": 1, "skills": {"pdf": {"source": "a/b"}}}'},
        {"apm.lock.yaml": "dependencies:\n- deployed_files:\n  - .agents/skills/pdf/\n"},
        {".agents/skills/pdf/.openskills.json": "{}"},
    ],
)
def test_a_skill_that_another_tool_installed_stays_its_own(repo, lock):
    skills = {
        f".agents/skills/{name}/SKILL.md": document("Steps.", name=name, description="D.")
        for name in ("pdf", "own")
    }
    repo.write(skills | lock).run("init", "--all")
    assert (repo.has(".instructions/skills/pdf"), repo.has(".instructions/skills/own")) == (False, True)
    repo.replace(".agents/skills/pdf/SKILL.md", "Steps.", "Updated.").build()


def test_so_does_a_rule_or_a_subagent(repo):
    files = {
        ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\nTheirs.\n",
        ".claude/agents/b.md": document(name="b", description="D."),
    }
    repo.write({**files, "apm.lock": "".join(f"- {name}\n" for name in files)}).run("init", "--all")
    repo.run("absorb")
    assert {name: repo.read(name) for name in files} == files


@pytest.mark.parametrize("inject", [False, True])
def test_claude_gets_a_folders_rule_once_where_another_tool_wrote_an_import(repo, inject):
    repo.write({"web/CLAUDE.md": "@AGENTS.md\n"}).config(inject=inject).add(
        "a", "Use hooks.", scope="web/**"
    ).build()
    [claude] = repo.json("explain", "web/a.ts", "--agent", "claude")["agents"].values()
    assert [(row["arrives"], row["times"]) for row in claude["documents"] if row["id"] == "a"] == [
        ("on-read", 1)
    ]
    repo.remove("web/CLAUDE.md").build()
    assert repo.has(RULE)
