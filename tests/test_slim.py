"""`slim`: what moves, in which order, and what never does."""

import pytest

from instructc.compiler import pipeline
from instructc.compiler.slim.planning import plan_slim
from instructc.compiler.workspace import survey
from instructc.schemas.repo.tree import Overlay
from tests.repo import bullets

CONFIG = ".instructions/config.yaml"
STEPS = "\n".join(f"{number}. Run `tools/step{number}` and wait for it." for number in range(1, 21))
SENTENCE = "Money is kept as whole cents in an integer of sixty-four bits."


def section(title, count=20, level=2):
    return f"{'#' * level} {title}\n\n{bullets(f'{title} point', count)}"


@pytest.fixture
def repo(repo):
    repo.config(version=2, limits={"claude": {"launch_lines": 5000}})
    return repo.add("guides/overview", "# Shop\n\nA shop.", order=-1)


def moves(repo, to):
    return [(move["kind"], move["title"]) for move in repo.json("slim", "--to", str(to))["moves"]]


def launch(repo):
    budgets = repo.json("check")["budgets"]
    return next(each["used"] for each in budgets if each["limit_name"] == "launch_lines")


def source_lines(repo):
    documents = (
        data.decode()
        for name, data in repo.files().items()
        if name.startswith(".instructions/") and name.endswith(".md") and "/generated/" not in name
    )
    return {line for text in documents for line in text.splitlines()}


def with_one_of_each(repo):
    repo.write({"frontend/app.ts": ""})
    repo.add("a", section("Commands") + "\n- `make test`").add("b", section("Glossary"))
    repo.add("c", f"## Releasing\n\n{STEPS}").add("d", section("Frontend conventions"))
    repo.add("e", section("Logging")).add("f", section("Logging")).add("g", section("Security"))
    repo.build()
    return repo


@pytest.mark.parametrize("title", ["Short answers (always on)", "Read first"])
def test_what_calls_itself_always_needed_goes_after_other_guidance(repo, title):
    repo.add("a", section(title, 40)).add("b", section("Logging")).build()
    assert moves(repo, launch(repo) - 5) == [("when", "Logging")]


ORDER = [
    ("repeat", "Logging"),
    ("scope", "Frontend conventions"),
    ("skill", "Releasing"),
    ("when", "Glossary"),
    ("when", "Logging"),
    ("when", "Commands"),
    ("when", "Security"),
]


@pytest.mark.parametrize("count", range(1, 8))
def test_it_makes_the_least_harmful_moves_and_no_more(repo, count):
    before, lines = launch(with_one_of_each(repo)), source_lines(repo)
    to = before - 22 * count + 8
    assert moves(repo, to) == ORDER[:count]
    assert launch(repo) <= to
    assert source_lines(repo) >= lines
    files = repo.files()
    assert moves(repo, to) == []
    assert repo.files() == files
    repo.run("check", "--strict")


def test_the_savings_add_up_to_what_the_reader_measures(repo):
    before = launch(with_one_of_each(repo))
    result = repo.json("slim", "--to", "60")
    assert result["launch"][0] == {"agent": "claude", "before": before, "after": launch(repo)}
    heading_of_pointers = 3
    assert sum(move["lines"] for move in result["moves"]) == before - launch(repo) + heading_of_pointers


def test_a_dry_run_shows_the_moves_and_writes_nothing(repo):
    files = with_one_of_each(repo).files()
    output = repo.run("slim", "--to", "60", "--dry-run")
    assert "scope: frontend/**" in output
    assert "Lines at launch" in output
    assert repo.files() == files


def test_a_section_leaves_one_big_document_and_the_rest_keeps_its_bytes(repo):
    start, end = "---\n# Ours.\norder:   5\n---\n# Guide\n\nIntro.\n\n", section("Security") + "\n"
    glossary = f"## Glossary\n\n{section('Orders', 150, 3)}\n\n{section('Stock', 50, 3)}\n\n"
    repo.write({".instructions/big.md": "\ufeff" + (start + glossary + end).replace("\n", "\r\n")})
    assert moves(repo, 50) == [("when", "Glossary")]
    assert repo.read(".instructions/big.md") == "\ufeff" + (start + end).replace("\n", "\r\n")
    assert "part_of: big\r\n" in repo.read(".instructions/glossary.md")
    assert "glossary.md`: Glossary: Orders, Stock\n" in repo.read("AGENTS.md")


