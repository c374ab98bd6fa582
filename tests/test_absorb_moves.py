"""A section that a person moves stays the same document, and one that they delete is named."""

import random

import pytest

from tests.repo import document

KEYS = {"priority": "must", "enforce": {"deny_command": ["npm publish"]}}
BODIES = {
    "a": "# Releases\n\nNever publish a package by hand.\n\nThe pipeline signs each one.",
    "b": "# Style\n\nPrefer short functions with plain names.",
    "c": "# Tests\n\nRun the whole suite before merging.",
    "d": "# Docs\n\nDescribe every flag in the manual.",
}


@pytest.fixture
def built(repo):
    repo.config(title="Shop").write({"lib/x": "", "docs/d.md": ""})
    for id, body in BODIES.items():
        repo.add(id, body, **(KEYS if id == "a" else {}))
    repo.add("lib", "# Lib\n\nNo state.", scope="lib/**").add("py", "# Python\n\nUse types.", scope="*.py")
    repo.build()
    return repo


def section(id):
    return f"#{BODIES[id]}\n\n"


def rearrange(repo, order, changes):
    text = "".join(map(section, order))
    for old, new in changes.items():
        text = text.replace(old, new)
    return repo.replace("AGENTS.md", "".join(map(section, "abcd")), text)


def sources(repo):
    return {name: data for name, data in repo.files().items() if name.startswith(".instructions/")}


def assert_same_documents(repo, changes):
    names = sources(repo).keys()
    repo.run("absorb")
    repo.run("check")
    assert sources(repo).keys() == names
    for id, body in BODIES.items():
        for old, new in changes.items():
            body = body.replace(old, new)
        assert repo.read(f".instructions/{id}.md").endswith(f"{body}\n")
        assert "status" not in repo.read(f".instructions/{id}.md")
    assert repo.read(".instructions/a.md").startswith(document("", **KEYS).removesuffix("---\n\n"))


@pytest.mark.parametrize(
    ("order", "changes"),
    [
        ("bcda", {"by hand": "yourself"}),
        ("bcda", {"Releases": "Shipping"}),
        ("bcad", {"Releases": "Shipping", "by hand": "by yourself", "each one": "every one"}),
        ("cbad", {"by hand": "yourself", "whole": "full"}),
        ("adcb", {"Style": "Code", "short": "small", "Docs": "Manual", "every": "each"}),
        ("dcba", {"by hand": "yourself", "short": "small", "whole": "full", "every": "each"}),
        ("bacd", {"Never publish a package by hand.\n\nThe pipeline signs each one.": "Ask Kim."}),
    ],
)
def test_a_section_that_is_moved_and_edited_is_the_same_document(built, order, changes):
    edited = rearrange(built, order, changes).read("AGENTS.md")
    assert_same_documents(built, changes)
    assert built.read("AGENTS.md") == edited
    assert built.has(".claude/settings.json")


@pytest.mark.parametrize("seed", range(8))
def test_any_order_with_any_small_edits(built, seed):
    chance = random.Random(seed)
    words = ["Releases", "Style", "Tests", "Docs", "package", "pipeline", "plain", "suite", "flag"]
    changes = {word: f"Other{number}" for number, word in enumerate(chance.sample(words, 5))}
    edited = rearrange(built, chance.sample("abcd", 4), changes).read("AGENTS.md")
    assert_same_documents(built, changes)
    assert built.read("AGENTS.md") == edited


def test_a_section_moved_below_the_pointers(built):
    rearrange(built, "bcd", {}).append("AGENTS.md", "\n" + section("a").replace("signs", "stamps"))
    assert_same_documents(built, {"signs": "stamps"})


@pytest.mark.parametrize(
    ("output", "key"),
    [("lib/AGENTS.md", 'scope: ["lib/**"]'), (".claude/rules/py.md", "*.py")],
)
def test_a_section_moved_to_another_output_takes_its_reach(built, output, key):
    rearrange(built, "bcd", {}).append(output, "\n" + section("a").replace("signs", "stamps"))
    assert "a keeps its `enforce`" in built.run("absorb", "--dry-run")
    built.run("absorb")
    source = built.read(".instructions/a.md")
    assert key in source
    assert "npm publish" in source
    assert source.endswith(BODIES["a"].replace("signs", "stamps") + "\n")
    assert len(built.json("list")["documents"]) == 6


def test_a_section_moved_to_the_root_loses_its_scope_and_keeps_its_links(built):
    body = "# More\n\nRead [this](../docs/d.md) before any change.\n\n## Why\n\nIt is long."
    built.add("more", body, scope="lib/**").build()
    text = built.read("lib/AGENTS.md")
    moved = text[text.index("## More") :]
    built.replace("lib/AGENTS.md", moved, "")
    built.replace("AGENTS.md", "## Docs", moved.replace("any", "each") + "\n## Docs").run("absorb")
    assert built.read(".instructions/more.md").endswith(body.replace("any", "each") + "\n")
    assert built.holding("before each change") == ["AGENTS.md"]


