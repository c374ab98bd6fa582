"""`absorb` carries hand edits back, or shows both sides and changes nothing."""

import pytest

from tests.repo import bullets, document

STYLE = "---\n# Why it is high\npriority: high  # keep\n---\n\n"
STYLE += "# Style\n\nSee [[pay]] and [d](../../docs/d.md) for @team.\n\n## Names\n\nBe brief.\n"
PATH = ".instructions/rules/style.md"


@pytest.fixture
def built(repo):
    repo.config(title="Shop").write({PATH: STYLE, "docs/d.md": "", "lib/x": ""}).add("specs/pay")
    repo.add("rules/tests", "# Tests\n\nRun them.", implements="pay").add(
        "rules/lib", "# Lib\n\nNo state.", scope="lib/**"
    )
    repo.add("rules/py", "# Python\n\nUse types.\n\nNo globals.", scope="*.py").build()
    return repo


def absorb(repo):
    repo.run("absorb")
    repo.run("check")
    return repo


def test_an_edit_goes_back_with_links_headings_and_comments_restored(built):
    built.replace("AGENTS.md", "### Names\n\nBe brief.", "### Naming\n\nBe brief.\nSee [e](docs/e.md).")
    absorb(built.replace("AGENTS.md", "See [pay]", "Read [pay]"))
    expected = STYLE.replace("Names", "Naming").replace("See", "Read")
    assert built.read(PATH) == expected + "See [e](../../docs/e.md).\n"


def test_the_source_keeps_its_line_ends(built):
    built.write({PATH: "\ufeff" + STYLE.replace("\n", "\r\n")})
    assert absorb(built.replace("AGENTS.md", "brief", "short")).read(PATH) == "\ufeff" + STYLE.replace(
        "brief", "short"
    ).replace("\n", "\r\n")


def test_edits_of_one_document_in_two_outputs_are_merged_or_refused(built):
    built.replace(".claude/rules/py.md", "types", "hints").replace(".cursor/rules/py.mdc", "globals", "state")
    assert absorb(built).read(".instructions/rules/py.md").endswith("Use hints.\n\nNo state.\n")
    built.replace(".claude/rules/py.md", "hints", "one").replace(".cursor/rules/py.mdc", "hints", "other")
    assert built.error("absorb")["code"] == "absorb-conflict"


def test_an_edit_in_a_part_of_a_long_rule(repo):
    repo.add("a", bullets("point", 300), scope="*.py").build()
    absorb(repo.replace(".claude/rules/a.part2.md", "point 250", "changed"))
    assert repo.read(".instructions/a.md").endswith(
        bullets("point", 300).replace("point 250", "changed") + "\n"
    )


@pytest.mark.parametrize(
    ("output", "carriers"),
    [
        ("AGENTS.md", ["AGENTS.md"]),
        ("lib/AGENTS.md", [".claude/rules/lib.md", "lib/AGENTS.md"]),
        ("CLAUDE.md", ["AGENTS.md"]),
        (".claude/rules/py.md", [".claude/rules/deploys.md", ".cursor/rules/deploys.mdc"]),
    ],
)
def test_a_new_section_becomes_a_document_with_its_files_reach(built, output, carriers):
    absorb(built.append(output, "\n## Deploys\n\nWhen? Never on Friday.\n"))
    assert built.holding("Never on Friday") == carriers
    assert any(
        name.endswith("/deploys.md") for name in built.files() if name.startswith(".instructions/rules")
    )


def test_a_section_between_two_documents_keeps_its_place(built):
    before = built.replace("AGENTS.md", "## Tests", "## Deploys\n\nNever on Friday.\n\n## Tests").read(
        "AGENTS.md"
    )
    assert absorb(built).read("AGENTS.md") == before


def test_a_new_rule_file_becomes_a_document(built):
    absorb(built.write({".cursor/rules/css.mdc": "---\nglobs: **/*.css\n---\nUse logical properties.\n"}))
    assert built.read(".instructions/rules/css.md") == document("Use logical properties.", scope="**/*.css")
    assert built.has(".claude/rules/css.md")


def test_a_summary_a_title_and_a_scope_go_back_to_their_keys(built):
    built.replace("AGENTS.md", "`*.py`: Use types.", "`*.py`: Types: always.").replace(
        "AGENTS.md", "# Shop", "# Store"
    )
    absorb(built.replace(".claude/rules/lib.md", "/lib/**", "/src/lib/**"))
    assert "summary: 'Types: always.'" in built.read(".instructions/rules/py.md")
    assert "Store" in built.read(".instructions/config.yaml")
    assert "src/lib/**" in built.read(".instructions/rules/lib.md")


def test_deleting_a_documents_text_retires_it_and_keeps_the_file(built):
    start, end = (built.read("AGENTS.md").index(title) for title in ("## Style", "## Tests"))
    absorb(built.replace("AGENTS.md", built.read("AGENTS.md")[start:end], ""))
    assert built.read(PATH) == STYLE.replace("keep\n", "keep\nstatus: deprecated\n")


def test_a_change_to_another_source_is_no_conflict(built):
    absorb(
        built.replace("AGENTS.md", "brief", "short").replace(".instructions/rules/tests.md", "Run", "Write")
    )
    assert built.holding("Be short.") == built.holding("Write them.") == ["AGENTS.md"]


def test_if_the_source_changed_too_both_are_shown(built):
    fault = built.replace("AGENTS.md", "brief", "short").replace(PATH, "brief", "terse").error("absorb")
    assert "-Be terse.\n+Be short.\n" in fault["diff"]


