"""`init` adopts what a repository has, and loses nothing."""

import re
import shutil

import pytest
from hypothesis import given, settings

from instructc.compiler.edit.sections import Section
from instructc.schemas.output import BANNER
from tests.onboarding import documents, init, loaded, source
from tests.repo import PROJECT, Repo, bullets, document
from tests.trees import FILES, trees

NX = "<!-- nx configuration start-->\nUse nx.\n<!-- nx configuration end-->\n"


def sections(*titles, lines=12):
    return "# Shop\n\nAn online shop.\n" + "".join(f"\n## {t}\n\n{bullets(t, lines)}\n" for t in titles)


def codes(diagnostics):
    return {diagnostic["code"] for diagnostic in diagnostics}


def test_a_long_file_is_split_and_comes_out_the_same(repo):
    text = (
        sections("2. Style (Python)", "Build commands", "Agents", "发布")
        + "\nSee [a](./a.md), [b](docs/b.md).\n"
    )
    init(repo, {"AGENTS.md": text})
    assert documents(repo) == [
        f"guides/{name}" for name in ("agents-notes", "build-commands", "overview", "style", "发布")
    ]
    assert repo.read("AGENTS.md") == BANNER + text
    assert repo.backups() == [text]


@pytest.mark.parametrize(
    "text", [sections("A", "B", "C") + "\n# Second title\n\nMore.\n", "No heading.\n\n---\n\nkey: x\n"]
)
def test_odd_shapes_come_out_the_same(repo, text):
    init(repo, {"AGENTS.md": text, "pkg/AGENTS.md": f"{text}\nOwn.\n"})
    assert repo.read("pkg/AGENTS.md") == f"{BANNER}{text}\nOwn.\n"
    assert repo.read("AGENTS.md").startswith(f"{BANNER}{text}\n## Read first\n")


@pytest.mark.parametrize(
    "names", [["CLAUDE.md"], [".claude/CLAUDE.md"], ["CLAUDE.md", ".claude/CLAUDE.md"], ["GEMINI.md"]]
)
def test_each_entry_is_read(repo, names):
    init(repo, {name: f"Rule from {name}.\n" for name in names})
    assert f"Rule from {names[0]}." in repo.read("AGENTS.md")
    assert all(
        repo.run("explain", "--agent", "claude", "--text").count(f"from {name}.") == 1 for name in names
    )


def test_a_link_is_one_document_and_stays_the_entry(repo):
    repo.link("CLAUDE.md", "AGENTS.md")
    init(repo, {"AGENTS.md": "Keep functions small.\n"})
    assert documents(repo) == ["guides/overview"]
    assert repo.read("AGENTS.md") == f"{BANNER}Keep functions small.\n"
    assert repo.files()["CLAUDE.md"] == "AGENTS.md"


def test_stubs_and_copies_add_no_document(repo):
    text = sections("A", lines=2)
    files = {
        "AGENTS.md": text,
        "CLAUDE.md": "# CLAUDE.md\n\n@AGENTS.md\n",
        ".cursorrules": text.replace("\n", "\r\n"),
    }
    init(repo, files | {"lib/AGENTS.md": "No global state.\n", "lib/CLAUDE.md": "@AGENTS.md"})
    assert documents(repo) == ["guides/lib", "guides/overview"]
    assert repo.holding("No global state") == [".claude/rules/lib.md", "lib/AGENTS.md"]


def test_a_diverged_copy_stays_and_the_way_to_mend_it_is_named(repo):
    text = "# Shop\n\n- Log every time in UTC.\n"
    found = init(
        repo, {"AGENTS.md": text + "- Review each migration.\n", "CLAUDE.md": text + "- Plan first.\n"}
    )
    assert "out of CLAUDE.md" in next(d["fix"] for d in found if d["code"] == "left-gap")
    assert repo.run("explain", "--agent", "claude", "--text").count("in UTC") == 1
    repo.write({"CLAUDE.md": "- Plan first.\n"}).build()
    assert "Review each" in repo.run("explain", "--agent", "claude", "--text")


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        (".cursor/rules/r.mdc", "Spell names out.\n\n---\nglobs: *.ts\n---\n", "misread-front-matter"),
        (".cursor/rules/r.mdc", "Spell names out.\n", "misread-front-matter"),
        ("AGENTS.md", "Spell names out. @gone.md\n", "dead-import"),
        ("AGENTS.md", "```\nSpell names out.\n", "unclosed-block"),
    ],
)
def test_an_odd_file_is_a_warning_and_its_text_is_kept(repo, path, text, code):
    found = init(repo, {path: text})
    assert code in codes(d for d in found if d["severity"] == "warning")
    assert repo.holding("Spell names out.")