def test_relations_and_a_given_heading_move_with_their_document(repo):
    repo.config(title="T").add("specs/pay").add("a", BODIES["b"]).add("z", BODIES["c"])
    repo.add("money", "Count in whole cents.", implements="pay").build()
    text = repo.read("AGENTS.md")
    moved = text[text.index("## Money") : text.index("## Tests")]
    repo.replace("AGENTS.md", moved, "").replace("AGENTS.md", "## Specs", f"{moved}## Specs")
    edited = repo.replace("AGENTS.md", "whole cents", "full cents").read("AGENTS.md")
    repo.run("absorb")
    assert repo.read("AGENTS.md") == edited
    assert repo.read(".instructions/money.md") == document("Count in full cents.", implements="pay", order=1)


def test_a_section_past_recognition_is_refused_and_the_advice_works(built):
    built.replace("AGENTS.md", section("a"), "")
    built.replace("AGENTS.md", "## Docs", "## Shipping\n\nAsk Kim first.\n\n## Docs")
    assert "cannot tell" in built.error("absorb")["message"]
    built.replace(".instructions/a.md", "priority", "status: deprecated\npriority").run("absorb")
    assert built.holding("Ask Kim") == ["AGENTS.md"]


def test_a_section_whose_source_changed_too_is_not_copied(built):
    rearrange(built, "bcda", {"signs": "stamps"}).replace(".instructions/a.md", "Never", "Do not")
    assert built.error("absorb")["code"] == "absorb-conflict"


def test_deleting_an_enforced_rule_is_a_warning(built):
    (found,) = [d for d in rearrange(built, "bcd", {}).diagnostics("absorb") if d["severity"] == "warning"]
    assert "`enforce` and `priority: must` no longer applies" in found["message"]
    assert found["path"] == ".instructions/a.md"


def test_replacing_all_text_of_an_enforced_rule_is_a_warning(built):
    built.replace("AGENTS.md", section("a"), "## Lunch\n\nAt noon.\n\n")
    assert "`enforce` and `priority: must` still applies" in built.run("absorb")


def test_one_section_deleted_and_an_unrelated_one_added(built):
    rearrange(built, "acd", {"## Docs": "## Lunch\n\nAt noon.\n\n## Docs"})
    assert "the text of b is gone" in built.run("absorb")
    assert built.read(".instructions/rules/lunch.md").endswith("At noon.\n")


def test_a_paragraph_moved_between_two_documents(built):
    line = "The pipeline signs each one.\n\n"
    built.replace("AGENTS.md", line, "").replace("AGENTS.md", "## Docs", f"{line}## Docs").run("absorb")
    assert built.read(".instructions/c.md").endswith("merging.\n\nThe pipeline signs each one.\n")
    assert built.read(".instructions/a.md").endswith("by hand.\n")


@pytest.mark.parametrize("every", [1, 7, 150])
def test_edits_among_repeated_sections_land_where_they_were_made(repo, every):
    sections = ["## Step\n\nDo it.\n\n- Check.\n"] * 300
    repo.config(title="T", agents=["codex"]).add("a", "\n".join(sections)).build()
    before = "\n".join(sections)
    sections[::every] = ["## Step\n\nDo it well.\n\n- Check.\n"] * len(sections[::every])
    del sections[200]
    repo.replace("AGENTS.md", before, "\n".join(sections)).run("absorb")
    assert repo.read(".instructions/a.md").rstrip() == "\n".join(sections).rstrip()


def test_sections_that_share_their_heading_and_most_lines_are_told_apart(repo):
    stock = "### Examples\n\n```sh\nmake build && make test\n```\n"
    first, second = (f"## Notes\n\n{line}\n\n{stock}" for line in ("Keep each log small.", "Lock the cache."))
    repo.config(title="T").add("a", first.rstrip(), **KEYS).add("b", second.rstrip()).build()
    repo.replace("AGENTS.md", f"{first}\n{second}", f"{second}\n{first.replace('small', 'short')}")
    repo.run("absorb")
    assert repo.read(".instructions/a.md") == document(
        first.replace("small", "short").rstrip(), **KEYS, order=1
    )


def test_a_section_moved_to_two_outputs_with_different_scopes_is_refused(built):
    rearrange(built, "acd", {})
    for output in ("lib/AGENTS.md", ".claude/rules/py.md"):
        built.append(output, "\n" + section("b"))
    assert "another scope" in built.error("absorb")["message"]


def test_of_equal_sections_the_one_that_was_edited_changes(repo):
    repo.config(title="T").add("a", BODIES["b"]).add("b", BODIES["b"]).add("c", BODIES["b"]).build()
    repo.replace("AGENTS.md", "short", "small").run("absorb")
    assert ["small" in repo.read(f".instructions/{id}.md") for id in "abc"] == [True, False, False]
