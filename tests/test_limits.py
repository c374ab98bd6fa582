"""Limits hold on the rendered text, and what gives way says so."""

from tests.repo import bullets


def stepped_down(diagnostics):
    return [d["message"].split()[0] for d in diagnostics if d["code"] == "stepped-down"]


def test_the_lowest_priority_steps_down_first_and_no_more_than_needed(repo):
    for priority in ("high", "normal", "low"):
        repo.add(priority, bullets(priority, 80), priority=priority)
    assert stepped_down(repo.build()) == ["low"]
    assert "- Read `.instructions/low.md` before" in repo.read("AGENTS.md")


def test_a_small_document_stays_when_a_large_one_must_go_anyway(repo):
    repo.config(overflow="fit").add("large", bullets("large", 300), priority="high").add(
        "small", bullets("small", 9), priority="low"
    )
    assert stepped_down(repo.build()) == ["large"]


def test_pointers_fold_before_any_body_steps_down(repo):
    repo.add("body", bullets("body", 150))
    for number in range(60):
        repo.add(f"r{number}", scope=f"*.e{number}")
    assert [d["code"] for d in repo.build()] == ["folded-pointers"]
    assert repo.holding("`*.e59`") == [".instructions/generated/index/scoped.md"]


def test_the_limit_counts_the_entry_and_claude_only_text_exactly(repo):
    repo.add("a", bullets("a", 100)).add("b", bullets("b", 50), agents="claude")
    used = next(b["used"] for b in repo.json("build")["budgets"] if b["limit_name"] == "launch_lines")
    assert used == sum(
        repo.read(f).count("\n") for f in ("AGENTS.md", "CLAUDE.md", ".claude/rules/claude-only.md")
    )
    assert repo.config(limits={"claude": {"launch_lines": used}}).build() == []
    assert stepped_down(
        repo.config(overflow="fit", limits={"claude": {"launch_lines": used - 1}}).build()
    ) == ["a"]


def test_must_documents_that_cannot_fit_fail_and_are_listed_by_size(repo):
    repo.add("a", bullets("a", 90), priority="must").add("b", bullets("b", 130), priority="must").add("c")
    assert "By size: b (131 lines), a (91 lines)" in repo.error()["message"]


def test_codex_counts_bytes_over_the_whole_chain(repo):
    repo.write({"pkg/x": ""}).add("root", "x" * 30_000).add("pkg", "\u20ac" * 1000, scope="pkg/**")
    fault = repo.config(overflow="error").error()
    assert "chain to pkg/: 33," in fault["message"]
    assert "32,768" in fault["message"]
    assert len(stepped_down(repo.config(overflow="fit").build())) == 1


def test_a_long_rule_is_split_between_blocks(repo):
    blocks = [f"```\nZZ_{n}\n\n{bullets('x', 40)}\n```" for n in range(10)]
    repo.add("a", "\n\n".join(blocks), scope="*.py").build()
    parts = [repo.read(name) for name in repo.files() if name.startswith(".claude/rules/")]
    assert len(parts) == 3
    assert all(part.count("\n") <= 200 and part.startswith("---\npaths:") for part in parts)
    assert all(sum(block in part for part in parts) == 1 for block in blocks)


def test_a_block_that_no_rule_file_can_hold_becomes_a_pointer_unless_it_is_must(repo):
    body = f"```\n{bullets('x', 250)}\n```"
    assert stepped_down(repo.config(overflow="fit").add("a", body, scope="*.py").build()) == ["a"]
    assert "Read `.instructions/a.md`" in repo.read(".claude/rules/a.md")
    assert repo.add("a", body, scope="*.py", priority="must").error()["code"] == "over-limit"


def test_hand_written_files_warn_but_never_change_the_output(repo):
    repo.add("a", bullets("a", 150)).build()
    before = repo.read("AGENTS.md")
    (warning,) = repo.write({".claude/rules/mine.md": bullets("mine", 100)}).build()
    assert (warning["code"], warning["path"]) == ("over-limit", ".claude/rules/mine.md")
    assert repo.read("AGENTS.md") == before
    repo.run("check", "--strict", status=1)
