"""After `init`, each agent loads what it loaded before: at the same time, and once."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.onboarding import documents, init, loaded, source
from tests.repo import Repo, bullets, document

NX = "<!-- nx configuration start-->\nRun every task through nx.\n<!-- nx configuration end-->\n"


def text(name, *sizes, width=0):
    sections = (
        f"\n## {name} {number}\n\n{bullets(f'the {name} rule ZZ{name}{number}x', size, width)}\n"
        for number, size in enumerate(sizes)
    )
    return f"# {name}\n\nAbout {name}.\n{''.join(sections)}"


def got(repo, agent, *args):
    return repo.run("explain", *args, "--agent", agent, "--text")


def marked(repo, agent, *args):
    return re.findall(r"ZZ\w+x \d+", got(repo, agent, *args))


def codes(diagnostics):
    return [each["code"] for each in diagnostics]


def config(repo):
    return repo.read(".instructions/config.yaml")


def test_a_long_file_stays_whole_and_its_size_is_a_ratchet(repo):
    init(repo, {"AGENTS.md": text("a", 100, 100, 100)})
    assert [len(marked(repo, agent)) for agent in ("claude", "codex", "cursor")] == [300] * 3
    assert config(repo).startswith("version: 2\n")
    assert re.search(r"launch_lines: 330 # .*200 is advised", config(repo))
    repo.run("check", "--strict")
    assert repo.add("rules/more", bullets("more", 12)).error()["code"] == "over-limit"


def test_fit_then_slims(repo):
    assert re.search(
        r"claude +312 +1?\d\d ", repo.write({"AGENTS.md": text("a", 100, 100, 100)}).run("init", "--fit")
    )
    assert "limits" not in config(repo)
    assert repo.holding("ZZa2x 99") or "ZZa2x 99" in source(repo, "guides/a-2")
    repo.run("check", "--strict")


def test_pointers_fold_before_the_limit_rises(repo):
    rules = {f".cursor/rules/r{n}.mdc": document(f"Rule {n}.", globs=f"a/*.x{n}") for n in range(40)}
    init(repo, {"AGENTS.md": text("a", 170), **rules})
    assert "limits" not in config(repo)


def test_agents_with_different_texts_keep_their_own_and_all_get_agents_md(repo):
    init(repo, {"CLAUDE.md": text("c", 70, 70), "AGENTS.md": text("a", 60)})
    assert [len(marked(repo, agent)) for agent in ("claude", "codex", "cursor")] == [200, 60, 200]
    repo.run("check", "--strict")


def test_a_long_rule_of_another_agent_does_not_swell_claudes_launch(repo):
    init(
        repo, {"AGENTS.md": text("a", 50), ".cursor/rules/r.mdc": document(text("r", 300), alwaysApply=True)}
    )
    assert [len(marked(repo, agent)) for agent in ("claude", "cursor")] == [50, 350]


def test_what_codex_never_got_gives_way_before_its_own_text(repo):
    own, other = text("a", 100, width=200), document(text("r", 60, width=200), alwaysApply=True)
    assert "gets-less" not in codes(init(repo, {"AGENTS.md": own, ".cursor/rules/r.mdc": other}))
    assert "ZZa0x 99" in got(repo, "codex")
    assert len(marked(repo, "cursor")) == 160


def test_a_rulesync_source_keeps_the_readers_of_its_copies(repo):
    root = document(text("a", 5), root=True, targets=["claudecode", "cursor"])
    init(repo, {".rulesync/rules/root.md": root, "AGENTS.md": text("a", 5)})
    assert [len(marked(repo, agent)) for agent in ("claude", "codex", "cursor")] == [5] * 3


def test_a_rule_for_any_file_still_waits_for_claudes_first_read(repo):
    init(repo, {"CLAUDE.md": text("c", 50), ".claude/rules/r.md": document(text("r", 300), paths=["**/*"])})
    assert (len(marked(repo, "claude")), len(marked(repo, "claude", "a/b.py"))) == (50, 350)


@pytest.mark.parametrize(
    ("path", "keys", "agent"),
    [
        (".claude/rules/r.md", {"globs": ["*.css"]}, "claude"),
        (".clinerules/r.md", {"paths": ["a/*.b"]}, "cline"),
    ],
)
def test_a_scope_that_its_agent_ignored_keeps_the_rule_in_place(repo, path, keys, agent):
    found = init(repo, {path: document("Spell names out.", **keys)})
    assert "Spell names out." in got(repo, agent)
    assert any(each["message"].startswith("left in place") for each in found)


def test_a_rule_that_one_agent_had_at_launch_and_one_on_a_read_stays_so(repo):
    body = text("r", 5)
    files = {
        ".rulesync/rules/r.md": document(body, globs=["a/**/*.py"]),
        ".claude/rules/r.md": document(body, paths=["a/**/*.py"]),
        ".github/instructions/r.instructions.md": document(body, applyTo="**"),
    }
    init(repo, files)
    assert [len(marked(repo, agent)) for agent in ("claude", "copilot")] == [0, 5]
    assert [len(marked(repo, agent, "a/b.py")) for agent in ("claude", "copilot")] == [5, 10]  # It read both.


def test_a_block_that_another_tool_keeps_in_both_entries_arrives_once(repo):
    init(repo, {"AGENTS.md": f"Be brief.\n\n{NX}", "CLAUDE.md": f"Be brief.\n\n{NX}"})
    assert [got(repo, agent).count("through nx") for agent in ("claude", "codex")] == [1, 1]


def test_a_nested_block_still_reaches_claude(repo):
    init(repo, {"CLAUDE.md": "Hi.\n", "w/AGENTS.md": f"Be brief.\n\n{NX}", "w/CLAUDE.md": "@AGENTS.md\n"})
    assert got(repo, "claude", "w/x").count("through nx") == 1


def test_a_nested_entry_for_gemini_still_arrives(repo):
    init(repo, {"GEMINI.md": "Hi.\n", "w/AGENTS.md": "Be brief.\n", "w/GEMINI.md": "Log in UTC.\n"})
    assert got(repo, "gemini", "w/x").count("Log in UTC.") == 1


@pytest.mark.parametrize("beside", [{}, {"AGENTS.md": "Be brief.\n"}])
def test_an_import_of_another_tools_entry_file_still_loads(repo, beside):
    init(repo, {"CLAUDE.md": "Hi.\n\n@./.tool/CLAUDE.md\n", ".tool/CLAUDE.md": "Use the tool.\n", **beside})
    assert got(repo, "claude").count("Use the tool.") == 1
    assert repo.read(".tool/CLAUDE.md") == "Use the tool.\n"


def test_a_start_in_a_subfolder_is_named_where_no_link_can_serve_it(repo):
    repo.write({"CLAUDE.md": "Lint first.\n", "w/x": ""})
    assert "--entry inline" in repo.run("init", "--dry-run", "--agents", "claude,copilot")
    assert "subfolder-start" not in codes(init(repo, {}, "--entry", "inline"))
    assert "Lint first." in got(repo, "claude", "--cwd", "w")


def test_an_import_that_was_there_is_not_named(repo):
    assert "subfolder-start" not in codes(init(repo, {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Lint.\n"}))


@pytest.mark.parametrize(
    "files",
    [
        {"assets/.windsurfrules": "Theirs.\n", "assets/AGENTS.md": "Theirs.\n"},
        {"assets/AGENTS.md": "Theirs.\n"},
        {"templates/AGENTS.md": "Theirs.\n", "package.json": '{"files": ["dist", "templates/"]}'},
    ],
)
def test_files_that_the_product_ships_are_left_alone(repo, files):
    init(repo, {"AGENTS.md": "Ours.\n", ".cursor/rules/a.mdc": document("A.", globs="assets/**"), **files})
    assert repo.holding("Theirs.") == sorted(name for name in files if name != "package.json")
    assert all(repo.read(name) == content for name, content in files.items())


def test_a_project_in_a_folder_named_assets_is_adopted(repo):
    init(repo, {"assets/AGENTS.md": "Use esbuild.\n", "assets/package.json": "{}"})
    assert documents(repo) == ["guides/assets"]


def test_skipped_paths_stay_skipped(repo):
    init(repo, {"AGENTS.md": "Ours.\n", "demo/AGENTS.md": "Theirs.\n"}, "--skip", "demo/")
    repo.add("rules/demo", "Keep it small.", scope="demo/**").build()
    assert repo.files()["demo/AGENTS.md"] == b"Theirs.\n"


def test_one_body_with_a_relative_link_in_two_folders_is_one_document(repo):
    body = "# A\n\nSee [the guide](./guide.md).\n\nAnd [more](../../docs/more.md)."
    files = {
        ".rulesync/rules/a.md": document(body, globs=["a/*.b"]),
        ".cursor/rules/a.mdc": document(body, globs="a/*.b"),
    }
    assert "diverged-copy" not in codes(init(repo, files))
    assert documents(repo) == ["rules/a"]


def test_subsections_follow_their_section(repo):
    parts = "".join(f"\n### {name}\n\n{bullets(name, 40)}\n" for name in ("Auth", "Errors", "Paging"))
    whole = f"# Shop\n\nA shop.\n\n## Frontend\n\nHooks.\n\n## API\n\nREST.\n{parts}"
    init(repo, {"AGENTS.md": whole, "api/x": ""})
    assert repo.read("AGENTS.md").endswith(whole)
    repo.replace(".instructions/guides/api.md", "---\n", "---\nscope: api/**\n").build()
    assert "Paging 39" in repo.read("api/AGENTS.md")
    assert "###" not in repo.read("AGENTS.md")


@pytest.mark.parametrize(
    "stub",
    [
        "Read AGENTS.md.\n",
        "AGENTS.md",
        "# CLAUDE.md\n\nSee [AGENTS.md](./AGENTS.md) for all project instructions.\n",
        "# Claude Code\n\n@AGENTS.md\n",
    ],
)
def test_a_stub_becomes_an_import_and_no_document(repo, stub):
    init(repo, {"CLAUDE.md": stub, "AGENTS.md": "Be brief.\n"})
    assert documents(repo) == ["guides/overview"]
    assert "Be brief." in got(repo, "claude")
    assert "entry" not in config(repo)


@pytest.mark.parametrize(
    "line", ["Never edit AGENTS.md.", "Read AGENTS.md. Plan first.", "Read AGENTS.md and `a.md`."]
)
def test_more_than_a_stub_is_kept(repo, line):
    init(repo, {"CLAUDE.md": f"{line}\n", "AGENTS.md": "Be brief.\n"})
    assert line in got(repo, "claude")


@pytest.mark.parametrize("start", ["# CLAUDE.md\n", "# Shop\n", "# Shop\n\nA shop.\n"])
def test_no_document_is_empty_or_numbered(repo, start):
    sections = f"\n## Overview\n\n{bullets('o', 30)}\n\n## Later\n\n## Style\n\n{bullets('s', 30)}\n"
    init(repo, {"CLAUDE.md": start + sections})
    for id in documents(repo):
        assert not id.endswith("-2")
        assert re.search(r"(?m)^(- |A shop)", source(repo, id))
    assert repo.read("AGENTS.md").endswith((start.replace("# CLAUDE.md\n", "") + sections).lstrip())
    assert "# CLAUDE.md" not in repo.read("AGENTS.md")


def test_files_that_send_readers_to_the_stub_are_named(repo):
    others = {
        ".claude/commands/review.md": "Hi.\nFollow CLAUDE.md closely.\n",
        "NEWS.md": "Added CLAUDE.md\n",
    }
    found = init(repo, {"CLAUDE.md": "Lint first.\n", **others})
    assert [(d["path"], d["line"]) for d in found if d["code"] == "moved-file"] == [
        (".claude/commands/review.md", 2)
    ]


def test_removals_always_show(repo):
    files = {f"p{number}/CLAUDE.md": f"Rule {number}.\n" for number in range(40)}
    output = repo.write(files).run("init")
    assert all(f"removed {name}" in output for name in files)


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("package.json", '{"scripts": {}}', '"instructions": "instructc build"'),
        ("Justfile", "a:\n", "`instructions:`"),
    ],
)
def test_another_task_runner_gets_its_line_printed(repo, name, content, line):
    assert line in repo.write({name: content}).run("init", "--no-makefile")
    assert (repo.has("Makefile"), repo.read(name)) == (False, content)


@pytest.mark.parametrize("line", ["@notes/me.md", "@~/.claude/me.md"])
def test_an_import_of_a_personal_file_stays_in_the_agents_file(repo, line):
    files = {"notes/me.md": "Call me Captain.\n", ".gitignore": "notes/\n"}
    assert "gets-less" not in codes(init(repo, {"CLAUDE.md": f"Be brief.\n\n{line}\n", **files}))
    repo.add("rules/more", "Lint first.").build()
    assert f"\n{line}\n" in repo.read("CLAUDE.md")
    assert repo.holding("Captain") == ["notes/me.md"]
    repo.run("check", "--strict")


def test_a_large_import_gives_way_before_the_text_around_it(repo):
    files = {"AGENTS.md": "Be brief.\n\n@big.md\n\nLint first.\n", "CLAUDE.md": "@AGENTS.md\n"}
    assert "gets-less" not in codes(init(repo, {**files, "big.md": text("b", 200, 200, width=100)}))
    assert "Lint first." in got(repo, "codex")
    assert len(marked(repo, "claude")) == 400


def test_an_agent_that_reads_anothers_entry_gets_no_second_copy(repo):
    files = {"AGENTS.md": text("a", 5), "GEMINI.md": text("g", 5), ".github/copilot-instructions.md": "Hi.\n"}
    init(repo, files)
    assert [len(marked(repo, agent)) for agent in ("copilot", "gemini")] == [10, 5]
    repo.run("check", "--strict")


def test_imports_that_form_a_cycle_still_load(repo):
    files = {"a.md": "Lint first.\n\n@b.md\n", "b.md": "Log in UTC.\n\n@a.md\n"}
    init(repo, {"CLAUDE.md": "See @a.md for the style.\n", **files})
    assert got(repo, "claude").count("Log in UTC.") == 1


def test_a_personal_import_in_another_tools_block_is_left_as_it_is(repo):
    block = NX.replace("Run every task through nx.", "@~/.nx.md")
    init(repo, {"CLAUDE.md": f"Be brief.\n\n{block}"})
    assert block in repo.read("CLAUDE.md")


def test_scoped_rules_that_agents_md_held_do_not_swell_claudes_launch(repo):
    root, rule = text("a", 5), text("p", 250)
    files = {
        ".rulesync/rules/overview.md": document(root, root=True),
        ".rulesync/rules/py.md": document(rule, globs=["a/*.py"]),
        ".claude/rules/py.md": document(rule, paths=["a/*.py"]),
    }
    init(repo, {**files, "CLAUDE.md": root, "GEMINI.md": root, "AGENTS.md": f"{root}\n{rule}", "a/b.py": ""})
    assert [len(marked(repo, agent)) for agent in ("claude", "codex")] == [5, 255]
    assert len(marked(repo, "claude", "a/b.py")) == 255
    repo.run("check", "--strict")
    assert not any(id.endswith("-2") for id in documents(repo))


PLACES = {
    "AGENTS.md": {},
    "CLAUDE.md": {},
    "GEMINI.md": {},
    ".cursorrules": {},
    ".github/copilot-instructions.md": {},
    ".claude/rules/a.md": {},
    ".claude/rules/b.md": {"paths": ["w/*.py"]},
    ".cursor/rules/a.mdc": {"alwaysApply": True},
    ".cursor/rules/b.mdc": {"globs": "w/*.py"},
    "w/AGENTS.md": {},
    "w/CLAUDE.md": {},
}
SECTIONS = st.lists(st.sampled_from(range(6)), min_size=1, max_size=3, unique=True)


@given(st.dictionaries(st.sampled_from(list(PLACES)), SECTIONS, min_size=1, max_size=5))
@settings(max_examples=25)
def test_no_agent_loses_a_line_whatever_the_files_share(tmp_path_factory, places):
    def body(numbers):
        return "\n\n".join(f"## S{n}\n\n{bullets(f'the shared rule ZZs{n}x', 20 * n + 2)}" for n in numbers)

    repo = Repo(tmp_path_factory.mktemp("repo")).write({"w/a.py": ""})
    repo.write({path: document(body(numbers), **PLACES[path]) for path, numbers in places.items()})
    occasions = [(agent, *path) for agent in ("claude", "codex", "cursor") for path in ((), ("w/a.py",))]
    before = loaded(repo, occasions)
    repo.run("init")
    for occasion, *texts in zip(occasions, before, loaded(repo, occasions), strict=True):
        old, new = (re.findall(r"ZZ\w+x \d+", each) for each in texts)
        assert set(old) <= set(new), occasion
        if occasion in (("claude",), ("codex",)):
            assert all(new.count(line) <= old.count(line) for line in old), occasion
