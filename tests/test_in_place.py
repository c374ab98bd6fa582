"""Documents in place: a team starts with the files that it has, and goes on editing them."""

import pytest

from tests.repo import Repo, bullets, document

CONFIG = ".instructions/config.yaml"
LOCK = ".instructions/outputs.lock"
ROOT = "# Shop\n\n- Log every time in UTC.\n"
WEB = "# Web\n\n- Keep components below 200 lines.\n"
PYTHON_RULE = "---\nglobs: **/*.py\n---\nAnnotate each function with types.\n"
SIX_AGENTS = ("claude", "codex", "cursor", "copilot", "gemini", "opencode")


def adopt(repo, files, *flags):
    """Returns the new files. It asserts that no old one changed, and that a build has nothing to do."""
    before = repo.write(files).files()
    repo.run("init", "--in-place", *flags)
    after = repo.files()
    assert {name: after[name] for name in before} == before
    assert repo.json("build")["changes"] == []
    return sorted(after.keys() - before.keys() - {CONFIG, LOCK})


def times(repo, agent, text, path="x", *flags):
    return repo.run("explain", path, "--agent", agent, "--text", *flags).count(text)


def test_agents_md_files_gain_only_the_config_and_the_lock(repo):
    assert adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": WEB}) == []
    assert [times(repo, agent, "below 200", "web/x") for agent in ("claude", "cursor")] == [1, 1]
    listed = {each["id"]: each["scope"] for each in repo.json("list")["documents"]}
    assert listed == {"AGENTS.md": [], "web/AGENTS.md": ["web/**"]}


def test_a_makefile_that_is_there_gets_the_targets(repo):
    repo.write({"AGENTS.md": ROOT, "Makefile": "all:\n\ttrue\n"}).run("init", "--in-place")
    assert "instructions-check:" in repo.read("Makefile")


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ({"CLAUDE.md": ROOT, "web/CLAUDE.md": WEB}, ["AGENTS.md", "web/AGENTS.md"]),
        ({"AGENTS.md": ROOT, "CLAUDE.md": "@AGENTS.md\n", "web/AGENTS.md": WEB}, ["web/CLAUDE.md"]),
        (
            {"AGENTS.md": ROOT, "CLAUDE.md": "Plan first.\n", "web/AGENTS.md": WEB},
            [".claude/CLAUDE.md", "web/CLAUDE.md"],
        ),
    ],
)
def test_links_and_imports_fill_the_gaps_so_that_an_edit_needs_no_command(repo, files, added):
    assert adopt(repo, files) == added
    repo.append(next(iter(files)), "- Never push to main.\n").run("check", "--strict")
    for agent in ("claude", "codex", "cursor"):
        assert [times(repo, agent, text) for text in ("in UTC", "Never push")] == [1, 1]
    assert (
        times(repo, "claude", "below 200", "web/x")
        == times(repo, "codex", "below 200", "web/x", "--cwd", f"{repo.root}/web")
        == 1
    )


def test_six_agents_get_each_text_once(repo):
    adopt(
        repo,
        {"AGENTS.md": ROOT, "CLAUDE.md": "Plan first.\n", "web/AGENTS.md": WEB},
        "--agents",
        ",".join(SIX_AGENTS),
    )
    for agent in SIX_AGENTS:
        assert times(repo, agent, "in UTC", "web/x") == 1, agent
        assert times(repo, agent, "below 200", "web/x") == (agent != "codex"), agent


def test_a_rule_is_copied_where_no_import_serves_and_the_copy_follows_it(repo):
    assert adopt(repo, {"AGENTS.md": ROOT, ".cursor/rules/python.mdc": PYTHON_RULE}) == [
        ".claude/rules/python.md"
    ]
    assert [times(repo, "claude", "Annotate", path) for path in ("a/b.py", "a/b.ts")] == [1, 0]
    repo.append(".cursor/rules/python.mdc", "Use pathlib.\n")
    assert repo.error("check")["code"] == "stale-output"
    repo.build()
    repo.replace(".claude/rules/python.md", "pathlib", "os.path").run("absorb")
    assert repo.read(".cursor/rules/python.mdc") == PYTHON_RULE + "Use os.path.\n"


