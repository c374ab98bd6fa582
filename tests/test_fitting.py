"""What gives way first when a limit is passed, and what comes back."""

import pytest

from tests.repo import bullets


@pytest.fixture
def repo(repo):
    return repo.config(overflow="fit")


def stepped_down(repo):
    return sorted(d["message"].split()[0] for d in repo.build() if d["code"] == "stepped-down")


def folded(repo):
    """The group and the file of each fold."""
    messages = [d["message"].split() for d in repo.build() if d["code"] == "folded-pointers"]
    return [(words[1].strip("`"), words[4]) for words in messages]


def with_room(repo, key, spare):
    """Sets a limit to what the largest reader uses now, plus `spare`."""
    used = max(budget["used"] for budget in repo.json("build")["budgets"] if budget["limit_name"] == key)
    agent = {"launch_lines": "claude", "chain_bytes": "codex"}[key]
    return repo.config(overflow="fit", limits={agent: {key: used + spare}})


def test_a_document_steps_down_before_the_larger_one_that_it_requires(repo):
    repo.add("needs", bullets("needs", 90), requires="base").add("base", bullets("base", 130))
    assert stepped_down(repo) == ["needs"]


def test_a_document_does_not_come_back_without_what_it_requires(repo):
    repo.add("needs", bullets("needs", 20), requires="base").add("base", bullets("base", 250))
    assert stepped_down(repo) == ["base", "needs"]


def test_of_two_that_could_come_back_the_higher_priority_does(repo):
    repo.add("huge", bullets("huge", 300), priority="high")
    repo.add("low", bullets("low", 120), priority="low").add("normal", bullets("normal", 120))
    assert stepped_down(repo) == ["huge", "low"]


def test_a_smaller_document_comes_back_after_one_that_did_not(repo):
    repo.add("huge", bullets("huge", 300), priority="high").add("pinned", bullets("p", 150), priority="must")
    repo.add("a", bullets("a", 60)).add("b", bullets("b", 20), priority="low")
    assert stepped_down(repo) == ["a", "huge"]


def test_a_folders_text_steps_down_before_the_roots(repo):
    repo.write({"pkg/x": ""}).add("root", "x" * 20_000).add("pkg", "y" * 15_000, scope="pkg/**")
    assert stepped_down(repo) == ["pkg"]


def test_the_largest_in_bytes_steps_down(repo):
    repo.add("ascii", "x" * 15_000).add("euros", "\u20ac" * 7000)
    assert stepped_down(repo) == ["euros"]


def test_records_fold_before_pointers_to_rules(repo):
    for number in range(10):
        repo.add(f"specs/s{number}").add(f"r{number}", scope=f"*.e{number}")
    assert folded(with_room(repo, "launch_lines", -1)) == [("specs", "AGENTS.md")]


def test_a_folders_lines_fold_before_the_roots(repo):
    repo.write({"pkg/x": ""}).add("pkg", scope="pkg/**")
    for number in range(10):
        repo.add(f"r{number}", scope=f"*.e{number}").add(f"p{number}", scope=f"pkg/**/*.e{number}")
    assert folded(with_room(repo, "chain_bytes", -1)) == [("scoped", "pkg/AGENTS.md")]


def test_must_pointers_fold_last_and_let_a_body_come_back(repo):
    repo.config(overflow="fit", limits={"claude": {"launch_lines": 30}}).add("body", bullets("body", 10))
    for number in range(40):
        repo.add(f"r{number}", scope=f"*.e{number}", priority="must")
    assert [d["code"] for d in repo.build()] == ["folded-pointers"]


def test_must_pointers_that_need_not_fold_stay(repo):
    repo.config(overflow="fit", limits={"claude": {"launch_lines": 30}})
    for number in range(40):
        repo.add(f"r{number}", scope=f"*.e{number}", priority="must")
    repo.add("specs/a", priority="must").add("specs/b", priority="must")
    assert folded(repo) == [("scoped", "AGENTS.md")]


def test_reserved_lines_count_against_the_limit(repo):
    repo.config(overflow="fit", limits={"claude": {"reserved_lines": 100}}).add("a", bullets("a", 150))
    assert stepped_down(repo) == ["a"]


def test_a_copy_of_the_root_is_held_to_its_readers_limit(repo):
    repo.config(overflow="fit", agents=["claude", "codex"], claude={"entry": "inline"}).add(
        "a", bullets("a", 120)
    ).add("b", bullets("b", 99))
    assert stepped_down(repo) == ["a"]


def test_deep_folders_are_listed_at_the_root(repo):
    folder = ""
    for name in "abcdef":
        folder += f"{name}/"
        repo.write({f"{folder}x": ""}).add(name, scope=f"{folder}**")
    repo.build()
    assert "`a/b/c/d/e/f/AGENTS.md`" in repo.read(".instructions/generated/index/all-folders.md")


def test_a_root_over_its_limit_is_one_error_that_names_the_setting(repo):
    repo.config(overflow="fit", agents=["codex"]).write({"pkg/x": ""}).add("pkg", "y" * 500, scope="pkg/**")
    repo.add("root", "x" * 40_000, priority="must").add("other", "z" * 500)
    assert "raise `limits.codex.chain_bytes`" in repo.error()["fix"]
    assert "stepped-down" not in repo.codes("build", status=1)


@pytest.mark.parametrize(
    ("body", "key"),
    [(bullets("a", 250), "claude.launch_lines"), ("x" * 40_000, "codex.chain_bytes")],
    ids=["lines", "bytes"],
)
def test_a_step_down_names_the_setting_that_would_undo_it(repo, body, key):
    (remark,) = repo.add("a", body).build()
    assert f"raise `limits.{key}`" in remark["fix"]


def test_documents_come_back_up_to_the_last_line(repo):
    repo.add("huge", bullets("huge", 300), priority="high").add("a", bullets("a", 60)).add(
        "b", bullets("b", 60)
    )
    assert stepped_down(with_room(repo, "launch_lines", 0)) == ["huge"]


def test_a_document_with_a_long_pointer_comes_back_where_one_of_its_size_did_not(repo):
    repo.add("huge", "h" * 40_000, priority="high", summary="Huge.").add("a", "a" * 1000, summary="A.")
    repo.add("b" * 150, "b" * 1000, priority="low", summary="B.")
    assert stepped_down(with_room(repo, "chain_bytes", -850)) == ["a", "huge"]
