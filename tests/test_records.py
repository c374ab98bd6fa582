"""Decision records and specs in other tools' layouts, read where they stand."""

import json

import pytest

SPEC = "# Feature Specification: {}\n\n**Created**: 2026-01-05\n**Status**: {}\n\n## Overview\n\nPeople {}.\n"
ARCHGATE = '---\nid: ARCH-002\ntitle: Errors\nfiles: ["src/**/*.ts", "package.json"]\n---\nExit with 1.\n'


def records(repo, *options):
    return {
        each["id"]: each
        for each in repo.json("list", *options)["documents"]
        if each["type"] in ("spec", "decision")
    }


def feature(repo, name, tasks=None, status="Draft"):
    files = {
        "spec.md": SPEC.format(name.title(), status, name),
        "research.md": "Notes.\n",
        "checklists/a.md": "- [ ] x\n",
    }
    if tasks is not None:
        files["tasks.md"] = tasks
    return repo.write({f"specs/001-{name}/{file}": text for file, text in files.items()})


@pytest.mark.parametrize(
    ("tasks", "written", "status"),
    [
        ("- [x] T001 a\n- [X] T002 b\n", "Draft", "implemented"),
        ("- [x] T001 a\n- [ ] T002 b\n", "Draft", "approved"),
        ("- [ ] T001 a\n", "Draft", "draft"),
        ("```\n- [x] T001 a sample\n```\n- [ ] T001 a\n", "Draft", "draft"),
        (None, "Draft", "draft"),
        (None, "Approved", "approved"),
        (None, "Implemented in 2.1", "implemented"),
        ("- [x] T001 a\n", "Superseded by 002", "superseded"),
        ("- [x] T001 a\r\n- [x] T002 b\r\n", "Abandoned", "deprecated"),
    ],
)
def test_a_spec_kit_feature_is_one_document_with_the_status_of_its_tasks(repo, tasks, written, status):
    [found] = records(feature(repo, "pay", tasks, written)).values()
    assert (found["id"], found["path"], found["status"]) == ("specs/001-pay", "specs/001-pay/spec.md", status)
    assert (found["title"], found["summary"]) == ("Pay", "People pay.")


def test_a_feature_applies_to_the_code_that_it_names_and_costs_one_line_at_launch(repo):
    tasks = "- [x] T1 Edit src/pay/model.py, `pay/view.py`, src/gone.py.\n- [x] T2 Edit AGENTS.md, go.mod\n"
    files = ["src/pay/model.py", "src/pay/view.py", "src/other.py", "go.mod"]
    feature(repo, "pay", tasks).write(dict.fromkeys(files, "")).config(
        sources=[{"path": "specs", "type": "spec"}]
    )
    repo.build()
    assert records(repo)["specs/001-pay"]["scope"] == ["src/pay/model.py", "src/pay/view.py"]
    assert "People pay." not in repo.read("AGENTS.md")
    assert repo.read("AGENTS.md").count("index/specs.md") == 1
    for agent in ("claude", "cursor"):
        assert repo.run("explain", "src/pay/view.py", "--agent", agent, "--text").count("People pay.") == 1
        assert "People pay." not in repo.run("explain", "src/other.py", "--agent", agent, "--text")


def test_a_relation_to_a_file_of_a_feature_names_the_feature(repo):
    feature(repo, "pay", "- [x] T001 a\n").config(sources=[{"path": "specs", "type": "spec"}])
    repo.add("rules/a", implements=["specs/001-pay/spec", "001-pay", "001"]).build()
    assert repo.json("show", "rules/a")["document"]["relations"] == [
        {"relation": "implements", "id": "specs/001-pay"}
    ]


def test_plain_specs_beside_a_feature_are_still_read(repo):
    plain = {f"specs/{name}.md": "# A\n\nText.\n" for name in ("top", "api/a", "web/b")}
    feature(repo, "pay").write(plain).config(sources=[{"path": "specs", "type": "spec"}])
    assert sorted(records(repo)) == ["specs/001-pay", "specs/api/a", "specs/top", "specs/web/b"]


@pytest.mark.parametrize("path", ["openspec", "openspec/specs"])
def test_in_openspec_the_folder_is_the_status(repo, path):
    spec = "# x Specification\n\n## Purpose\nTBD - fill in.\n## Requirements\n### Requirement: Keys expire\n"
    changes = ["add-sso", "archive/2026-01-01-add-keys"]
    repo.write({"openspec/specs/auth/api-keys/spec.md": spec, "openspec/project.md": "# Project\n"})
    for name in changes:
        repo.write(
            {
                f"openspec/changes/{name}/{file}": "## Why\n\nAsked for.\n"
                for file in ("proposal.md", "specs/auth/spec.md")
            }
        )
    repo.config(sources=[{"path": path, "type": "spec"}]).build()
    expected = {"openspec/specs/auth/api-keys": "implemented", "openspec/changes/add-sso": "draft"}
    assert {id: each["status"] for id, each in records(repo).items()} == {
        id: s for id, s in expected.items() if id.startswith(path)
    }
    assert "[Api keys](openspec/specs/auth/api-keys/spec.md): Keys expire\n" in repo.read("AGENTS.md")