def test_twin_rules_give_a_third_agent_one_copy(repo):
    twin = '---\napplyTo: "**/*.py"\n---\nAnnotate each function with types.\n'
    files = {
        ".cursor/rules/python.mdc": PYTHON_RULE,
        ".windsurf/rules/py.md": twin.replace("applyTo", "trigger: glob\nglobs"),
    }
    adopt(repo, files)
    assert times(repo, "claude", "Annotate", "a/b.py") == 1


def test_a_gap_that_would_take_a_second_copy_is_left_and_named(repo):
    repo.write({"AGENTS.md": ROOT + "- Review each migration twice.\n", "CLAUDE.md": ROOT})
    assert "claude does not get all of AGENTS.md" in repo.run("init", "--in-place")
    assert times(repo, "claude", "in UTC") == 1


def test_no_link_is_made_whose_imports_would_repeat_a_rule(repo):
    rule = "Annotate each function with types.\n"
    files = {
        ".github/copilot-instructions.md": ROOT + "\nSee @.github/instructions/py.instructions.md\n",
        ".github/instructions/py.instructions.md": f"---\napplyTo: '**/*.py'\n---\n{rule}",
        ".claude/rules/py.md": f"---\npaths: ['**/*.py']\n---\n{rule}",
    }
    adopt(repo, files)
    assert times(repo, "claude", "Annotate", "a/b.py") == 1
    assert times(repo, "claude", "in UTC") == 1


def test_an_import_stays_with_the_agents_that_had_it(repo):
    repo.write(
        {"AGENTS.md": ROOT, "api/CLAUDE.md": "See @../docs/big.md\n", "docs/big.md": bullets("big", 900)}
    ).run("init")
    assert [times(repo, agent, "big 899", "api/x") for agent in ("claude", "cursor")] == [1, 0]
    repo.append("docs/big.md", "More.\n").run("check")


@pytest.mark.parametrize("own", [ROOT, ROOT.replace("\n", "\r\n"), "\ufeff" + ROOT.rstrip(), ROOT + "\n\n"])
def test_the_source_tree_joins_a_file_in_one_block_and_leaves_every_other_byte(repo, own):
    adopt(repo, {"AGENTS.md": own})
    repo.add("rules/push", "# Git\n\nNever push to main.", related="AGENTS.md").build()
    assert repo.read("AGENTS.md").startswith(own)
    assert repo.read("AGENTS.md").count("<!-- instructc ") == 2
    assert [times(repo, agent, "Never push") for agent in ("claude", "codex", "cursor")] == [1, 1, 1]
    repo.remove(".instructions/rules/push.md").build()
    assert repo.read("AGENTS.md") == own


def test_an_edit_outside_the_block_is_free_and_one_inside_is_kept(repo):
    adopt(repo, {"AGENTS.md": ROOT})
    repo.add("push", "Never push to main.").build()
    repo.append("AGENTS.md", "\nA last word.\n").run("check", "--strict")
    assert repo.replace("AGENTS.md", "to main", "to trunk").error()["code"] == "edited-output"
    repo.run("absorb")
    assert repo.read(".instructions/push.md") == "Never push to trunk.\n"
    assert repo.read("AGENTS.md").startswith(ROOT) and repo.read("AGENTS.md").endswith(
        "-->\n\nA last word.\n"
    )
    repo.run("check")


def test_a_typed_rule_for_a_folder_arrives_once_beside_its_agents_md(repo):
    adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": WEB})
    repo.add("css", "Name classes by role.", scope="web/**").build()
    assert [times(repo, agent, "by role", "web/x") for agent in ("claude", "cursor")] == [1, 1]


