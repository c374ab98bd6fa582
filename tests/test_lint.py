"""`lint`, and the catalogue whose examples are its fixtures."""

import re

import pytest

from instructc.compiler.lint.checks import OPT_IN
from instructc.schemas.catalogue import codes as catalogue
from instructc.schemas.catalogue.codes import of_file
from tests.repo import PROJECT, bullets, document

NEED_HISTORY = {"suspect-link", "dead-symbol"}
"""Files alone cannot show these; see test_stale.py."""
LINT_CODES = {name: code for name, code in of_file("lint.txt").items() if name not in NEED_HISTORY}


def write_example(repo, files):
    repo.write({path: text.replace("{U+200B}", "\u200b") for path, text in files.items()})


def codes(repo, *args):
    return repo.codes("lint", *args)


@pytest.mark.parametrize("code", LINT_CODES)
def test_the_bad_example_gives_its_snapshot_and_the_good_one_nothing(repo, code):
    """`make generated` rewrites the snapshots."""
    write_example(repo, LINT_CODES[code].bad)
    flags = ["--all"] * (code in OPT_IN)
    output = repo.run("lint", *flags, status=int(code == "over-limit"))
    assert set(re.findall(r"(?m)^\w+\[([\w-]+)\]", output)) == {code}
    assert output == (PROJECT / f"tests/snapshots/{code}.txt").read_text("utf-8")
    write_example(repo, LINT_CODES[code].good)
    assert codes(repo, *flags) == []
    assert re.search(r"(?s)Bad:.*Good:", repo.run("help", code))


def test_every_code_in_the_source_is_in_the_catalogue():
    source = "".join(
        p.read_text("utf-8")
        for top in ("compiler", "schemas", "targets")
        for p in (PROJECT / top).rglob("*.py")
    )
    assert set(re.findall(r'\b(?:error|warning|info|_fault)\(\s*"([a-z0-9-]+)"', source)) <= set(
        catalogue.codes()
    )
    assert [code for code in catalogue.codes() if f'"{code}"' not in source] == []


def test_help_suggests_a_code_and_explains_a_command(repo):
    assert "`dead-link`" in repo.run("help", "dead-lnk", status=2)
    assert "--dry-run" in repo.run("help", "build")


@pytest.mark.parametrize("keys", [{"scope": "web/**"}, {"scope": "api/v1/**"}, {"when": "releasing"}])
def test_an_import_on_scopes_that_are_apart_or_nested_arrives_once(repo, keys):
    repo.write({"s.md": "Text.\n", "api/v1/a.py": "", "web/a.py": ""}).add("a", "@s.md", scope="api/**")
    assert codes(repo.add("b", "@s.md", **keys)) == []


def test_the_advice_for_a_double_import_sends_it_once_and_no_wider(repo):
    repo.write({"s.md": "Text.\n", "api/a.py": "", "b.py": ""}).add("new", "@s.md", scope="api/**")
    repo.add("a", "A.", scope="api/**", requires="new").add("b", "B.", scope="*.py", requires="new").build()
    for path, times in {"api/a.py": 1, "b.py": 1, "s.md": 0}.items():
        rows = repo.json("explain", path)["agents"]["claude"]["documents"]
        assert [row["times"] for row in rows if row["id"] == "new"] == [times]
    assert codes(repo) == []


def test_warnings_fail_only_under_strict_and_can_be_silenced(repo):
    repo.add("a", "[x](gone.md)").add("b", "[x](gone.md)").run("lint", "--strict", status=1)
    assert codes(repo.add("a", "[x](gone.md)", lint={"ignore": "dead-link"})) == ["dead-link"]
    repo.config(lint={"ignore": ["dead-link"]}).run("lint", "--strict")