@pytest.mark.parametrize(
    ("tasks", "state", "status"),
    [
        ("- [ ] 1. Parent\n- [x] 1.1 a\n- [ ]* 1.2 optional\n- [x] 2. b\n", None, "implemented"),
        ("- [x] 1. a\n- [-] 2. b\n", None, "approved"),
        ("- [ ] 1. a\n", None, "draft"),
        ("- [ ] 1. a\n", {"phase": "design-complete"}, "draft"),
        ("- [ ] 1. a\n", {"phase": "tasks-generated", "ready_for_implementation": True}, "approved"),
        ("", {"phase": "implementation-complete"}, "implemented"),
        ("- [x] 1. a\n", ["no", "object"], "implemented"),
    ],
)
def test_a_kiro_feature_has_the_status_of_its_tasks_or_its_phase(repo, tasks, state, status):
    files = {"bugfix.md": "# Bugfix Requirements\n\nIt hangs.\n", "design.md": "Design.\n", "tasks.md": tasks}
    if state:
        files["spec.json"] = json.dumps(state)
    repo.write({f"web/.kiro/specs/slow-login/{name}": text for name, text in files.items()})
    [found] = records(repo).values()
    assert (found["title"], found["status"]) == ("Slow login", status)
    assert found["path"] == "web/.kiro/specs/slow-login/bugfix.md"


def test_archgates_files_are_a_scope_from_the_root(repo):
    repo.write({".archgate/adrs/ARCH-002-errors.md": ARCHGATE, ".archgate/adrs/ARCH-002-errors.rules.ts": ""})
    assert list(records(repo, "--path", "src/a/b.ts")) == [".archgate/adrs/ARCH-002-errors"]
    assert records(repo, "--path", "package.json")
    assert not records(repo, "--path", "web/package.json")
    assert records(repo, "--path", "web/package.json", "--path", "src/a.ts", "--path", "x")


def test_records_in_mdx_and_with_dated_names_are_read(repo):
    text = (
        "---\nstatus: accepted-provisional\n---\nimport Tabs from '@theme/Tabs';\n\n# Queue\n\nUse a queue.\n"
    )
    repo.write(
        {"site/decisions/2026-01-05-queue.mdx": text, "site/decisions/2026-02-01-cache.md": "# Cache\n"}
    )
    found = records(repo)["site/decisions/2026-01-05-queue"]
    assert (found["status"], found["summary"]) == ("accepted", "Use a queue.")
    assert "duplicate-number" not in repo.codes("lint")


def test_a_source_without_documents_is_a_warning(repo):
    repo.write({"docs/adr/0001-a.rst": "A\n"}).config(sources=[{"path": "docs/adr"}])
    assert repo.codes("build") == ["empty-source"]


@pytest.mark.parametrize(("count", "lines"), [(10, 10), (11, 0)])
def test_a_source_of_more_than_ten_is_one_line_at_launch(repo, count, lines):
    repo.write({f"adr/{n:04}-a.md": f"# Choice {n}\n\nDo it.\n" for n in range(count)})
    repo.config(sources=[{"path": "adr"}]).build()
    assert repo.read("AGENTS.md").count("Do it.") == lines
    assert ("index/decisions.md" in repo.read("AGENTS.md")) == (not lines)


@pytest.mark.parametrize("options", [(), ("--in-place",)])
def test_init_finds_records_anywhere_and_says_so(repo, options):
    feature(repo, "pay", "- [x] T001 a\n").write({"AGENTS.md": "# Shop\n\nBe kind.\n"})
    repo.write({"svc/doc/adr/0001-a.md": "# A\n\nDo it.\n", "tests/fixtures/adr/0001-a.md": "# A\n"}).commit()
    before = records(repo)
    said = [each["message"] for each in repo.diagnostics("init", *options) if each["code"] == "found-records"]
    assert said == ["specs has 1 spec, 1 of them in force", "svc/doc/adr has 1 decision, 1 of them in force"]
    assert records(repo) == before
    assert ("Do it." in repo.read("AGENTS.md")) == (not options)
    repo.run("check", "--strict")


def test_records_in_hidden_folders_are_found_but_not_among_rules(repo):
    folders = [".agents/adr", ".decisions", ".cursor/rules/adr"]
    repo.write({f"{folder}/0001-a.md": "# A\n\nDo it.\n" for folder in folders})
    assert list(records(repo)) == [".agents/adr/0001-a", ".decisions/0001-a"]
