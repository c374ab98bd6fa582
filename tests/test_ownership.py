"""Only what was generated is changed or removed."""

import pytest

from instructc.schemas.output import BANNER, RENDERER
from tests.repo import bullets

LOCK = ".instructions/outputs.lock"
NX = "<!-- nx configuration start-->\nUse nx.\n<!-- nx configuration end-->\n"


@pytest.fixture
def built(repo):
    repo.write({"lib/x": ""}).add("a", "# A\n\nLog in UTC.").add("b", "# B\n\nUse types.", scope="*.py")
    repo.add("c", "# C\n\nNo state.", scope="lib/**").build()
    return repo


def test_a_second_build_touches_nothing(built):
    def times():
        return {path: path.stat().st_mtime_ns for path in built.root.rglob("*")}

    before = times()
    assert built.json("build")["changes"] == []
    assert times() == before


def test_a_dry_run_writes_nothing(repo):
    assert "would change" in repo.add("a").run("build", "--dry-run")
    assert list(repo.files()) == [".instructions/a.md"]


def test_a_hand_written_file_is_replaced_only_by_force_and_after_a_copy(repo):
    fault = repo.add("a").write({"AGENTS.md": "Mine.\n"}).error()
    assert fault["code"] == "hand-written"
    assert "instructc init" in fault["fix"]
    repo.run("build", "--force")
    assert repo.backups() == ["Mine.\n"]
    assert ".state" not in repo.commit().git("ls-files").stdout


def test_a_hand_edit_stops_the_build_and_names_its_source(built):
    fault = built.replace("AGENTS.md", "UTC", "GMT").error()
    assert (fault["code"], fault["line"]) == ("edited-output", 6)
    assert ".instructions/a.md" in fault["message"]


def test_the_outputs_of_a_deleted_document_go_unless_they_were_edited(built):
    built.remove(".instructions/c.md").build()
    assert built.holding("No state") == []
    built.remove(".instructions/b.md").append(".cursor/rules/b.mdc", "Mine.\n")
    assert built.error()["code"] == "edited-output"


def test_other_rules_stay_and_check_names_them(built):
    built.write({".cursor/rules/extra.mdc": "---\nalwaysApply: true\n---\nMine.\n"}).remove(
        ".instructions/b.md"
    )
    built.build()
    assert built.holding("Mine.") == [".cursor/rules/extra.mdc"]
    assert [(d["severity"], d["path"]) for d in built.diagnostics("check")] == [
        ("info", ".cursor/rules/extra.mdc")
    ]


def test_check_names_each_kind_of_drift_with_a_diff(built):
    built.replace(".instructions/a.md", "UTC", "GMT").remove("CLAUDE.md").remove(".instructions/c.md")
    before = built.files()
    found = {d["path"]: d for d in built.diagnostics("check", status=1)}
    assert [found[path]["code"] for path in ("AGENTS.md", "CLAUDE.md", "lib/AGENTS.md")] == [
        "stale-output",
        "missing-output",
        "orphaned-output",
    ]
    assert "-Log in UTC.\n+Log in GMT.\n" in found["AGENTS.md"]["diff"]
    assert built.files() == before


def test_a_crlf_checkout_is_no_drift(built):
    built.write({name: data.replace(b"\n", b"\r\n") for name, data in built.files().items()})
    assert built.json("build")["changes"] == []


def test_another_tools_block_stays_in_place(built):
    built.append("AGENTS.md", "\n" + NX).run("check")
    built.replace(".instructions/a.md", "UTC", "GMT").build()
    assert built.read("AGENTS.md").endswith(NX)
    assert "GMT" in built.read("AGENTS.md")


def test_an_ignored_output_is_a_warning(built):
    assert built.write({".gitignore": ".claude/\n"}).codes("check") == ["ignored-output"]


def test_check_names_an_upgrade_as_the_cause_of_drift(built):
    built.replace(LOCK, f"renderer: {RENDERER}", "renderer: 0").replace(".instructions/a.md", "UTC", "GMT")
    assert "older version of instructc" in built.error("check")["message"]


