"""`suspect-link`, `retired-decision`, `dead-symbol`, and what `confirm` and `supersede` do about them."""

import pytest

from tests.repo import Repo

DECISION = "docs/adr/0001-retries.md"
TEXT = "# Retries\n\nDate: 2026-01-05\n\n## Status\n\nAccepted\n\n"
TEXT += "## Decision\n\nRetry while attempts < 3, and then give up.\n\nThat is because it hangs.\n"
RULE = ".instructions/rules/retry.md"


@pytest.fixture
def linked(repo):
    repo.write({DECISION: TEXT}).config(sources=[{"path": "docs/adr"}], lint={"enable": "suspect-link"})
    repo.add("rules/retry", "Retry three times.", implements="0001").build()
    return repo.commit()


def found(repo, code):
    return [each for each in repo.diagnostics("lint") if each["code"] == code]


def clone(repo, *options):
    repo.git("clone", *options, repo.root.as_uri(), "../clone")
    return Repo(repo.root.parent / "clone")


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("new", ["< 5", "> 3"])
def test_a_changed_decision_makes_its_rule_suspect(linked, new, is_committed):
    linked.replace(DECISION, "< 3", new)
    if is_committed:
        linked.commit()
    [suspect] = found(linked, "suspect-link")
    assert (suspect["path"], suspect["line"]) == (RULE, 2)
    assert f"-Retry while attempts < 3, and then give up.\n+Retry while attempts {new}," in suspect["diff"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3, and then", "3,\nand **then**"),
        ("\nRetry", "\n- Retry"),
        ("2026-01-05", "2026-03-01\nLast updated: 2 March 2026"),
        ("Accepted", "Accepted\n\nAmended by [4](0004-x.md) on 2026-02-02"),
        ("# Retries", "---\ndate: 2026-04-04\n---\n# Retries"),
        ("up.\n", "up.\r\n\r\n"),
    ],
)
def test_layout_status_and_dates_are_no_change(linked, old, new):
    assert not found(linked.replace(DECISION, old, new).commit(), "suspect-link")


def test_a_suspect_link_is_reported_only_on_request(linked):
    linked.config(sources=[{"path": "docs/adr"}]).replace(DECISION, "< 3", "< 5")
    assert (linked.codes("lint"), linked.codes("lint", "--all")) == ([], ["suspect-link"])


def test_an_edit_of_the_rule_clears_it_and_a_rename_or_reflow_does_not(linked):
    linked.replace(DECISION, "< 3", "< 5").commit()
    linked.run("mv", "rules/retry", "rules/again")
    linked.git("mv", DECISION, "docs/adr/0001-attempts.md")
    linked.commit().replace(".instructions/rules/again.md", "Retry three", "Retry\nthree").commit()
    assert found(linked, "suspect-link")
    linked.replace(".instructions/rules/again.md", "three", "five")
    assert not found(linked, "suspect-link")
    assert not found(linked.commit(), "suspect-link")


@pytest.mark.parametrize("is_changed_first", [False, True])
def test_history_is_followed_when_the_folder_of_the_decisions_moves(linked, is_changed_first):
    if is_changed_first:
        linked.replace(DECISION, "< 3", "< 5").commit()
    for old, new in (("docs/adr", "adr"), ("adr", "decisions")):
        linked.git("mv", old, new)
        linked.config(sources=[{"path": new}], lint={"enable": "suspect-link"}).commit()
    if not is_changed_first:
        assert not found(linked, "suspect-link")
        linked.replace("decisions/0001-retries.md", "< 3", "< 5").commit()
    [suspect] = found(linked, "suspect-link")
    assert "-Retry while attempts < 3" in suspect["diff"]


def test_a_rule_edited_on_a_branch_has_not_seen_the_change_on_another(linked):
    linked.git("checkout", "-b", "work")
    linked.git("checkout", "main")
    linked.replace(DECISION, "< 3", "< 5").commit().git("checkout", "work")
    linked.replace(RULE, "Retry", "Always retry").commit().git("merge", "main")
    assert found(linked, "suspect-link")


def test_confirm_holds_in_every_clone_until_the_next_change(linked):
    linked.replace(DECISION, "< 3", "< 5").build()
    assert [each["path"] for each in linked.commit().json("confirm", "retry")["changes"]] == [RULE]
    linked.run("check")
    assert not linked.json("confirm", "retry")["changes"]
    assert clone(linked.commit(), "--depth=1").codes("lint") == []
    [suspect] = found(linked.replace(DECISION, "< 5", "< 7"), "suspect-link")
    assert "-Retry while attempts < 5" in suspect["diff"]


def test_only_a_document_that_implements_something_can_be_confirmed(linked):
    assert linked.add("rules/other").error("confirm", "retry", "other")["code"] == "invalid-relation"


