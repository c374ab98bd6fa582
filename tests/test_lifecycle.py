"""`new`, `supersede`, `mv`, `list`, `show` and `graph`."""

import pytest

from instructc.schemas.kinds import TYPES


@pytest.mark.parametrize("kind", TYPES)
def test_a_new_document_builds_and_reaches_no_agent_yet(repo, kind):
    (change,) = repo.config().json("new", kind, "Use: `Post/gres`")["changes"]
    assert "# Use: `Post/gres`\n" in repo.read(change["path"])
    repo.build()
    assert repo.holding("gres") == []


def test_decisions_are_numbered_and_nothing_is_overwritten(repo):
    repo.add("decisions/0007-x").add("rules/tabs", "Mine.")
    assert "decisions/0008-use-tabs.md" in repo.run("new", "decision", "Use", "tabs")
    assert "rules/tabs-2.md" in repo.run("new", "rule", "Tabs")


def test_supersede_keeps_comments_and_names_what_rested_on_the_old_one(repo):
    header = "---\n# A comment\ntags: [db]  # why\ndate: 2026-01-02\n"
    repo.write({".instructions/decisions/new.md": f"{header}---\nNew.\n"}).add("decisions/old").add(
        "r", implements="old"
    )
    assert repo.codes("supersede", "old", "new") == ["dead-relation"]
    assert repo.read(".instructions/decisions/new.md") == f"{header}supersedes: decisions/old\n---\nNew.\n"
    assert repo.read(".instructions/decisions/old.md") == "---\nstatus: superseded\n---\nText.\n"
    assert repo.json("supersede", "old", "new")["changes"] == []
    assert repo.error("supersede", "new", "old")["code"] == "cycle"


def test_mv_rewrites_relations_and_links(repo):
    repo.write(
        {
            "docs/d.md": "",
            ".instructions/rules/user.md": "---\nrequires:\n  - old  # keep\n---\n[[old|it]] [o](old.md#x)\n",
        }
    )
    repo.add("rules/old", "[d](../../docs/d.md)").add("guides/new").add("third", related="new")
    repo.run("mv", "old", "guides/api/new")
    assert repo.read(".instructions/rules/user.md") == (
        "---\nrequires:\n  - guides/api/new # keep\n---\n[[guides/api/new|it]] [o](../guides/api/new.md#x)\n"
    )
    assert repo.read(".instructions/guides/api/new.md") == "---\ntype: rule\n---\n[d](../../../docs/d.md)\n"
    assert "guides/new" in repo.read(".instructions/third.md")
    assert not repo.has(".instructions/rules/old.md")
    repo.build()


@pytest.mark.parametrize("new", ["b", "../x", "Generated/x", "a:b", "B", "skills/s"])
def test_mv_refuses_a_name_that_is_taken_or_unsafe(repo, new):
    assert repo.add("a").add("b").add("skills/s/SKILL", description="x").error("mv", "a", new)["code"] in (
        "invalid-id",
        "duplicate-id",
    )


@pytest.fixture
def record(repo):
    repo.write({"a.py": "", "b.ts": ""}).add("decisions/old").add(
        "decisions/db", '# A "q" <b>]', supersedes="old"
    )
    return (
        repo.add("py", scope="*.py", implements="db", tags="Lang")
        .add("ts", scope="*.ts")
        .add("top", related="py")
    )


@pytest.mark.parametrize(
    ("args", "ids"),
    [
        (["--type", "decision"], ["decisions/db", "decisions/old"]),
        (["--status", "superseded"], ["decisions/old"]),
        (["--tag", "lang"], ["py"]),
        (["--path", "x/new.ts", "--type", "rule"], ["top", "ts"]),
    ],
)
def test_list_filters(record, args, ids):
    assert [each["id"] for each in record.json("list", *args)["documents"]] == ids
    assert [line.split()[0] for line in record.run("list", *args).splitlines()[1:]] == ids


def test_show_gives_relations_both_ways_files_and_outputs(record):
    assert record.run("show", "py").splitlines()[-7:] == [
        "implements  decisions/db",
        "named by    top (related)",
        "governs     1 file: a.py",
        "text in     .claude/rules/py.md",
        "text in     .cursor/rules/py.mdc",
        "text in     .instructions/generated/pages/py.md",
        "pointer in  AGENTS.md",
    ]


def test_the_graph_whole_and_around_a_document(record):
    assert len(record.json("graph")["edges"]) == 3
    assert {node["id"] for node in record.json("graph", "db")["nodes"]} == {
        "decisions/db",
        "decisions/old",
        "py",
    }
    assert {"scope:*.py", "output:AGENTS.md"} < {
        node["id"] for node in record.json("graph", "--all")["nodes"]
    }
    assert '{{"A #34;q#34; #60;b#62;#93;<br>decisions/db"}}' in record.run("graph")
    assert '"py" -> "decisions/db" [label="implements"];' in record.run("graph", "--format", "dot")


def test_the_shell_completes_commands_and_ids(record):
    def complete(words):
        variables = {"_MAIN_COMPLETE": "bash_complete", "COMP_WORDS": f"main -C '{record.root}' {words}"}
        return record.run(env=variables | {"COMP_CWORD": str(len(words.split()) + 2)}).split()

    assert complete("sup") == ["plain,supersede"]
    assert complete("show ol") == ["plain,decisions/old"]