def test_the_smallest_section_that_is_enough_goes(repo):
    repo.add("a", section("Caching", 160)).add("b", section("Queues", 30)).add("c", section("Mail", 8))
    assert moves(repo, 200) == [("when", "Queues")]


@pytest.mark.parametrize(
    "text",
    [
        section("Caching (MANDATORY)", 150),
        section("Caching", 150) + "\n- CRITICAL: clear it first.",
        section("Caching", 150) + "\n- Never put a password in a key.",
        section("Testing", 150) + "\n- Run `pytest -q`.",
    ],
)
def test_grave_text_and_commands_stay_while_other_text_can_go(repo, text):
    repo.add("a", text).add("b", section("Queues", 40)).add("c", section("Mail", 40))
    assert sorted(moves(repo, 180)) == [("when", "Mail"), ("when", "Queues")]


def test_must_never_moves_not_even_with_its_section(repo):
    repo.add("a", section("Glossary", 100)).add("c", section("Mail", 120))
    repo.add("b", section("Money", 10, 3), part_of="a", priority="must")
    assert moves(repo, 200) == [("when", "Mail")]


def test_out_of_reach_it_does_what_is_harmless_and_names_a_target_that_works(repo):
    with_one_of_each(repo).add("law", section("Law", 250), priority="must")
    result = repo.json("slim")
    assert [(move["kind"], move["title"]) for move in result["moves"]] == ORDER[:2]
    (warning,) = result["diagnostics"]
    assert "`priority: must` (law)" in warning["message"]
    assert repo.json("slim")["changes"] == []
    to = int(warning["fix"].rstrip("`.").split()[-1])
    assert moves(repo, to) == ORDER[2:]
    assert launch(repo) == to


@pytest.mark.parametrize(
    ("title", "text", "scope"),
    [
        ("Python style", "Prefer dataclasses.", "*.py"),
        ("Rules for `*.py`", "Prefer dataclasses.", "*.py"),
        ("Frontend", "Keep components small.", "frontend/**"),
        ("The billing service", "Its entry is `services/billing/main.py`.", "services/billing/**"),
        ("Invoices", "When working in `services/billing/`, round down.", "services/billing/**"),
        ("Rust style", "There is no such file.", None),
        ("Logging", "Use the logger in `services/logging/log.py`.", None),
        ("Invoices", "For an example, see `services/billing/main.py`.", None),
        ("Frontend", "Its types come from `services/billing/main.py`.", None),
        ("Frontend", "The backend sends it dates as text.", None),
        ("Tests", "Each fix comes with one in `tests/`.", None),
    ],
)
def test_only_text_about_one_place_gets_a_scope(repo, title, text, scope):
    files = ["frontend/a.ts", "services/billing/main.py", "services/logging/log.py", "tests/a.py"]
    repo.write(dict.fromkeys(files, "")).add("a", f"## {title}\n\n{text}\n\n{bullets('point', 220)}")
    (move,) = repo.json("slim")["moves"]
    assert move["kind"] == ("scope" if scope else "when")
    assert scope in (None, move["detail"])


def test_a_skill_takes_its_parts_along_and_its_links_still_lead_there(repo):
    repo.write({"docs/tags.md": "", ".claude/skills/releasing/SKILL.md": "Someone else's.\n"})
    repo.add("rules/release", f"## Releasing\n\n{STEPS}\n\nSee [tags](../../docs/tags.md).")
    repo.add("rules/notes", section("Notes", 200, 3), part_of="release")
    assert moves(repo, 200) == [("skill", "Releasing")]
    skill = repo.read(".claude/skills/releasing-2/SKILL.md")
    assert "description: 'Releasing: Notes'" in skill
    assert "Notes point 199" in skill
    assert "(../../../docs/tags.md)" in skill
    assert not repo.has(".instructions/rules/notes.md")
    assert repo.read(".claude/skills/releasing/SKILL.md") == "Someone else's.\n"