@pytest.mark.parametrize("text", [b"caf\xe9\n", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"])
def test_a_file_that_cannot_be_carried_over_changes_nothing(repo, text):
    assert repo.write({"AGENTS.md": "Fine.\n", "CLAUDE.md": text}).error("init")["path"] == "CLAUDE.md"


def test_a_file_of_which_a_line_would_be_lost_stays_in_place(repo, monkeypatch):
    monkeypatch.setattr(
        "instructc.compiler.adopt.text.drafts.sections_of", lambda text, **_: [Section("Kept.\n")]
    )
    before = repo.write({"AGENTS.md": "Kept.\n\nDropped.\n"}).files()
    assert "left in place, as claude would lose some of it" in repo.run("init")
    assert repo.files()["AGENTS.md"] == before["AGENTS.md"]


def test_what_is_not_the_projects_is_left_alone(repo):
    folders = ["vendor/x", "tests/fixtures/a", "out", "sub", "templates/app", "node_modules/x"]
    others = {f"{folder}/AGENTS.md": "Theirs.\n" for folder in folders}
    others |= dict.fromkeys(
        ["CLAUDE.local.md", ".claude/rules/mine.md", ".clinerules/workflows/w.md"], "Theirs.\n"
    )
    init(
        repo,
        others
        | {"AGENTS.md": "Ours.\n", ".gitignore": "out/\n.claude\n", "sub/.git": "", "a/CLAUDE.md": "A.\n"},
    )
    assert repo.holding("Theirs.") == sorted(others)
    assert documents(repo) == ["guides/a", "guides/overview"]
    tracked = (
        repo.remove("sub/.git").write({".claude/settings.local.json": ""}).commit().git("ls-files", ".claude")
    )
    assert tracked.stdout == ".claude/CLAUDE.md\n.claude/rules/a.md\n"


def test_another_tools_block_stays_in_place_and_within_the_limit(repo):
    block = NX.replace("Use nx.", bullets("nx", 60))
    init(repo, {"AGENTS.md": sections("A", "B", "C", lines=50).replace("## A", f"{block}\n## A")})
    assert f"An online shop.\n\n{block}\n" in repo.read("AGENTS.md")
    assert repo.holding("nx 5") == ["AGENTS.md"]
    repo.run("check", "--strict")


def test_a_scope_is_proposed_and_not_set(repo):
    text = (
        sections("A", "B", "C")
        + "\n## Frontend\n\nPages are in `frontend/pages/`, tests in `frontend/e2e`.\n"
    )
    found = init(repo, {"AGENTS.md": text, "frontend/pages/a": "", "frontend/e2e/a": ""})
    assert any('scope: "frontend/**"' in d["message"] for d in found)
    assert "scope" not in source(repo, "guides/frontend")


def test_references_keep_working_or_are_reported(repo):
    rule = document("See [s](mdc:docs/s.md) and [base](mdc:.cursorrules).", globs="a/*.b")
    files = {
        ".cursor/rules/r.mdc": rule,
        ".cursorrules": "Be brief.\n",
        "docs/s.md": "",
    }
    found = init(repo, files | {"README.md": "Hi.\nRead .cursorrules.\n"})
    assert "See [s](../../docs/s.md) and [base](../../.instructions/guides/overview.md)." in repo.read(
        ".cursor/rules/r.mdc"
    )
    assert [(d["path"], d["line"]) for d in found if d["code"] == "moved-file"] == [("README.md", 2)]


def test_the_makefile_gains_two_targets_and_keeps_its_bytes(repo):
    init(repo, {"Makefile": "all:\r\n\techo"})
    added = "\n\n.PHONY: instructions instructions-check\n\n"
    added += "instructions:\n\tinstructc build\n\ninstructions-check:\n"
    assert repo.read("Makefile") == f"all:\n\techo{added}\tinstructc check\n".replace("\n", "\r\n")


def test_an_empty_repository_gets_a_starter_for_the_named_agents(repo):
    init(repo, {}, "--agents", "Codex,gemini")
    assert documents(repo) == ["guides/overview", "rules/example"]
    assert (repo.has("GEMINI.md"), repo.has("CLAUDE.md")) == (True, False)


def test_a_dry_run_shows_the_plan_and_what_each_agent_gains(repo):
    output = repo.write({"CLAUDE.md": "Lint first.\n"}).run("init", "--dry-run")
    assert "created .instructions/guides/overview.md" in output
    assert re.search(r"codex +0 +2 +0 +0 +1 ", output)
    assert [path.name for path in repo.root.iterdir()] == ["CLAUDE.md"]
    assert "this version of instructc (0." in repo.run("init")


@given(trees(has_limits=False))
@settings(max_examples=20)
def test_init_from_the_outputs_alone_keeps_every_inlined_text_and_its_scope(tmp_path_factory, tree):
    def delivered(repo):
        texts = loaded(repo, [("claude", path) for path in FILES])
        return [sorted(re.findall(r"ZZ_\d+_", text)) for text in texts]

    first = Repo(tmp_path_factory.mktemp("first")).write(tree.files)
    first.run("build")
    second = Repo(tmp_path_factory.mktemp("second"))
    init(
        second,
        {name: data for name, data in first.files().items() if not name.startswith(".instructions/")},
    )
    assert delivered(second) == delivered(first)


def test_the_example_shows_what_init_does(tmp_path):
    repo = Repo(shutil.copytree(PROJECT / "examples/onboarding/before", tmp_path / "repo"))
    init(repo, {})
    assert repo.files() == Repo(PROJECT / "examples/onboarding/after").files()


@pytest.mark.parametrize(
    ("files", "path", "agent", "text"),
    [
        ({"AGENTS.md": "A.\n", "w/AGENTS.md": NX, "w/CLAUDE.md": "@AGENTS.md\n"}, "w/x", "claude", "Use nx."),
        (
            {"AGENTS.md": "## Do\n\n- Push\n", "w/CLAUDE.md": "## Never\n\n- Push\n"},
            "w/x",
            "claude",
            "Never\n\n- Push",
        ),
        (
            {".cursor/rules/a.mdc": "---\ndescription: No eval\nglobs: **/*.ts\n---\n"},
            "a.ts",
            "cursor",
            "\nNo eval\n",
        ),
        ({"shop.local/AGENTS.md": "Log in UTC.\n"}, "shop.local/x", "claude", "Log in UTC."),
        ({"AGENTS.md": "@a.md\n", "a.md": "@b.md\n", "b.md": "@a.md\n"}, "x", "claude", "@b.md"),
        ({"AGENTS.md": "A.\n", "CLAUDE.md": "Mine: @~/me.md\n"}, "x", "claude", "Mine: @~/me.md\n"),
        (
            {"AGENTS.md": "[a][r]\n\n" + sections("A", "B", lines=150) + "\n[r]: x:y\n"},
            "x",
            "codex",
            "[a][r]\n\n[r]: x:y",
        ),
    ],
)
def test_text_still_arrives(repo, files, path, agent, text):
    init(repo, files)
    assert repo.run("explain", path, "--agent", agent, "--text").count(text) == 1


def test_a_file_that_git_excludes_is_not_shared_unasked(repo):
    repo.write({"AGENTS.md": "Ours.\n"}).commit().write({".git/info/exclude": "CLAUDE.md\n"})
    assert repo.write({"CLAUDE.md": "My own notes.\n"}).error("init")["code"] == "ignored-source"
    repo.write({"CLAUDE.md": "@AGENTS.md\n"}).run("init")
