"""Documents and config, as people write and miswrite them."""

import pytest

from tests.repo import Repo, document

RULE = ".instructions/rules/a.md"
CLEAN = '---\nscope: "*.py"\npriority: high\n---\n# Python\n\nUse types.\n'


def test_a_file_without_front_matter_or_config_is_a_rule_for_everyone(repo):
    repo.add("anything", "Use British spelling.").build()
    assert repo.holding("British") == ["AGENTS.md"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN + "\n\n\n",
        CLEAN.rstrip(),
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("scope", "Scope").replace("priority: high", "PRIORITY: High"),
        CLEAN.replace('"*.py"', '["*.py"]'),
        CLEAN.replace('"*.py"', '\n- "*.py"  # all of them'),
    ],
)
def test_other_ways_to_save_a_document_give_the_same_outputs(tmp_path, saved):
    clean, other = (
        Repo(tmp_path / "clean").write({RULE: CLEAN}),
        Repo(tmp_path / "other").write({RULE: saved}),
    )
    clean.build(), other.build()
    assert clean.remove(RULE).files() == other.remove(RULE).files()


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("---\nscpoe: a\n---\nx", "unknown-key", 2, "`scope`"),
        ("---\ntitle: a\nglobs: a\n---\nx", "unknown-key", 3, "`scope`"),
        ("---\nscope: a\nScope: b\n---\nx", "duplicate-key", 3, "line 2"),
        ("---\nscope: *.py\n---\nx", "invalid-yaml", 2, 'scope: "*.py"'),
        ("---\nscope: [*.py, !x]\n---\nx", "invalid-yaml", 2, '["*.py", "!x"]'),
        ("---\nsummary: Money: cents\n---\nx", "invalid-yaml", 2, '"Money: cents"'),
        ("---\nscope: a\nx", "unclosed-front-matter", 1, "---"),
        ("<!-- hi -->\n---\nscope: a\n---\nx", "misplaced-front-matter", 2, "Start the file"),
        (b"ok\ncaf\xe9", "not-utf8", 2, "UTF-8"),
        ("x".encode("utf-16"), "not-utf8", 1, "UTF-8"),
        ("---\npriority: hihg\n---\nx", "invalid-value", 2, "`high`"),
        ("---\nstatus: accepted\n---\nx", "invalid-value", 2, "active"),
        ("---\ndate: 1/2/2026\n---\nx", "invalid-value", 2, "2026-01-31"),
        ("---\nagents: cluade\n---\nx", "unknown-agent", 2, "`claude`"),
        ("---\nscope: []\n---\nx", "invalid-scope", 2, "remove"),
        ("---\nscope:\n---\nx", "invalid-scope", 2, "remove"),
        ('---\nscope: "!a"\n---\nx', "invalid-scope", 2, "Add a pattern"),
        ("---\nscope: a/**, b/**\n---\nx", "invalid-scope", 2, "list"),
        ("---\nscope: src\\api\n---\nx", "invalid-scope", 2, "`/`"),
        ("---\nscope: ../x\n---\nx", "invalid-scope", 2, "root"),
        ("---\nscope: a\nwhen: b\n---\nx", "invalid-scope", 2, "both"),
        ('---\nscope: "' + "{a,b}" * 10 + '"\n---\nx', "invalid-scope", 2, "1,000"),
        ("x" * (2 * 1024 * 1024 + 1), "file-too-large", 1, "2 MiB"),
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", "merge-conflict", 2, "Resolve"),
        ("---\ntemplate: true\n---\nok\n{{ nope }}", "template-error", 5, "vars"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_faulty_document_gets_its_place_cause_and_fix(repo, text, code, line, words):
    fault = repo.write({RULE: text}).error()
    assert (fault["code"], fault["path"], fault["line"]) == (code, RULE, line)
    assert words in fault["message"] + fault["fix"]


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("version: 3\nnew_key: 1\n", "unknown-version", 1, "Upgrade"),
        ("version: 1\nagnets: [claude]\n", "unknown-key", 2, "`agents`"),
        ("agents: [claude, cusror]\n", "unknown-agent", 1, "`cursor`"),
        ("limits:\n  claude:\n    launch_line: 3\n", "unknown-key", 3, "`launch_lines`"),
        ("limits: {codex: {chain_bytes: 0}}\n", "invalid-value", 1, "above 0"),
        ("claude:\n\tentry: inline\n", "invalid-yaml", 2, "tabs"),
        ("version:\xa01\ntitle: a\n", "invalid-yaml", 2, "no-break"),
        ("version:\xa01\nagents: [claude]\n", "invalid-yaml", 2, "no-break"),
        ("```yaml\nversion: 1\n```\n", "invalid-yaml", 1, "fence"),
        ("sources: [{path: nowhere}]\n", "invalid-source", 1, "not in the repository"),
    ],
)
def test_a_faulty_config_gets_its_place_cause_and_fix(repo, text, code, line, words):
    fault = repo.add("a").write({".instructions/config.yaml": text}).error()
    assert (fault["code"], fault["line"]) == (code, line)
    assert words in fault["message"] + fault["fix"]


