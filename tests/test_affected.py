"""`affected`, the edges that it follows, and coverage."""

import pytest


@pytest.fixture
def shop(repo):
    repo.config().write(
        {
            "api/pay/card.py": "def charge_card():\n    pass\n",
            "api/a.py": "",
            "web/a.ts": "",
            "db/schema.sql": "",
        }
    )
    repo.add("decisions/0001-cents", "# Cents\n\nUse cents.").add(
        "decisions/0002-queue", "# Queue\n\nQueue it."
    )
    repo.add("decisions/0003-floats", "# Floats\n\nUse floats.", status="deprecated", scope="api/**")
    repo.add("specs/pay", "# Pay\n\nPeople pay.", implements="0001")
    repo.add("rules/api", "Validate.", scope="api/**").add("rules/python", "Type it.", scope="*.py")
    repo.add("rules/pay", "Round down.", scope="api/pay/**", implements="specs/pay")
    repo.add(
        "guides/all", "# Data\n\nSee `db/schema.sql`.\n\n# Jobs\n\nRetry `charge_card()`, as ADR-2 says."
    )
    repo.build()
    return repo.commit()


def affected(repo, *arguments):
    return {each["id"]: each for each in repo.json("affected", *arguments)["documents"]}


def test_the_most_specific_come_first_and_then_what_is_behind_them(shop):
    found = affected(shop, "--path", "api/pay/new.py")
    assert list(found) == ["rules/pay", "rules/api", "rules/python", "specs/pay", "decisions/0001-cents"]
    assert found["decisions/0001-cents"] == {
        "id": "decisions/0001-cents",
        "type": "decision",
        "title": "Cents",
        "path": ".instructions/decisions/0001-cents.md",
        "because": "specs/pay implements it",
        "files": ["api/pay/new.py"],
    }


def test_text_for_everywhere_is_listed_only_for_what_it_names(shop):
    assert not affected(shop, "--path", "web/a.ts")
    assert {id: each["because"] for id, each in affected(shop, "--path", "db/schema.sql").items()} == {
        "guides/all": "names db/schema.sql"
    }
    assert "guides/all" not in affected(shop.append("api/pay/card.py", "\ndef refund():\n    pass\n"))
    shop.remove("api/pay/card.py")
    found = affected(shop)
    assert found["guides/all"]["because"] == "names charge_card"
    assert found["decisions/0002-queue"]["because"] == "guides/all cites it"


def test_a_branch_is_compared_with_where_it_left_its_base(shop):
    shop.git("checkout", "-b", "work")
    shop.write({"api/a.py": "x = 1\n"}).commit().git("checkout", "main")
    shop.write({"db/schema.sql": "-- later\n"}).commit().git("checkout", "work")
    shop.write({"untracked.py": ""})
    assert {id: each["files"] for id, each in affected(shop, "main").items()} == {
        "rules/api": ["api/a.py"],
        "rules/python": ["api/a.py", "untracked.py"],
    }
    assert list(affected(shop)) == ["rules/python"]
    assert "no commit that `nowhere` shares with HEAD. Correct" in shop.run("affected", "nowhere", status=2)


def test_with_nothing_changed_it_says_how_to_ask_about_a_branch(shop):
    assert "No file differs from HEAD" in shop.run("affected")
    assert "Nothing governs this change" in shop.write({"notes.txt": "x\n"}).run("affected")


def test_a_changed_decision_lists_what_rests_on_it_and_its_outputs_list_nothing(shop):
    shop.replace(".instructions/decisions/0001-cents.md", "Use cents", "Use mills").build()
    assert {id: each["because"] for id, each in affected(shop).items()} == {
        "specs/pay": "implements decisions/0001-cents, which changed",
        "rules/pay": "implements specs/pay",
    }


def test_markdown_is_empty_when_nothing_applies_and_keeps_a_title_as_text(shop):
    assert shop.run("affected", "--format", "markdown") == ""
    shop.add("rules/web", "Text.", scope="web/**", title="<img src=x> @team").write({"web/a.ts": "x"})
    assert "- **Rule** `` <img src=x> `@team` `` in `.instructions/rules/web.md`" in shop.run(
        "affected", "--format", "markdown"
    )


def test_it_works_before_init_and_before_the_first_commit(repo):
    files = {
        "AGENTS.md": "Be kind.\n",
        "api/AGENTS.md": "Follow [it](../doc/adr/0001-a.md).\n",
        "api/a.py": "",
    }
    repo.write(files | {"doc/adr/0001-a.md": "# A\n\nDo it.\n"}).git("init")
    assert list(affected(repo)) == ["api/AGENTS.md", "doc/adr/0001-a"]
    assert not repo.has(".instructions")


def test_the_graph_has_the_edges_that_nobody_declared(shop):
    shop.add(
        "rules/x", "See [ADR-1](https://example.com/adr/1), `a/b.py`, `GET` and ADR-9.\n\n```\nADR-1\n```"
    )
    edges = [(each["source"], each["relation"], each["target"]) for each in shop.json("graph")["edges"]]
    assert sorted(edge for edge in edges if edge[1] in ("mentions", "names")) == [
        ("guides/all", "mentions", "decisions/0002-queue"),
        ("guides/all", "names", "file:db/schema.sql"),
        ("guides/all", "names", "symbol::charge_card"),
    ]


def test_coverage_lists_what_is_tied_to_nothing(shop):
    shop.add("decisions/0004-alone").add(
        "rules/old", scope="gone/**", implements="0001", enforce={"deny_edit": "x"}
    )
    assert shop.json("list", "--coverage")["coverage"] == {
        "decisions_without_rule": ["decisions/0004-alone"],
        "rules_without_reason": ["rules/api", "rules/python"],
        "rules_without_check": ["rules/api", "rules/pay", "rules/python"],
        "scopes_without_files": ["rules/old"],
    }
    assert "Scopes that match no file (1)\n  rules/old" in shop.run("list", "--coverage")


def test_what_rests_on_a_changed_decision_is_listed_even_if_it_changed_too(shop):
    shop.replace(".instructions/decisions/0001-cents.md", "Use cents", "Use mills").run(
        "confirm", "specs/pay"
    )
    assert affected(shop)["specs/pay"]["because"] == "implements decisions/0001-cents, which changed"