@pytest.mark.parametrize(("body", "keys"), [("{{ 'Old.' }}", {"template": True}), ("Intro.\n\n@x.md", {})])
def test_text_from_a_template_or_an_import_is_refused(repo, body, keys):
    repo.write({"x.md": "Old.\n"}).add("a", body, **keys).build()
    assert "+New." in repo.replace("AGENTS.md", "Old.", "New.").error("absorb")["diff"]


def test_conflict_markers_are_refused(built):
    built.append("AGENTS.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
    assert built.error("absorb")["code"] == "merge-conflict"


def test_another_tools_block_is_not_absorbed(built):
    block = "<!-- nx start -->\nUse nx.\n<!-- nx end -->\n"
    absorb(built.append("AGENTS.md", f"\n{block}").replace("AGENTS.md", "brief", "short"))
    assert built.read("AGENTS.md").endswith(block)
    assert not any(b"Use nx" in data for name, data in built.files().items() if name != "AGENTS.md")


def test_a_dry_run_writes_nothing(built):
    before = built.replace("AGENTS.md", "brief", "short").files()
    assert f"updated {PATH}" in built.run("absorb", "--dry-run")
    assert built.files() == before


@pytest.mark.parametrize(
    ("body", "old", "new", "expected"),
    [
        ("See @x.md for overview.", "overview", "more", "See @x.md for more."),
        ("See [[pay]].", ".instructions/specs/pay.md", "x.md", "See [pay](../x.md)."),
        ("Sub\n---\nText.", "Sub", "SUB", "SUB\n---\nText."),
        ("Sub\n===\nText.", "Sub", "SUB", "# SUB\nText."),
        ("Text.", "## Specs", "Also this.\n\n## Specs", "Text.\n\nAlso this."),
    ],
)
def test_the_source_form_of_an_edited_line(repo, body, old, new, expected):
    repo.write({"x.md": "Imported.\n"}).config(title="T").add("specs/pay").add("a", body).build()
    assert absorb(repo.replace("AGENTS.md", old, new)).read(".instructions/a.md") == f"{expected}\n"


def test_a_moved_section_gets_its_order(repo):
    repo.config(title="T").add("a", "# A\n\nOne.").add("b", "# B\n\nTwo.").build()
    moved = repo.replace("AGENTS.md", "## A\n\nOne.\n\n## B\n\nTwo.", "## B\n\nTwo.\n\n## A\n\nOne.").read(
        "AGENTS.md"
    )
    assert absorb(repo).read("AGENTS.md") == moved
    assert len(repo.json("list")["documents"]) == 2


def test_the_source_that_an_edit_replaces_has_a_copy(built):
    absorb(built.replace("AGENTS.md", "Be brief.", "Be clear."))
    assert STYLE in built.backups()


def test_text_under_a_heading_that_we_gave_goes_to_its_document(repo):
    repo.config(title="T").add("a", "# A\n\nOne.").add("b", "Two.").build()
    absorb(repo.replace("AGENTS.md", "## B\n", "## B\n\nFirst.\n"))
    assert repo.read(".instructions/b.md") == "First.\n\nTwo.\n"


def test_two_outputs_that_disagree_on_a_key_are_refused(built):
    built.replace(".claude/rules/py.md", "*.py", "*.pyi").replace(".cursor/rules/py.mdc", "*.py", "*.pyx")
    assert "another `scope`" in built.error("absorb")["message"]


def test_the_same_new_section_in_two_agents_rules_is_one_document(built):
    for rule in (".claude/rules/py.md", ".cursor/rules/py.mdc"):
        built.append(rule, "\n## Imports\n\nSorted? Always.\n")
    assert absorb(built).holding("Always.") == [".claude/rules/imports.md", ".cursor/rules/imports.mdc"]


def test_a_new_section_that_differs_from_another_only_in_symbols_is_kept(repo):
    repo.config(title="T").add("a", "# Language\n\nUse C++.").build()
    assert absorb(repo.append("AGENTS.md", "\n## Language\n\nUse C#.\n")).holding("C#") == ["AGENTS.md"]


def test_a_new_line_that_ends_like_another_is_kept(built):
    absorb(built.replace("AGENTS.md", "# Shop\n", "# Shop\n\nbrief.\n"))
    assert "\nbrief.\n" in built.read(PATH)


@pytest.mark.parametrize(
    ("old", "new"), [("---\n", "Note.\n---\n"), ('"\n---\n', '"\n'), ("build`. -->", "build`. Ask Kim. -->")]
)
def test_a_broken_header_or_a_note_in_the_banner_is_refused(built, old, new):
    built.replace(".claude/rules/py.md", old, new).replace(".claude/rules/py.md", "types", "hints")
    assert built.error("absorb")["code"] == "absorb-conflict"


def test_a_section_that_moves_into_a_new_file_is_not_retired_and_copied(repo):
    section = f"## Tokens\n\n{bullets('Never log a token', 4)}\n"
    repo.add("a", "## A\n\nStays.").add("b", section, enforce={"deny_edit": "x"}).build()
    repo.replace("AGENTS.md", section, "").write({".claude/rules/tokens.md": section.replace("0", "zero")})
    assert repo.error("absorb")["code"] == "absorb-conflict"


def test_a_new_rule_that_imports_a_personal_file_is_left_alone(built):
    rule = {".claude/rules/mine.md": "@../../notes/me.md\n"}
    output = built.write({**rule, "notes/me.md": "Captain.\n", ".gitignore": "notes/\n"}).run("absorb")
    assert "imports a personal file" in output
    assert built.holding("Captain") == ["notes/me.md"]