def test_a_lone_marker_is_an_error_and_markers_in_code_are_text(repo):
    adopt(repo, {"AGENTS.md": ROOT + "\n```\n<!-- instructc start -->\n```\n"})
    fault = repo.append("AGENTS.md", "\n<!-- instructc start -->\n").error()
    assert (fault["code"], fault["line"]) == ("broken-block", 9)


def test_a_limit_that_held_fails_and_one_that_was_passed_warns_with_the_lines(repo, tmp_path):
    adopt(repo, {"AGENTS.md": ROOT})
    assert repo.append("AGENTS.md", bullets("more", 300)).error("check")["code"] == "over-limit"
    large = Repo(tmp_path / "large")
    adopt(large, {"AGENTS.md": bullets("rule", 400, 90) + "\n"})
    (warning,) = large.append("AGENTS.md", "- More.\n").diagnostics("check")
    assert warning["severity"] == "warning"
    assert "drops lines 323 to 401 of AGENTS.md" in warning["message"]


def test_eject_leaves_the_files_as_they_were(repo):
    before = repo.write({"AGENTS.md": ROOT}).files()
    adopt(repo, {})
    repo.run("eject")
    assert repo.files() == before


def test_eject_keeps_the_text_of_the_block(repo):
    adopt(repo, {"AGENTS.md": ROOT})
    repo.add("push", "Never push to main.").build()
    repo.run("eject")
    assert repo.read("AGENTS.md") == f"{ROOT}\nNever push to main.\n"


def test_init_with_a_path_moves_one_file_later_and_diff_shows_no_loss(repo):
    adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": WEB})
    repo.commit().run("init", f"{repo.root}/AGENTS.md")
    assert [each["id"] for each in repo.json("list")["documents"]] == ["guides/overview", "web/AGENTS.md"]
    assert repo.read("web/AGENTS.md") == WEB
    assert [times(repo, "claude", text, "web/x") for text in ("in UTC", "below 200")] == [1, 1]
    assert repo.json("diff", "--strict")["dropped_lines"] == []
    assert repo.error("init", f"{repo.root}/README.md")["code"] == "unknown-id"


def test_diff_and_lint_see_a_document_in_place(repo):
    adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": WEB, "web/a.ts": ""})
    repo.commit().write({"AGENTS.md": "# Shop\n\nRead [this](docs/gone.md).\n"})
    assert repo.json("diff", "--strict")["dropped_lines"] == ["- Log every time in UTC."]
    assert {each["path"] for each in repo.diagnostics("lint")} == {"AGENTS.md"}
    repo.remove("web/AGENTS.md").run("diff", "--strict", status=1)


def test_named_rules_that_always_apply_keep_their_files(repo):
    rules = {
        f".cursor/rules/{name}.mdc": document(f"Follow the rule on {name}.", alwaysApply=True)
        for name in ("git", "logs")
    }
    assert "it would lose its name" in repo.write({"AGENTS.md": ROOT, **rules}).run("init")
    assert {name: repo.read(name) for name in rules} == rules
    assert repo.has(".instructions/guides/overview.md")
    assert times(repo, "claude", "rule on logs") == times(repo, "cursor", "rule on logs") == 1


def test_a_file_near_a_hard_limit_stays_and_no_agent_loses_a_line(repo):
    files = {"AGENTS.md": bullets("root", 317, 90) + "\n", "api/AGENTS.md": bullets("api", 40, 20) + "\n"}
    rows = repo.write(files).json("init")["comparison"]
    assert {name: repo.read(name) for name in files} == files
    assert "opencode" in [row["agent"] for row in rows]
    assert not any(row["lost_at_launch"] or row["lost_later"] for row in rows)


def test_the_table_shows_a_second_copy_for_an_agent_that_is_not_configured(repo):
    result = repo.write({"AGENTS.md": ROOT}).json("init")
    assert [row["agent"] for row in result["comparison"] if row["doubled_at_launch"]] == ["copilot"]
    assert any("add `copilot` to `agents`" in each["fix"] for each in result["diagnostics"])