def test_a_procedure_that_others_refer_to_keeps_its_file(repo):
    repo.add("release", f"## Releasing\n\n{STEPS}\n\n{bullets('note', 200)}").add("b", "See [[release]].")
    assert moves(repo, 200) == [("when", "Releasing")]


def test_a_procedure_for_one_agent_is_not_shared_as_a_skill(repo):
    repo.add("release", f"## Releasing\n\n{STEPS}\n\n{bullets('note', 200)}", agents=["cursor"])
    assert moves(repo, 200) == [("when", "Releasing")]
    repo.run("check", "--strict")


def test_a_repeated_sentence_goes_and_the_copy_that_stays_is_the_pinned_one(repo):
    repo.add("a", f"## A\n\n{SENTENCE}\n\nMore.").add("b", f"## B\n\n{SENTENCE}", priority="must").build()
    assert moves(repo, launch(repo) - 1) == [("repeat", "A")]
    assert repo.read(".instructions/a.md") == "## A\n\nMore.\n"


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [
        (f"## Do\n\n- {SENTENCE}", f"## Avoid\n\n- {SENTENCE}\n- More.", {}),
        (f"## A\n\n- {SENTENCE}", f"## B\n\nIn old code:\n\n- {SENTENCE}", {}),
        (f"## A\n\n1. {SENTENCE}", f"## B\n\n1. {SENTENCE}\n2. More.", {}),
        (f"## A\n\n{SENTENCE}", f"## B\n\n{SENTENCE}\n\nMore.", {"scope": "*.py"}),
    ],
)
def test_the_same_words_with_another_meaning_or_reach_are_no_repeat(repo, first, second, keys):
    repo.add("a", first, **keys).add("b", second)
    assert moves(repo, 1) == []


def test_text_for_one_agent_stays_for_that_one(repo):
    repo.add("a", f"{section('Mail')}\n\n{section('Glossary', 200)}", agents=["claude"])
    result = repo.json("slim")
    assert [each["after"] < each["before"] for each in result["launch"]] == [True, False, False]
    assert "lossary" not in repo.read("AGENTS.md")


def test_an_agents_own_text_goes_before_that_of_agents_within_the_target(repo):
    repo.add("a", section("Glossary", 120)).add("b", section("Mail", 120), agents=["claude"])
    assert moves(repo, 200) == [("when", "Mail")]


def test_one_agent_out_of_reach_does_not_hold_the_others_back(repo):
    repo.add("a", section("Glossary", 250)).add("b", section("Law", 250), agents=["claude"], priority="must")
    result = repo.json("slim")
    assert [each["after"] <= 200 for each in result["launch"]] == [False, True, True]
    assert "out of reach for claude," in result["diagnostics"][0]["message"]
    assert repo.json("slim")["changes"] == []


def test_an_index_that_unfolds_in_the_room_that_is_made_is_allowed_for(repo):
    repo.config(version=2, limits={"claude": {"launch_lines": 210}})
    for number in range(9):
        repo.add(f"a{number}", section(f"Subject {number}", 19))
        repo.add(f"decisions/d{number}", f"# Choice {number}\n\nWe chose.")
    assert "folded-pointers" in [each["code"] for each in repo.build()]
    assert max(each["after"] for each in repo.json("slim", "--to", "100")["launch"]) <= 100
    assert moves(repo, 100) == []


def test_imported_text_counts_and_leaves_with_its_section(repo):
    repo.write({"docs/terms.md": bullets("term", 300) + "\n"}).add("a", "## Glossary\n\n@docs/terms.md")
    assert moves(repo, 200) == [("when", "Glossary")]
    assert launch(repo) < 20