def test_no_write_goes_through_a_link(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    repo.add("a", scope="*.py").link(".claude", tmp_path / "elsewhere")
    assert {*repo.codes("build", "--force", status=1)} == {"blocked-output"}
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_forcing_replaces_a_link_and_not_its_target(repo):
    repo.add("a").write({"notes.md": "Mine.\n"}).link("AGENTS.md", "notes.md").run("build", "--force")
    assert repo.read("notes.md") == "Mine.\n"


def test_nothing_is_written_into_a_nested_repository(repo):
    repo.write({"sub/.git": "gitdir: x\n"}).add("a", scope="sub/**").build()
    assert not repo.has("sub/AGENTS.md")


def on_two_branches(repo, ours, theirs):
    repo.commit().git("checkout", "-b", "other")
    repo.replace(*theirs).build()
    repo.commit().git("checkout", "main")
    repo.replace(*ours).build()
    return repo.commit().git("merge", "other", check=False).returncode


@pytest.mark.parametrize(
    "keys", [{}, {"scope": "*.py"}, {"scope": "lib/**"}, {"type": "decision"}, {"when": "x"}]
)
def test_branches_that_edit_neighbouring_documents_merge_cleanly(repo, keys):
    repo.write({"lib/x": ""}).add("a", "One.", **keys).add("b", "Two.", **keys).build()
    ours, theirs = (".instructions/a.md", "One.", bullets("a", 3)), (".instructions/b.md", "Two.", "Deux.")
    assert on_two_branches(repo, ours, theirs) == 0
    repo.run("check")


def test_after_a_merge_conflict_a_build_saves_a_copy_and_regenerates(built):
    source = ".instructions/a.md"
    assert on_two_branches(built, (source, "UTC", "GMT"), (source, "UTC", "CET")) == 1
    built.add("a", "# A\n\nLog in TAI.").build()
    assert built.holding("<<<<<<<") == []
    assert any("CET" in text for text in built.backups())


def test_text_on_the_banners_line_is_a_hand_edit(built):
    built.replace("AGENTS.md", "-->", "--> Never touch prod. <!-- me -->").replace(
        ".instructions/a.md", "UTC", "GMT"
    )
    assert built.error()["path"] == "AGENTS.md"


def test_a_folder_that_differs_only_in_letter_case_blocks_the_build(repo):
    assert (
        repo.add("a", scope="*.py").write({".CLAUDE/rules/a.md": "Mine."}).error()["code"] == "blocked-output"
    )


def test_an_output_restored_from_git_is_no_hand_edit(built):
    built.commit().append(".instructions/a.md", "Never log tokens.\n").build()
    built.git("restore", "AGENTS.md")
    assert built.codes("check", status=1) == ["stale-output"]
    built.run("absorb")
    assert built.holding("Never log tokens.") == ["AGENTS.md"]


def test_an_output_left_out_of_a_commit_is_no_hand_edit(built):
    built.commit().append(".instructions/a.md", "Never log tokens.\n").build()
    built.git("restore", "AGENTS.md")
    assert built.commit().codes("check", status=1) == ["stale-output"]


def test_a_committed_hand_edit_is_one_even_if_it_restores_older_text(built):
    built.commit().replace(".instructions/a.md", "UTC", "TAI").build()
    assert built.commit().replace("AGENTS.md", "TAI", "UTC").commit().error()["code"] == "edited-output"


@pytest.mark.parametrize(("lock", "output"), [("--ours", "--theirs"), ("--theirs", "--ours")])
def test_a_merge_that_takes_the_lock_and_an_output_from_different_sides_regenerates(built, lock, output):
    built.commit().git("checkout", "-b", "other")
    built.add("x", "# X\n\nRule x.").build()
    built.commit().git("checkout", "main")
    built.add("y", "# Y\n\nRule y.").build()
    built.commit().git("merge", "other", check=False)
    built.git("checkout", lock, LOCK)
    built.git("checkout", output, "AGENTS.md")
    built.build()
    assert built.holding("Rule x.") == built.holding("Rule y.") == ["AGENTS.md"]


def test_an_output_may_move_with_its_folder(built):
    built.commit().git("mv", "lib", "core")
    built.add("c", "# C\n\nNo globals.", scope="core/**").build()
    assert "core/AGENTS.md" in built.holding("No globals.")


def test_check_names_the_files_that_absorb_would_take(built):
    taken = [".cursorrules", "web/.cursor/rules/n.mdc"]
    built.write({path: f"Text of {path}.\n" for path in (*taken, "vendor/x/AGENTS.md")})
    assert [d["path"] for d in built.diagnostics("check")] == taken
    assert [c["path"] for c in built.json("absorb")["changes"] if not built.has(c["path"])] == taken


@pytest.mark.parametrize("ignored", [".claude/", ".claude/*", "*.md\n!/.instructions/**", "AGENTS.md"])
def test_the_lines_that_are_advised_bring_ignored_outputs_back(built, ignored):
    found = built.config(agents=["claude", "copilot"]).write({".gitignore": f"{ignored}\n"}).build()
    fix = next(d["fix"] for d in found if d["code"] == "ignored-output")
    built.append(".gitignore", "".join(f"{line}\n" for line in fix.split("`")[1::2]))
    assert "ignored-output" not in built.codes("check")


def test_an_upgrade_that_changes_no_output_is_no_drift(built):
    built.config().replace(LOCK, f"renderer: {RENDERER}", "renderer: 1").run("check", "--strict")


@pytest.mark.parametrize("command", [["build"], ["build", "--force"], ["absorb"]])
def test_a_newer_releases_outputs_are_not_taken_back(built, command):
    fault = built.replace(LOCK, f"renderer: {RENDERER}", f"renderer: {RENDERER + 1}").error(*command)
    assert (fault["code"], fault["fix"]) == ("unknown-version", "Upgrade instructc.")


@pytest.mark.parametrize("path", ["lib/AGENTS.md", ".claude/rules/c.md"])
def test_an_orphan_whose_banner_a_person_removed_is_theirs(built, path):
    theirs = built.replace(path, BANNER, "").read(path)
    built.remove(".instructions/c.md").build()
    assert built.holding("No state") == [path]
    assert built.read(path) == theirs


def test_words_added_to_the_banner_are_saved(built):
    built.replace("AGENTS.md", "build`.", "build`. Ask the platform team first.").build()
    assert "Ask the platform team first." in built.backups()[0]