def test_git_tells_which_paths_are_gone_and_where_they_went(repo):
    files = {
        "src/old.py": bullets("a", 9),
        "src/dropped.py": "b",
        "lib/a/x.py": bullets("c", 9),
        "src/keep.py": "",
    }
    repo.write(files).commit().git("mv", "src/old.py", "src/middle.py")
    repo.commit().git("mv", "src/middle.py", "src/new.py")
    repo.git("mv", "lib/a", "lib/b")
    repo.remove("src/dropped.py").commit()
    repo.add("a", "See `src/old.py`, [it](../src/old.py), `lib/a/`,\n`src/dropped.py` and `src/unborn.py`.")
    assert sorted(codes(repo)) == ["dead-link", "dead-path", "dead-path", "dead-path"]
    assert [d["message"] for d in repo.diagnostics("lint", "--fix")] == ["`src/dropped.py` was deleted"]
    assert repo.read(".instructions/a.md").startswith("See `src/new.py`, [it](../src/new.py), `lib/b/`,")


def test_fix_escapes_brackets_and_removes_hidden_text_but_keeps_line_ends(repo):
    text = document("Run\u202e it. \U0001f468\u200d\U0001f4bb\nB\u200b.", scope="app/[id]/**").replace(
        "\n", "\r\n"
    )
    repo.write({"app/[id]/a.ts": "", ".instructions/a.md": text}).run("lint", "--fix")
    expected = text.replace('"app/[id]/**"', r"'app/\[id\]/**'").replace("\u200b", "").replace("\u202e", "")
    assert repo.read(".instructions/a.md") == expected
    assert codes(repo) == []


def test_a_credential_is_never_printed(repo):
    token = "ghp_" + "a1B2c3D4e5" * 4
    repo.add("a", f"Use {token} and [x](gone.md).")
    assert "possible-secret" in codes(repo)
    assert token[8:] not in repo.run("lint") + repo.run("lint", "--format", "json")


@pytest.mark.parametrize(
    ("one", "other", "keys", "found"),
    [
        ("Always use tabs.", "Do not use tabs.", {}, ["likely-conflict"]),
        ("Always use tabs.", "Do not use tabs.", {"scope": "*.ts"}, []),
        ("Return typed errors from handlers.", "Return typed errors from handlers.", {"scope": "*.ts"}, []),
        (
            "Mail. This is a small private Python package.",
            "Jobs. This is a small private Python package.",
            {},
            [],
        ),
        ("Wait 30 seconds before each retry call.", "Wait 60 seconds before each retry call.", {}, []),
        (
            "Check user input at service boundaries with shared schema helpers.",
            "Check all user input carefully at the service boundaries with shared schema helpers.",
            {},
            ["duplicate-text"],
        ),
    ],
)
def test_repetition_counts_only_on_common_files(repo, one, other, keys, found):
    assert (
        codes(repo.write({"a.py": "", "a.ts": ""}).add("a", one, scope="*.py").add("b", other, **keys))
        == found
    )


def test_what_may_exist_elsewhere_is_not_dead(repo):
    text = "[a](https://example.com/x) [b](#top) [c](dist/x.js) `dist/y.js` [d](sub/x.md)\n\n"
    text += "```\n[e](gone.md)\n```\n"
    assert codes(repo.write({"AGENTS.md": text, ".gitignore": "dist/\n", "sub/.git": ""})) == []


def test_imported_files_and_installed_skills_cannot_hide_text(repo):
    repo.add("a", "@x.md").write(dict.fromkeys(["x.md", ".agents/skills/s/ref.md"], "A\u200bb.\n"))
    assert [d["path"] for d in repo.diagnostics("lint")] == [".agents/skills/s/ref.md", "x.md"]


def test_fix_follows_a_renamed_folder_in_scopes(repo):
    repo.write({"svc/a.py": "a", "svc/gen/b.py": "b"}).commit().git("mv", "svc", "api")
    repo.commit().add("a", "One.", scope=["svc/*.py", "!/svc/gen/"]).add("b", "Two.", scope="./svc/a.py")
    assert repo.diagnostics("lint", "--fix") == []
    assert repo.read(".instructions/a.md") == document("One.", scope=["api/*.py", "!/api/gen/"])
    assert repo.read(".instructions/b.md") == document("Two.", scope="./api/a.py")


def test_fix_follows_it_in_enforce_too(repo):
    repo.write({"svc/gen/b.py": "b"}).commit().git("mv", "svc", "api")
    repo.add("a", scope="svc/**", enforce={"deny_edit": "svc/gen/**"}).run("lint", "--fix")
    assert "api/gen/**" in repo.read(".instructions/a.md")