def test_one_run_reports_every_fault(repo):
    repo.config(overflow="maybe").add("a", scpoe="x", priority="top").add("b", requires="nothing")
    assert sorted(repo.codes("build", status=1)) == ["invalid-value"] * 2 + ["unknown-id", "unknown-key"]


def test_a_duplicate_id_names_both_files(repo):
    fault = repo.add("a", id="same").add("b", id="same").error()
    assert fault["code"] == "duplicate-id"
    assert {fault["path"], fault["related"][0]["path"]} == {".instructions/a.md", ".instructions/b.md"}


def test_an_ambiguous_reference_lists_the_candidates(repo):
    fault = repo.add("api/errors").add("web/errors").add("a", requires="errors").error()
    assert "api/errors, web/errors" in fault["message"]


def test_too_many_documents_are_refused(repo, monkeypatch):
    monkeypatch.setattr("instructc.compiler.source.discovery.MAX_DOCUMENTS", 2)
    assert repo.add("a").add("b").add("c").error()["code"] == "too-many-documents"


def test_no_and_version_numbers_stay_text(repo):
    repo.write({".instructions/config.yaml": "title: no\nvars: {python: 3.10}\n"})
    repo.add("a", "Python {{ python }}, {{ vars.python }}.", template=True).add("b", "{{ text }}").build()
    assert "# no\n\nPython 3.10, 3.10.\n\n{{ text }}\n" in repo.read("AGENTS.md")


@pytest.mark.parametrize(
    ("id", "status"),
    [
        ("rules/a", "draft"),
        ("guides/a", "deprecated"),
        ("decisions/a", "proposed"),
        ("specs/a", "superseded"),
    ],
)
def test_a_document_that_is_not_live_is_in_no_output(repo, id, status):
    repo.add(id, "# ZZ\n\nZZ.", status=status).build()
    assert repo.holding("ZZ") == []


def test_a_decision_is_one_line(repo):
    repo.add("decisions/0007-db", "# Use Postgres\n\nIt has transactions. Long story.").build()
    assert "- [Use Postgres](.instructions/decisions/0007-db.md): It has transactions.\n" in repo.read(
        "AGENTS.md"
    )
    assert repo.holding("Long story") == []


def test_personal_and_ignored_documents_never_reach_an_output(repo):
    repo.write({".gitignore": "secret.md\n"}).add("me.local", "ZZ").add("secret", "ZZ").add("a")
    assert [d["code"] for d in repo.build()] == ["skipped-file"]
    assert repo.holding("ZZ") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Old\n\n* Status: superseded by [ADR-2](0002-new.md)\n", "# New\n\n* Status: accepted\n"),
        ("---\nstatus: superseded by [x](0002-new.md)\n---\n# Old\n", "---\nstatus: accepted\n---\n# New\n"),
        ('---\nstatus: "superseded by ADR-0002"\ndecision-makers: []\n---\n# Old\n', "# New\n"),
        (
            "# 1. Old\n\n## Status\n\nAccepted\n",
            "# 2. New\n\n## Status\n\nAccepted\n\nSupercedes [1. Old](0001-old.md)\n",
        ),
    ],
    ids=["madr2", "madr3", "madr4", "adr-tools"],
)
def test_records_are_read_in_place_with_their_successions(repo, old, new):
    records = {"adr/0001-old.md": old, "adr/0002-new.md": new, "adr/template.md": document("# Template")}
    repo.config(sources=[{"path": "adr", "type": "decision"}]).write(records).build()
    assert repo.read("AGENTS.md").endswith("## Decisions\n\n- [New](adr/0002-new.md)\n")
    assert "adr/0002-new" in repo.add("a", implements="0001-old").error()["message"]


def test_keys_below_a_doubled_opening_fence_get_a_warning(repo):
    (warning,) = repo.write({".instructions/a.md": "---\n---\nscope: src/**\n---\nText.\n"}).build()
    assert (warning["code"], warning["line"]) == ("misplaced-front-matter", 2)


def test_a_private_file_cannot_be_named_as_a_source(repo):
    repo.write({".env": "KEY=1"}).config(sources=[{"path": ".env", "type": "rule"}])
    assert repo.error()["code"] == "invalid-source"