def test_after_init_claude_has_the_root_text_once_in_a_subfolder_too(repo):
    repo.write({"AGENTS.md": ROOT, "web/x": ""}).run("init")
    assert (
        times(repo, "claude", "in UTC")
        == times(repo, "claude", "in UTC", "web/x", "--cwd", f"{repo.root}/web")
        == 1
    )


@pytest.mark.parametrize("lines", [195, 205])
def test_scoping_a_new_rule_works_whatever_size_was_adopted(repo, lines):
    repo.write({"AGENTS.md": bullets("rule", lines - 5) + "\n"}).run("init")
    repo.add("python", scope="*.py").build()


def test_slim_cuts_sections_out_of_a_document_in_place_and_names_them_by_their_headings(repo):
    glossary = f"## \u8bcd\u6c47\n\n{bullets('term', 250)}\n"
    adopt(repo, {"AGENTS.md": f"{ROOT}\n{glossary}"})
    repo.run("slim")
    assert repo.read("AGENTS.md").startswith(ROOT)
    assert "- Read `.instructions/guides/\u8bcd\u6c47.md`: \u8bcd\u6c47\n" in repo.read("AGENTS.md")
    assert repo.read(".instructions/guides/\u8bcd\u6c47.md").endswith(glossary)
    repo.run("check", "--strict")


def test_slim_spares_an_agent_that_is_within_the_target(repo):
    repo.add("shared", f"## Terms\n\n{bullets('term', 34)}")
    repo.add("own", f"## Never\n\n{bullets('Never do', 180)}", agents=["cursor"]).build()
    launch = {each["agent"]: each for each in repo.json("slim")["launch"]}
    assert launch["claude"]["after"] == launch["claude"]["before"]
    assert launch["cursor"]["after"] <= 200