def test_without_history_lint_says_so_and_guesses_nothing(linked):
    shallow = clone(linked.replace(DECISION, "< 3", "< 5").commit(), "--depth=1")
    [remark] = shallow.diagnostics("lint", "--strict")
    assert "history is missing" in remark["message"]
    (shallow.root / ".git").rename(shallow.root.parent / "git")
    [remark] = shallow.diagnostics("lint", "--strict")
    assert "no git history" in remark["message"]


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [
        ("Retry three times (ADR-0001).", True),
        ("Retry, as [we decided](docs/adr/0001-retries.md#decision).", True),
        ("See `docs/adr/0001-retries.md`.", True),
        ("Do not retry (ADR-0002).", False),
        ("ADR-0001 was superseded, so do not retry.", False),
        ("Do not retry: ADR 2, not ADR 1.", False),
        ("Error 1 means a retry.", False),
    ],
)
def test_a_retired_decision_that_is_cited_as_if_it_held(repo, line, is_reported):
    repo.write({DECISION: TEXT, "docs/adr/0002-fail.md": "# Fail\n\nStatus: Accepted. Supersedes ADR-0001\n"})
    reported = found(repo.write({"AGENTS.md": f"# Shop\n\n{line}\n"}), "retired-decision")
    expected = [(3, "this cites docs/adr/0001-retries, which is superseded by docs/adr/0002-fail")]
    assert [(each["line"], each["message"]) for each in reported] == expected * is_reported


@pytest.fixture
def named(repo):
    lines = [
        "Load people with `load_user()`.",
        "Hash with `argon2_hash`.",
        "Do not call `old_login`.",
        "Keep `UserStore` small.",
    ]
    code = "def load_user(): ...\ndef old_login(): ...\nclass UserStore: ...\n"
    repo.write({"AGENTS.md": "# Shop\n\n" + "\n\n".join(lines) + "\n", "app.py": code}).commit()
    return repo.write(
        {
            "app.py": "def load_users(): ...\n",
            "b.py": "class UserStore: ...\n",
            "NEWS.md": "`load_user` went.\n",
        }
    )


@pytest.mark.parametrize("command", [(), ("init", "--in-place"), ("init",)])
def test_only_a_symbol_that_the_code_had_and_lost_is_dead(named, command):
    assert [each["line"] for each in found(named, "dead-symbol")] == [3]
    named.commit()
    if command:
        named.run(*command)
        assert len(found(named, "dead-symbol")) == 1
        named.commit()
    [dead] = found(named, "dead-symbol")
    assert dead["message"] == "`load_user` is gone from the code; app.py had it when this line was written"


def test_a_test_that_is_named_with_its_file_is_a_symbol(repo):
    repo.write({"AGENTS.md": "Run `tests/a.py::test_pay`.\n", "tests/a.py": "def test_pay(): ...\n"}).commit()
    assert found(repo.write({"tests/a.py": ""}), "dead-symbol")


def test_a_line_written_after_the_symbol_went_is_not_judged(named):
    named.commit().replace("AGENTS.md", "Load people with", "Plugins define").commit()
    assert not found(named, "dead-symbol")


def test_supersede_lists_what_to_rewrite_and_the_build_marks_the_old_record(linked):
    linked.write({"docs/adr/0002-fail.md": "# Fail at once\n\n* Status: Proposed\n\nDo not retry.\n"})
    listed = linked.add("guides/jobs", "Jobs follow ADR-1.").diagnostics("supersede", "0001", "0002")
    assert sorted((each["code"], each["path"]) for each in listed) == [
        ("needs-rewrite", ".instructions/guides/jobs.md"),
        ("needs-rewrite", RULE),
    ]
    linked.build()
    assert linked.read(DECISION) == TEXT

    fix = linked.replace("docs/adr/0002-fail.md", "Proposed", "Accepted").error()["fix"]
    assert (
        fix == "Rewrite this text to agree with docs/adr/0002-fail, or retire it with `status: deprecated`."
    )
    linked.add("rules/retry", "Fail at once.", implements="0002").build()
    assert linked.read(DECISION) == TEXT.replace("Accepted", "Superseded by [Fail at once](0002-fail.md)")


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: accepted # by all\n---\n# Old\n",
        "# Old\n\nIt is accepted practice.\n",
        "# Old\n\n| Status | Accepted |\n|---|---|\n",
        "# Old\n\n**Status:** Accepted on 2026-01-05\n\nText.\n",
    ],
)
def test_supersede_marks_a_record_in_its_own_format(repo, text):
    repo.write({"adr/1-old.md": text}).config(sources=[{"path": "adr"}]).add("decisions/new")
    repo.run("supersede", "1-old", "new")
    repo.remove(".instructions/decisions/new.md")
    assert [each["status"] for each in repo.json("list")["documents"]] == ["superseded"]
    assert repo.build() == []


@pytest.mark.parametrize(
    "text",
    [
        "# Old\n\n## Status: Accepted\n\nUse SQLite.\n\nIt is small.\n",
        "# Old\n\n**Status**: Accepted | **Date**: 2026-01-05 | **Owner**: Ann\n",
    ],
)
def test_supersede_leaves_the_words_that_follow_a_status(repo, text):
    repo.write({"adr/1-old.md": text, "adr/2-new.md": "# New\n"}).config(sources=[{"path": "adr"}])
    repo.run("supersede", "1-old", "2-new")
    assert repo.read("adr/1-old.md") == text.replace("Accepted", "Superseded by [New](2-new.md)")
    assert [each["status"] for each in repo.json("list")["documents"]] == ["superseded", "accepted"]


def test_supersede_names_the_line_of_a_citation(repo):
    repo.add("decisions/1-old").add("decisions/2-new", status="proposed").add("jobs", "# Jobs\n\nSee ADR-1.")
    (remark,) = repo.diagnostics("supersede", "1-old", "2-new")
    assert repo.read(remark["path"]).split("\n")[remark["line"] - 1] == "See ADR-1."
