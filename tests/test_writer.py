"""The edges of writing and of ownership: copies, links, run bits, and files that only look like ours."""

import os

import pytest

from instructc.schemas.output import BANNER
from tests.test_interruptions import JOURNAL, WAYS, before_absorbing_one_word, interrupted, with_records

LOCK = ".instructions/outputs.lock"
NX = "<!-- nx start -->\nUse nx.\n<!-- nx end -->\n"
SCRIPT = ".claude/skills/ship/run.sh"
pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and run bits")


@pytest.fixture
def with_skill(repo):
    repo.config(agents=["claude"]).add("skills/ship/SKILL", description="Ship.")
    repo.write({".instructions/skills/ship/run.sh": "true\n"}).build()
    return repo


def test_two_copies_in_one_second_are_both_kept(repo, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    for text in ("One.\n", "Two.\n"):
        repo.add("a").write({"AGENTS.md": text}).run("build", "--force")
    assert sorted(repo.backups()) == ["One.\n", "Two.\n"]


def test_a_command_that_edits_the_source_meets_the_same_obstacles(repo):
    repo.write({".instructions/Guides/x.txt": ""})
    assert repo.error("new", "guide", "X")["code"] == "blocked-output"


def test_only_its_owner_can_read_the_journal_or_a_copy(repo):
    each = next(
        each for each in interrupted(before_absorbing_one_word(repo), ["absorb"]) if each.has(JOURNAL)
    )
    files = [each.root / JOURNAL, *each.root.rglob("*.bak")]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}


def test_a_document_that_git_restored_half_way_through_a_move_undoes_the_move(repo):
    before = with_records(repo).files()
    restored = 0
    for each in interrupted(repo, ["mv", "a", "z"]):
        if each.has(JOURNAL) and "[[a]]" not in each.read(".instructions/r.md"):
            each.write({".instructions/r.md": before[".instructions/r.md"]}).run("build")
            assert before.items() <= each.files().items()
            assert not each.has(".instructions/decisions/z.md")
            restored += 1
    assert restored


def test_a_write_that_cannot_be_finished_is_undone(repo):
    before = with_records(repo).files()
    arguments = ["mv", "a", "z"]
    each = next(each for each in interrupted(repo, arguments) if each.has(".instructions/decisions/z.md"))
    assert WAYS["one failing call"](each, arguments, 0)
    assert each.files() == before


def test_an_empty_folder_of_the_project_stays(repo):
    repo.write({"lib/x": ""}).add("a", scope="lib/**").build()
    repo.remove("lib/x").remove(".instructions/a.md").build()
    assert repo.has("lib")
    assert not repo.has(".claude")


def test_a_changed_run_bit_is_drift(with_skill):
    (with_skill.root / ".instructions/skills/ship/run.sh").chmod(0o755)
    assert with_skill.codes("check", status=1) == ["stale-output"]
    with_skill.build()
    assert os.access(with_skill.root / SCRIPT, os.X_OK)


def test_a_removed_file_without_a_banner_is_saved(with_skill):
    with_skill.remove(".instructions/skills/ship/run.sh").build()
    assert (with_skill.has(SCRIPT), with_skill.backups()) == (False, ["true\n"])


def test_a_skill_whose_banner_a_person_removed_keeps_its_files(with_skill):
    with_skill.replace(".claude/skills/ship/SKILL.md", BANNER, "")
    with_skill.remove(".instructions/skills/ship/run.sh").remove(".instructions/skills/ship/SKILL.md").build()
    assert with_skill.has(SCRIPT)


def test_a_persons_file_in_the_place_of_a_supporting_file_stays(with_skill):
    with_skill.write({".claude/skills/ship/new.sh": "mine\n", ".instructions/skills/ship/new.sh": "ours\n"})
    assert with_skill.error()["code"] == "hand-written"


def test_an_output_in_a_folder_that_became_a_repository_stays(repo):
    repo.write({"lib/x": ""}).add("a", scope="lib/**").build()
    repo.write({"lib/.git": "gitdir: elsewhere\n"}).build()
    assert repo.has("lib/AGENTS.md")


def test_a_link_does_not_replace_a_file_with_another_tools_block(repo):
    repo.add("a").build()
    assert repo.append("CLAUDE.md", NX).config(claude={"entry": "symlink"}).error()["code"] == "hand-written"


def test_an_outdated_output_without_its_banner_is_the_persons(repo):
    repo.add("a").build()
    assert repo.replace("AGENTS.md", BANNER, "").add("a", "New.").error()["code"] == "hand-written"


def test_a_persons_link_to_agents_md_is_not_ours(repo):
    assert repo.add("a").link("CLAUDE.md", "AGENTS.md").error()["code"] == "hand-written"


def test_a_persons_file_with_conflict_markers_is_not_regenerated(repo):
    text = "<<<<<<< a\nMine.\n=======\nYours.\n>>>>>>> b\n"
    assert repo.add("a").write({"AGENTS.md": text}).error()["code"] == "hand-written"


def test_a_link_that_git_checked_out_as_text_is_a_warning(repo):
    repo.config(claude={"entry": "symlink"}).add("a").build()
    assert repo.remove("CLAUDE.md").write({"CLAUDE.md": "AGENTS.md"}).codes("check") == ["link-as-text"]


def test_an_output_that_is_edited_after_an_interrupted_build_keeps_the_edit(repo):
    repo.add("a", "Old.").build()
    for each in interrupted(repo.add("a", "New."), ["build"]):
        assert "edited-output" in each.append("AGENTS.md", "Mine.\n").codes("build", status=1)
        assert each.holding("Mine.") == ["AGENTS.md"]
