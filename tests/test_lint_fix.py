"""`lint --fix` and `--diff`."""

import pytest

from tests.repo import bullets


@pytest.fixture
def renamed(repo):
    repo.write({"src/a.py": bullets("a", 9), "docs/a.md": bullets("b", 9), "docs/data.md": "Data.\n"})
    repo.commit().git("mv", "src/a.py", "src/b.py")
    repo.git("mv", "docs/a.md", "docs/new one.md")
    return repo.commit()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("`src/a.py:10` and `./src/a.py`", "`src/b.py:10` and `./src/b.py`"),
        ("[src/a.py](src/a.py#L1), lib/src/a.py", "[src/b.py](src/b.py#L1), lib/src/a.py"),
        ("[`src/a.py`](./src/a.py) [it](mdc:src/a.py)", "[`src/b.py`](./src/b.py) [it](mdc:src/b.py)"),
        ("[guide](docs/a.md)", "[guide](docs/new%20one.md)"),
        ("@docs/a.md", "@docs/new\\ one.md"),
        ("@docs/new one.md", "@docs/new\\ one.md"),
        ("`src/\u200ba.py`", "`src/b.py`"),
    ],
)
def test_a_plain_file_keeps_its_other_bytes_and_a_second_run_changes_nothing(renamed, old, new):
    form = "\ufeff# Notes\r\n\nSee {} now.  \r\nEnd."
    renamed.write({"CLAUDE.md": form.format(old)})
    assert renamed.diagnostics("lint", "--fix") == []
    assert (renamed.root / "CLAUDE.md").read_bytes() == form.format(new).encode()
    assert renamed.json("lint", "--fix")["changes"] == []


@pytest.mark.parametrize("flags", [["--diff"], ["--fix", "--diff"]])
def test_diff_shows_the_fix_and_writes_nothing(renamed, flags):
    before = renamed.add("a", "See `src/a.py`.").files()
    assert "-See `src/a.py`.\n+See `src/b.py`.\n" in renamed.run("lint", *flags)
    preview = renamed.json("lint", *flags)
    assert "+++ b/.instructions/a.md" in preview["diff"]
    renamed.run("lint", "--strict", *flags, status=1)
    assert renamed.files() == before
    assert renamed.json("lint", "--fix")["changes"] == preview["changes"]
    assert "Nothing to fix." in renamed.run("lint", *flags)


def test_only_the_source_is_fixed(renamed):
    renamed.add("a", "See `src/a.py`.").build()
    assert [change["path"] for change in renamed.json("lint", "--fix")["changes"]] == [".instructions/a.md"]
    assert "src/a.py" in renamed.read("AGENTS.md")


def test_a_pack_is_not_edited(repo):
    path = ".instructions/packs/acme/notes.txt"
    repo.write({path: "A\u200bb.\n"}).add("a", "@packs/acme/notes.txt")
    output = repo.invoke("lint", "--fix").output
    assert repo.read(path) == "A\u200bb.\n"
    assert "`--fix` does that" not in output


def test_a_rename_that_is_only_staged(renamed):
    renamed.write({"AGENTS.md": "See `src/a.py` and `src/b.py`.\n"}).git("mv", "src/b.py", "src/c.py")
    renamed.run("lint", "--fix")
    assert renamed.read("AGENTS.md") == "See `src/c.py` and `src/c.py`.\n"


@pytest.mark.parametrize(
    "text",
    [
        "`src/a.py` was removed; do not bring it back.",
        "`src/a.py` is now `src/b.py`.",
        "The code moved from `src/a.py`.",
        "Do not recreate `src/a.py`.",
        "There is no `src/a.py`.",
        "## Removed\n\n- `src/a.py`",
    ],
)
def test_a_text_that_tells_of_the_change_stays(renamed, text):
    assert renamed.write({"AGENTS.md": text}).diagnostics("lint", "--fix") == []
    assert renamed.read("AGENTS.md") == text


@pytest.mark.parametrize("text", ["Never edit `src/a.py`.", "Old rows are removed by `src/a.py`."])
def test_other_negations_do_not_hide_a_rename(renamed, text):
    assert renamed.write({"AGENTS.md": text}).codes("lint") == ["dead-path"]


@pytest.mark.parametrize(
    ("path", "header"),
    [
        (".cursor/rules/a.mdc", "globs: docs/*.md,{}"),
        (".claude/rules/a.md", "paths:\r\n  - {}"),
        (".github/instructions/a.instructions.md", "applyTo: '{}'"),
    ],
)
def test_a_scope_in_a_plain_rule_follows_a_rename(renamed, path, header):
    form = f"---\r\n{header}\r\n---\r\nUse types.\r\n"
    assert renamed.write({path: form.format("src/a.py")}).diagnostics("lint", "--fix") == []
    assert renamed.read(path) == form.format("src/b.py")


def test_a_documents_import_follows_a_rename(repo):
    repo.write({"docs/a.md": "Use fixtures.\n", "docs/b.md": "Name things well.\n"})
    repo.add("rules/r", "See @docs/a.md and @../../docs/b.md and @docs/never.md here.").build()
    repo.commit()
    repo.git("mv", "docs", "notes")
    assert repo.codes("lint") == ["dead-import"] * 3
    assert repo.codes("lint", "--fix") == ["dead-import"]
    assert "See @notes/a.md and @../../notes/b.md and" in repo.read(".instructions/rules/r.md")
    repo.build()
    assert "Use fixtures." in repo.read("AGENTS.md")


@pytest.mark.parametrize(
    "text",
    [
        "- Deleted: `src/a.py`, `src/b.py` and `src/c.py`.",
        "- Removed in the rewrite:\n  - `src/a.py`\n  - `src/b.py`",
        "`src/a.py` was 4,000 lines, and is now five files.",
        "See [`src/a.py` upstream](https://example.com/other/blob/main/src/a.py).",
        "The client is in `src/gen/`.",
    ],
)
def test_history_other_repositories_and_generated_files_are_no_dead_paths(repo, text):
    files = dict.fromkeys(["src/a.py", "src/b.py", "src/c.py", "src/gen/x.ts"], "x\n")
    repo.write({**files, "src/main.py": ""}).commit().git("rm", "-q", *files)
    repo.write(
        {".gitignore": "src/gen/*.ts\n", "AGENTS.md": f"{text}\n\n# More\n\nEdit `src/c.py`.\n"}
    ).commit()
    assert [each["message"] for each in repo.diagnostics("lint") if each["code"] == "dead-path"] == [
        "`src/c.py` was deleted"
    ]


@pytest.mark.parametrize("scope", ["vendor/lib/**", "vendor/lib", "vendor/lib/**/*.c", "gen/**"])
def test_a_scope_in_a_submodule_or_on_generated_files_is_not_dead(repo, scope):
    repo.write({".gitmodules": '[submodule "lib"]\n path = vendor/lib\n', ".gitignore": "gen/*.ts\n"})
    (repo.root / "vendor/lib").mkdir(parents=True)
    assert "dead-scope" not in repo.config().add("a", scope=scope).codes("lint")
