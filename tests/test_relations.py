"""Each relation changes the output."""

import re

import pytest

from tests.repo import bullets


def test_a_required_document_comes_first_and_goes_wherever_its_requirer_does(repo):
    repo.add("a", "ZZ_A", requires="z").add("z", "ZZ_Z", scope="*.py").build()
    assert repo.holding("ZZ_Z") == ["AGENTS.md"]
    assert repo.read("AGENTS.md").index("ZZ_Z") < repo.read("AGENTS.md").index("ZZ_A")


def test_a_required_document_gains_a_scope_but_stays_one_rule(repo):
    repo.add("a", scope="*.ts", requires="z").add("z", "Intro. ZZ_Z", scope="*.py").build()
    assert repo.holding("ZZ_Z") == [".claude/rules/z.md", ".cursor/rules/z.mdc"]
    assert "globs: **/*.py,**/*.ts\n" in repo.read(".cursor/rules/z.mdc")


def test_a_required_document_takes_its_requirers_priority(repo):
    repo.config(overflow="fit").add("a", priority="must", requires="z").add(
        "z", bullets("ZZ_Z", 150), priority="low"
    )
    repo.add("b", bullets("ZZ_B", 100), priority="high").build()
    assert "ZZ_Z 149" in repo.read("AGENTS.md")
    assert "ZZ_B 99" not in repo.read("AGENTS.md")


@pytest.mark.parametrize("relation", ["requires", "supersedes", "overrides"])
def test_a_cycle_is_shown_as_its_path(repo, relation):
    for source, target in ("ab", "bc", "ca"):
        repo.add(source, **{relation: target})
    assert repo.error()["message"] == f"`{relation}` forms a cycle: a -> b -> c -> a"


def test_requiring_a_draft_is_an_error(repo):
    assert repo.add("a", requires="b").add("b", status="draft").error()["code"] == "dead-relation"


def test_implements_adds_a_why_link(repo):
    repo.add("a", implements="db").add("decisions/db", "# Postgres").build()
    assert "Why: [Postgres](.instructions/decisions/db.md)\n" in repo.read("AGENTS.md")


def test_implementing_a_superseded_decision_names_the_live_successor(repo):
    repo.add("a", implements="one").add("decisions/one").add("decisions/two", supersedes="one")
    fix = repo.add("decisions/three", supersedes="two").error()["fix"]
    assert fix.startswith("Rewrite this text to agree with decisions/three")


@pytest.mark.parametrize(("status", "kept"), [("active", []), ("draft", ["AGENTS.md"])])
def test_only_a_live_document_supersedes(repo, status, kept):
    repo.add("new", supersedes="old", status=status).add("old", "ZZ_OLD").build()
    assert repo.holding("ZZ_OLD") == kept


def test_an_exception_says_what_it_overrides(repo):
    repo.add("wide", "# Tabs").add("narrow", scope="*.yml", overrides="wide").build()
    assert "Exception: where this differs from [Tabs](" in repo.read(".claude/rules/narrow.md")


def test_a_conflict_points_at_both_documents_and_a_shared_file(repo):
    repo.write({"src/app.py": ""}).add("a", scope="*.py", conflicts="b").add("b", scope="src/**")
    fault = repo.error()
    assert fault["message"].endswith("both apply to src/app.py")
    assert (fault["path"], fault["related"][0]["path"]) == (".instructions/a.md", ".instructions/b.md")


def test_conflicting_documents_may_live_on_separate_paths(repo):
    assert repo.add("a", scope="*.py", conflicts="b").add("b", scope="*.ts").build() == []


def test_wikilinks_become_links_unless_they_name_nothing(repo):
    repo.add("a", "See [[pay]], `[[pay]]` and [[nothing]].").add("specs/pay").build()
    assert "See [pay](.instructions/specs/pay.md), `[[pay]]` and [[nothing]]." in repo.read("AGENTS.md")


def test_a_dangling_related_is_an_error_with_a_suggestion(repo):
    assert repo.add("a", related="chekout").add("specs/checkout").error()["fix"] == "Did you mean `checkout`?"


def sequence(repo):
    return re.findall(r"ZZ_(\w)", repo.read("AGENTS.md"))


def test_an_exception_follows_the_rule_that_it_overrides(repo):
    repo.add("a", "# A\n\nZZ_a", overrides="z").add("z", "# Z\n\nZZ_z").build()
    assert sequence(repo) == ["z", "a"]


def test_an_exception_that_its_rule_requires_comes_first_and_no_other_does(repo):
    repo.add("a", "# A\n\nZZ_a", overrides="b").add("b", "# B\n\nZZ_b").add("c", "# C\n\nZZ_c", overrides="p")
    repo.add("p", "# P\n\nZZ_p", requires="q").add("q", "# Q\n\nZZ_q", overrides="p").build()
    assert sequence(repo) == ["b", "a", "q", "p", "c"]