@pytest.mark.parametrize("keys", [{}, {"scope": "web/**"}, {"enforce": {"deny_edit": "gen/**"}}])
def test_two_branches_that_edit_one_document_merge_and_need_no_command(repo, tmp_path, keys):
    repo.write({"web/x": ""}).add("a", "One.\n\nTwo.\n\nThree.", **keys).build()
    repo.commit().git("checkout", "-b", "other")
    repo.replace(".instructions/a.md", "One.", "One.\nAnd more.").build()
    repo.commit().git("checkout", "-")
    repo.replace(".instructions/a.md", "Two.", "Second.").build()
    repo.commit().git("merge", "other")
    repo.run("check", "--strict")
    repo.git("clone", "--depth=1", repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.replace(".instructions/a.md", "Three.", "Third.").build()
    output = "web/AGENTS.md" if "scope" in keys else "AGENTS.md"
    assert clone.replace(output, "Second.", "By hand.").error()["code"] == "edited-output"


def test_help_prints_the_page_on_curating(repo):
    assert "instructc diff --strict" in repo.run("help", "curating")


def test_moving_agents_md_later_keeps_a_link_to_it_and_makes_no_makefile(repo):
    adopt(repo.link("CLAUDE.md", "AGENTS.md"), {"AGENTS.md": ROOT})
    repo.run("init", f"{repo.root}/AGENTS.md")
    assert (repo.files()["CLAUDE.md"], repo.has("Makefile")) == ("AGENTS.md", False)
    assert repo.has(".instructions/guides/overview.md")


def test_no_link_takes_the_room_of_a_folders_text(repo):
    files = {"CLAUDE.md": ROOT, "api/AGENTS.md": "x" * 32_760 + "\n"}
    assert "AGENTS.md" not in adopt(repo, files)


def test_an_empty_file_in_place_stays(repo):
    adopt(repo, {"AGENTS.md": ROOT, ".cursor/rules/later.mdc": ""})
    assert repo.json("absorb")["changes"] == []


def test_one_repeated_line_takes_no_import_away(repo):
    shared = "- Run the tests before each commit.\n"
    adopt(repo, {"AGENTS.md": bullets("A rule of some length", 20) + "\n", "CLAUDE.md": shared})
    repo.append("AGENTS.md", shared).run("check")


def test_a_folders_rule_keeps_its_scope_where_its_agents_md_links_to_the_roots(repo):
    adopt(repo.link("web/AGENTS.md", "../AGENTS.md"), {"AGENTS.md": ROOT})
    repo.add("css", "Name classes by role.", scope="web/**", summary="CSS").build()
    assert [times(repo, "claude", "by role", path) for path in ("x", "web/x")] == [0, 1]


def test_an_underlined_heading_is_no_lost_line(repo):
    repo.write({"AGENTS.md": f"# A\n\nOne.\n\n# B\n\n{bullets('b', 200)}\n\nUnder\n-----\n\nText.\n"}).run(
        "init"
    )
    assert "in_place" not in repo.read(CONFIG)


def test_a_rule_can_get_a_scope_beside_a_file_that_just_fits(repo):
    adopt(repo, {"AGENTS.md": bullets("rule", 199) + "\n"})
    repo.add("python", scope="*.py").build()


def test_a_file_that_moves_later_keeps_its_place_and_the_relations_to_it(repo):
    adopt(repo, {"AGENTS.md": ROOT})
    repo.add("rules/push", "# Push\n\nNever to main.", related="AGENTS.md").build()
    repo.run("init", f"{repo.root}/AGENTS.md")
    assert "guides/overview" in repo.read(".instructions/rules/push.md")
    assert repo.read("AGENTS.md").split("\n", 1)[1].startswith(ROOT)


def test_text_that_is_left_when_the_markers_go_is_reported(repo):
    adopt(repo, {"AGENTS.md": f"{ROOT}\nNever push to the main branch.\n"})
    assert "loaded-twice" in repo.add("push", "Never push to the main branch.").codes("build")


def test_a_link_that_leads_nowhere_or_is_text_is_reported(repo):
    adopt(repo, {"CLAUDE.md": ROOT, "web/CLAUDE.md": WEB})
    repo.remove("web/CLAUDE.md").remove("AGENTS.md").write({"AGENTS.md": "CLAUDE.md"})
    assert {"dead-import", "link-as-text"} <= set(repo.codes("check"))


def test_the_banner_of_a_copy_names_the_file_to_edit(repo):
    adopt(repo, {".cursor/rules/py.mdc": PYTHON_RULE})
    assert "Edit `.cursor/rules/py.mdc`, then" in repo.read(".claude/rules/py.md")
    repo.append(".cursor/rules/py.mdc", "Use pathlib.\n").build()
    assert repo.backups() == []
    assert (
        repo.replace(".claude/rules/py.md", " -->", " Ask Kim. -->")
        .append(".claude/rules/py.md", "More.\n")
        .error("absorb")["code"]
        == "absorb-conflict"
    )


def test_a_copy_of_a_rule_without_a_heading_gains_none(repo):
    adopt(repo, {".cursor/rules/py.mdc": PYTHON_RULE})
    assert repo.read(".claude/rules/py.md").endswith("-->\nAnnotate each function with types.\n")


def test_an_empty_file_in_place_can_be_explained(repo):
    repo.write({"AGENTS.md": ""}).config(in_place=["AGENTS.md"]).build()
    assert repo.json("explain")["agents"]["codex"]["lines"] == 0


def test_mv_leaves_the_block_to_the_next_build(repo):
    adopt(repo, {"AGENTS.md": f"{ROOT}\nSee [why](.instructions/decisions/one.md).\n"})
    repo.add("decisions/one", "# One").build()
    repo.add("decisions/two", "# Two").run("mv", "one", "first")
    repo.build()
    assert repo.read("AGENTS.md").count("(.instructions/decisions/first.md)") == 2


def test_moving_one_file_raises_no_limit_for_a_rule_that_stays(repo):
    adopt(
        repo, {"AGENTS.md": ROOT, ".cursor/rules/big.mdc": f"{PYTHON_RULE}{bullets('py', 450)}\n", "a.py": ""}
    )
    copies = {name: text for name, text in repo.files().items() if name.startswith(".claude/rules/")}
    repo.run("init", "AGENTS.md")
    assert "rule_lines" not in repo.read(CONFIG)
    assert len(copies) == 3
    assert copies.items() <= repo.files().items()


def test_the_error_for_a_chain_that_our_block_takes_past_a_limit_says_so_and_its_fix_works(repo):
    section = bullets("web", 20, 90) + "\n"
    adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": bullets("rule", 295, 90) + "\n" + section})
    fault = repo.add("long", bullets("long", 12, 90)).error("build")
    assert "instructc's block in AGENTS.md" in fault["message"]
    assert "AGENTS.md, web/AGENTS.md" in fault["fix"]
    assert "`when`" in fault["fix"]
    repo.replace("web/AGENTS.md", section, "").add("web", section, when="working on the web").build()


def test_a_byte_order_mark_is_no_change_in_the_diff_of_a_block(repo):
    adopt(repo, {"AGENTS.md": f"\ufeff{ROOT}"})
    repo.add("push", "Never push to main.").build()
    diff = repo.add("push", "Never force a push.").error("check")["diff"]
    assert [line for line in diff.split("\n")[2:] if line.startswith(("+", "-"))] == [
        "-Never push to main.",
        "+Never force a push.",
    ]


def with_blocks(repo):
    adopt(repo, {"AGENTS.md": ROOT, "web/AGENTS.md": WEB, "web/a.ts": ""})
    repo.add("push", "Never push to main.").add("css", "# Css\n\nAvoid inline styles.", scope="web/**")
    repo.build()
    return repo


@pytest.mark.parametrize("command", [["absorb"], ["build", "--force"]])
def test_a_file_that_is_no_longer_in_place_does_not_keep_the_block(repo, command):
    with_blocks(repo).replace(CONFIG, "[AGENTS.md", '["/AGENTS.md"').run(*command)
    assert repo.read("web/AGENTS.md").count("Avoid inline styles.") == 1
    assert ("below 200" in repo.read("web/AGENTS.md")) == (command == ["absorb"])
    repo.run("check")


def test_init_with_a_path_takes_no_unbuilt_edit_for_a_loss(repo):
    with_blocks(repo).add("push", "Open a pull request for every change.").run("init", "AGENTS.md")
    assert "Open a pull request" in repo.read("AGENTS.md")
    repo.run("check")


def test_a_conflict_in_the_block_has_the_line_of_the_file(repo):
    with_blocks(repo).replace("AGENTS.md", "Never push", "Do not push").add("push", "Never push to trunk.")
    fault = repo.error("absorb")
    assert repo.read("AGENTS.md").split("\n")[fault["line"] - 1] == "Do not push to main."


def test_a_copied_folder_loses_the_block_of_its_original(repo):
    with_blocks(repo).write({"admin/AGENTS.md": repo.read("web/AGENTS.md")}).build()
    assert repo.read("admin/AGENTS.md") == WEB


def test_a_link_from_the_root_holds_in_the_copy_of_a_rule_and_follows_a_move(repo):
    adopt(repo, {"AGENTS.md": ROOT, "src/a.py": "", ".cursor/rules/py.mdc": PYTHON_RULE})
    repo.add("old").append(
        ".cursor/rules/py.mdc", "See [a](src/a.py) and [b](.instructions/old.md).\n"
    ).build()
    assert "[a](../../src/a.py)" in repo.read(".claude/rules/py.md")
    repo.run("mv", "old", "new")
    assert "[b](.instructions/new.md)" in repo.read(".cursor/rules/py.mdc")