@pytest.mark.parametrize(
    "text",
    [
        "sk-ant-api03-abcdefghij1234567890",
        "sk-ant-api03-k3Jx9Qm2Vb7Lp4Zr8Tn5...",
        "API_KEY=sk_live_abc123def456",
        "ghp_" + "0" * 36,
        "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        "Look for `-----BEGIN PRIVATE KEY-----`.",
        "postgres://app:k3Jx9Qm2Vb7L@localhost:5432/app",
        "token = base64EncodedValue",
        "api_key: test-k3Jx9Qm2Vb7L",
        '"nextPageToken": "k3Jx9Qm2Vb7Lp4Zr"',
        "idempotency_token=k3Jx9Qm2Vb7Lp4Zr",
    ],
)
def test_a_made_up_credential(repo, text):
    assert codes(repo.write({"AGENTS.md": text})) == []


@pytest.mark.parametrize(
    "form",
    [
        "sk-ant-api03-{}",
        "sk_live_{}.",
        '"accessToken": "{}"',
        "postgres://app:{}@db.acme.io/app",
        "-----BEGIN PRIVATE KEY-----\n{0}{0}\n-----END PRIVATE KEY-----",
    ],
)
def test_a_credential_that_looks_real(repo, form):
    assert codes(repo.write({"AGENTS.md": form.format("k3Jx9Qm2Vb7Lp4Zr8Tn5Wd1Y")})) == ["possible-secret"]


@pytest.mark.parametrize(
    ("text", "is_dead"),
    [
        ("Write links like [the guide](guide.md).", False),
        ("Use relative links: [Setup](../setup.md), [Setup](setup.md)", False),
        ("Cite with [text](page.md).", False),
        ("See [the record](adr/NNNN-title.md) and [it](path/to/a.md).", False),
        ("For an example, see [the handler](src/handler.ts).", True),
        ("See [Markdown syntax](docs/syntax.md).", True),
    ],
)
def test_a_link_that_only_shows_the_syntax(repo, text, is_dead):
    assert codes(repo.write({"AGENTS.md": text})) == ["dead-link"] * is_dead


@pytest.mark.parametrize("code", sorted(set(OPT_IN) - NEED_HISTORY))
def test_an_opt_in_check(repo, code):
    assert codes(repo.write(LINT_CODES[code].bad)) == []
    assert codes(repo.config(lint={"enable": [code]})) == [code]
    assert codes(repo.config(lint={"enable": ["could-be"]})) == ["unknown-code"]


@pytest.mark.parametrize(
    "text",
    [
        "## Web\n\nThe site is in `web/a/`.",
        "## Web commands\n\nRun `web/a/x` and `web/b/x`.",
        "## Before you commit\n\n" + "1. Run `x`.\n" * 5,
    ],
)
def test_everyday_text_is_not_misplaced(repo, text):
    assert codes(repo.write({"AGENTS.md": text, "web/a/x": "", "web/b/x": ""}), "--all") == []


def test_the_text_of_new_is_a_remark_in_a_draft_and_a_warning_once_live(repo):
    repo.add("a").run("new", "rule", "Logging")
    assert codes(repo, "--strict") == ["placeholder-text"]
    repo.replace(".instructions/rules/logging.md", "draft", "active").run("lint", "--strict", status=1)


def test_copies_for_different_agents_are_left_to_the_tool_that_makes_them(repo):
    text = "---\nalwaysApply: true\n---\nValidate all input at the service boundary.\n"
    repo.write({".cursor/rules/a.mdc": text, ".claude/rules/a.md": text.rpartition("---\n")[2]})
    (finding,) = repo.diagnostics("lint")
    assert "`instructc init`" in finding["fix"]
    assert codes(repo.write({".rulesync/rules/a.md": text})) == []
    assert codes(repo.write({".cursor/rules/b.mdc": f"{text}More."})) == ["duplicate-text"]


def test_dates_and_other_folders_share_no_number(repo):
    for name in ("2024-01-02-a", "2024-03-04-b", "api/0001-c", "web/0001-d"):
        repo.add(f"decisions/{name}", f"Because of {name}.")
    assert codes(repo) == []