@pytest.mark.parametrize(
    ("to", "limits"),
    [(200, ""), (300, "limits:\n  claude:\n    launch_lines: 280  # Raised.\n")],
)
def test_a_raised_limit_comes_down_and_comments_stay(repo, to, limits):
    repo.write({CONFIG: "version: 2  # Ours.\nlimits:\n  claude:\n    launch_lines: 600  # Raised.\n"})
    repo.add("a", section("Glossary", 300)).add("b", section("Mail", 260))
    repo.run("slim", "--to", str(to))
    assert repo.read(CONFIG).startswith(f"version: 2  # Ours.\n{limits}")
    assert ("launch_lines" in repo.read(CONFIG)) == bool(limits)
    repo.run("check", "--strict")


@pytest.mark.parametrize("text", [section("Glossary", 300), "## Glossary\n\n" + bullets("term", 40, 1000)])
def test_it_mends_a_build_that_is_over_a_limit(repo, text):
    repo.config(version=2).add("a", text).run("build", status=1)
    assert moves(repo, 200) == [("when", "Glossary")]
    repo.run("check", "--strict")


def test_the_note_of_init_goes_with_its_limit(repo):
    repo.write({CONFIG: "version: 2\nlimits:\n  claude:\n    launch_lines: 600  # the size at `init`\n"})
    repo.run("slim")
    assert repo.read(CONFIG) == "version: 2\n"


def test_a_section_stays_with_a_subsection_that_does_not_name_it(repo):
    repo.add("a", section("Glossary", 100)).add("b", section("Money", 5, 3)).add("c", section("Mail", 120))
    assert moves(repo, 200) == [("when", "Mail")]


def test_a_faulty_source_or_an_edited_output_stops_it(repo):
    repo.add("a", section("Glossary", 300)).build()
    assert repo.append("AGENTS.md", "By hand.\n").error("slim")["code"] == "edited-output"
    assert repo.add("b", priority="most").error("slim")["path"] == ".instructions/b.md"


def test_a_thousand_rules_take_at_most_three_builds(repo, monkeypatch):
    for number in range(1000):
        repo.add(f"rules/r{number}", section(f"Subject {number}", 8))
    repo.config(version=2, agents=["claude"], limits={"claude": {"launch_lines": 12000}})
    builds = []
    monkeypatch.setattr(
        survey, "compile_source", lambda tree: builds.append(1) or pipeline.compile_source(tree)
    )
    assert len(moves(repo, 2000)) > 800
    assert 0 < len(builds) <= 3


def test_the_plan_needs_no_disk():
    files = {CONFIG: "version: 2\n", ".instructions/a.md": section("Glossary", 300) + "\n"}
    assert list(plan_slim(Overlay(None, files), 200).edits) == [".instructions/a.md"]


def test_lint_advises_it_under_a_raised_limit_and_fails_nothing(repo):
    repo.add("a", section("Glossary", 300)).build()
    assert repo.codes("lint", "--strict") == ["could-be-slimmer"]
    assert repo.codes("check", "--strict") == []
    repo.run("slim")
    assert repo.codes("lint") == []


def test_a_moved_section_keeps_the_capitals_of_its_heading(repo):
    repo.add("guides/oauth2-flows", section("OAuth2 flows"))
    repo.add("guides/big", f"# Repository guide\n\nRead it.\n\n{section('AWS setup', 300)}")
    repo.config(version=2, limits={"claude": {"launch_lines": 5000}, "cursor": {"rule_lines": 200}}).build()
    repo.run("slim", "--to", "30")
    assert 'title: "OAuth2 flows"' in repo.read(".instructions/guides/oauth2-flows.md")
    assert "AWS setup" in repo.read(".cursor/rules/guides/aws-setup.part2.mdc")
    assert repo.holding("Aws setup") == []


def test_sections_of_one_title_are_told_apart_by_the_heading_above(repo):
    for id, title in (("a", "Testing"), ("b", "CI/CD")):
        repo.add(id, f"## {title}\n\nKeep {id} green.\n\n### Examples\n\n{bullets(id, 40)}")
    repo.build()
    moved = repo.json("slim", "--to", "30")["moves"]
    assert {(move["path"].removeprefix(".instructions/"), move["detail"]) for move in moved} == {
        ("examples.md", "Testing > Examples"),
        ("ci-cd-examples.md", "CI/CD > Examples"),
    }
