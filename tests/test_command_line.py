"""Exit statuses, the text that people read, and the public API."""

import pytest

import instructc


def test_a_diagnostic_shows_code_place_excerpt_and_fix(repo):
    assert repo.add("a", scpoe="x").run("build", status=1) == (
        "error[unknown-key]: unknown key `scpoe`\n"
        " --> .instructions/a.md:2\n"
        "  |\n"
        "1 | ---\n"
        '2 | scpoe: "x"\n'
        "  | ^^^^^^^^^^\n"
        "help: Did you mean `scope`?\n"
        "\n"
        "Found 1 error. Nothing was written.\n"
    )


def test_a_build_ends_with_each_readers_budget(repo):
    table = repo.add("a").run("build").split("\n\n")[-1].splitlines()
    assert {row.split()[0] for row in table} == {"Agent", "claude", "codex", "cursor"}


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_follows_the_terminal_and_no_color(repo, terminal, no_color, coloured):
    assert ("\x1b[" in repo.add("a").run("build", color=terminal, env={"NO_COLOR": no_color})) == coloured


def test_a_repositorys_text_cannot_drive_the_terminal(repo):
    output = repo.add("a", requires="\x1b[2J\n::error::x").run(
        "build", status=1, color=True, env={"NO_COLOR": "1"}
    )
    assert "\x1b" not in output
    assert "\n::error" not in output


def test_the_root_is_found_from_a_subfolder(repo):
    repo.add("a").write({"deep/er/x": ""}).run("build", "-C", str(repo.root / "deep/er"))
    assert repo.has("AGENTS.md")


def test_without_a_source_tree_the_fix_is_init(repo):
    assert "instructc init" in repo.error("check")["fix"]


@pytest.mark.parametrize("args", [["biuld"], ["build", "--nope"], ["check", "-C", "/no/such/folder"]])
def test_wrong_usage_exits_with_2(repo, args):
    assert "Error" in repo.run(*args, status=2)


def test_the_api_gives_what_a_build_writes_and_writes_nothing(repo):
    result = instructc.compile_tree(
        repo.add("a").add("b", scope="*.py").config(claude={"entry": "symlink"}).root
    )
    assert result.ok
    assert not repo.has("AGENTS.md")
    repo.build()
    assert result.outputs == {path: repo.read(path) for path in result.outputs}
    assert (len(result.outputs), result.symlinks) == (3, {"CLAUDE.md": "AGENTS.md"})


def test_the_api_reports_bad_input_and_raises_nothing(repo):
    result = instructc.compile_tree(str(repo.add("a", scpoe="x").root))
    assert (result.ok, result.outputs, [d.code for d in result.diagnostics]) == (False, {}, ["unknown-key"])
