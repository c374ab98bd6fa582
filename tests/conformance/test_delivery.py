"""What the real clients send to their model. Each document ends in a marker word, which is counted."""

import re
from collections import Counter

import pytest

from tests.conformance.clients import CLIENTS
from tests.repo import Repo, bullets, document

SCOPES = {
    "folder": ("svc/**", "svc/a.txt"),
    "braces": ("web/**/*.{ts,tsx}", "web/ui/a.tsx"),
    "except": (["pkg/**", "!**/*.test.py", "!pkg/gen/**"], "pkg/deep/a.py"),
    "brackets": (r"app/\[id\]/", "app/[id]/page.md"),
    "bracketfiles": (r"app/\[id\]/*.css", "app/[id]/page.css"),
    "spaces": ("my docs/*.txt", "my docs/a b.txt"),
    "anywhere": ("*.sql", "db/deep/a.sql"),
}
DECOYS = ["lib/svc/a.txt", "web/ui/a.js", "lib/web/a.ts", "app/i/page.css", "my docs/deep/a.txt"]
FOLDERS = ("folder", "brackets")
LOADED_BY_ITSELF = {
    "claude": SCOPES,
    "copilot": SCOPES,
    "qwen": SCOPES,
    "gemini": FOLDERS,
    "opencode": FOLDERS,
}
EXCEPTIONS = ["pkg/a.test.py", "pkg/gen/a.py"]


def markers(text):
    return Counter(re.findall(r"ZZ_([a-z0-9]+)", text))


@pytest.fixture
def hard(repo):
    repo.write(dict.fromkeys([*DECOYS, *EXCEPTIONS, *(path for _, path in SCOPES.values())], "x\n"))
    repo.config(agents=list(CLIENTS)).add("root", "Install @acme/kit for List<T>.\n\nZZ_root")
    repo.add("only", "ZZ_only", agents="claude").add("dead", "ZZ_dead", status="draft")
    for name, (scope, _) in SCOPES.items():
        repo.add(name, f"About {name}.\n\nZZ_{name}", scope=scope)
    repo.build()
    return repo.commit()


def is_pointed_at(repo, sent, name):
    texts = [repo.read(path) for path in re.findall(r"- Read `([^`]+)`", sent) if repo.has(path)]
    return any(f"ZZ_{name}\n" in text or is_pointed_at(repo, text, name) for text in texts)


def test_each_rule_arrives_once_on_a_match_and_never_on_a_decoy(hard, client):
    turns = client.converse(hard, [*DECOYS, *(path for _, path in SCOPES.values())])
    always = {"root": 1} | ({"only": 1} if client.name == "claude" else {})
    assert markers(turns[0]) == markers(turns[len(DECOYS)]) == always
    assert "Install `@acme/kit` for List<T>." in turns[0]
    by_itself = LOADED_BY_ITSELF.get(client.name, ())
    assert markers(turns[-1]) == always | dict.fromkeys(by_itself, 1)
    for name, before, after in zip(SCOPES, turns[len(DECOYS) :], turns[len(DECOYS) + 1 :], strict=False):
        if name in by_itself:
            assert (markers(before)[name], markers(after)[name]) == (0, 1)
        else:
            assert is_pointed_at(hard, after, name)


def test_an_exclusion_subtracts_or_is_stated(hard, client):
    sent = client.converse(hard, EXCEPTIONS)[-1]
    cannot_subtract = client.name in ("copilot", "qwen")
    assert markers(sent)["except"] == cannot_subtract
    assert ("This applies only to `pkg/**` (except" in sent) == cannot_subtract


def assert_explained(repo, client, path, cwd):
    """The markers at launch and after the read, by `--text` and by the table."""
    launch, after = client.converse(repo, [path], cwd=cwd)
    args = ("explain", "--agent", client.name, "--cwd", cwd or ".", "--text")
    assert markers(repo.json(*args)["agents"][client.name]["text"]) == markers(launch)
    explained = repo.json(*args, path)["agents"][client.name]
    assert markers(explained["text"]) == markers(after)
    for row in explained["documents"]:
        source = row["id"] if repo.has(row["id"]) else f".instructions/{row['id']}.md"
        for name in list(markers(repo.read(source)))[:1]:
            assert (row["times"], row["arrives"] == "launch") == (
                markers(after)[name],
                name in markers(launch),
            ), row


@pytest.mark.parametrize(("path", "cwd"), [("app/[id]/page.css", ""), ("svc/a.txt", "svc")])
def test_explain_predicts_a_built_repository(hard, client, path, cwd):
    assert_explained(hard, client, path, cwd)


FAULTY = {
    "AGENTS.md": "ZZ_root\n\n<!-- ZZ_comment -->\n\nSee @docs/1.md and @acme/kit\n",
    "CLAUDE.md": "ZZ_claude\n\n@AGENTS.md\n",
    "GEMINI.md": "ZZ_gemini\n\n@AGENTS.md\n",
    **{f"docs/{n}.md": f"ZZ_hop{n}\n\n@{n + 1}.md\n" for n in range(1, 10)},
    "pkg/AGENTS.md": f"ZZ_pkg\n\n{bullets('filler', 400, 80)}\n\nZZ_tail\n",
    "pkg/sub/AGENTS.md": "ZZ_sub\n",
    "pkg/sub/CLAUDE.md": "ZZ_subclaude\n",
    "pkg/sub/AGENTS.override.md": "ZZ_override\n",
    "pkg/sub/a.py": "x\n",
    ".claude/rules/wrongkey.md": document("ZZ_wrongkey", globs="*.css"),
    ".claude/rules/unanchored.md": document("ZZ_unanchored", paths=["sub/**"]),
    ".claude/rules/both.md": document("ZZ_both", paths=["**/*.py"]),
    ".claude/rules/excluded.md": "ZZ_excluded\n",
    ".claude/settings.json": '{"claudeMdExcludes": ["**/excluded.md"]}',
    ".github/copilot-instructions.md": "ZZ_copilot\n",
    ".github/instructions/negated.instructions.md": document("ZZ_negated", applyTo="**/*.ts,!gen/**"),
    ".github/instructions/slash.instructions.md": document("ZZ_slash", applyTo="/pkg/**"),
    ".cursor/rules/a.mdc": document("ZZ_cursor", alwaysApply=True),
}


@pytest.mark.parametrize("cwd", ["", "pkg/sub"])
def test_explain_predicts_a_hand_written_repository_with_faults(repo, client, cwd):
    assert_explained(repo.write(FAULTY).commit(), client, "pkg/sub/a.py", cwd)


OWN_FILES = {
    "cline": {
        "AGENTS.md": document("ZZ_root", key="ZZ_root"),
        ".clinerules/scoped.md": document("ZZ_scoped", paths=["other/**"]),
        ".clinerules/off.md": document("ZZ_off", disabled=True),
        ".clinerules/faulty.md": "---\npaths: [\n---\nZZ_faulty\n",
        ".clinerules/Same.md": "ZZ_older\n",
        ".clinerules/deep/a.md": "ZZ_deep\n",
        ".cline/rules/same.txt": "ZZ_newer\n",
        ".cline/rules/long.markdown": "ZZ_long\n",
        "pkg/.clinerules": "ZZ_file\n",
    },
    "qwen": {
        "QWEN.md": "ZZ_own\n\n@d/n1.md\n\n`cat @d/code.md now`\n\n- `cat @d/listed.md now`\n",
        "AGENTS.md": "ZZ_root\n\n~~~\n@d/code.md\n~~~\n",
        **{f"d/n{n}.md": f"ZZ_hop{n}\n\n@n{n + 1}.md\n" for n in range(1, 8)},
        "d/code.md": "ZZ_code\n",
        "d/listed.md": "ZZ_listed\n",
        "pkg/QWEN.md": "ZZ_pkg\n",
        ".qwen/rules/deep/always.md": "ZZ_always <!-- ZZ_comment -->\n",
        ".qwen/rules/top.md": document("ZZ_top", paths=["*.py"]),
        ".qwen/rules/one.md": document("ZZ_one", paths="**/*.{py,pyi}"),
        ".qwen/rules/commas.md": document("ZZ_commas", paths="**/*.py,x"),
        ".qwen/rules/negated.md": document("ZZ_negated", paths=["**/*.ts", "!gen/**"]),
    },
    "pi": {
        "CLAUDE.md": "ZZ_claude\n",
        ".pi/APPEND_SYSTEM.md": "ZZ_append\n",
        "pkg/AGENTS.md": "ZZ_pkg\n",
        "pkg/CLAUDE.md": "ZZ_hidden\n",
    },
    "gemini": {"GEMINI.md": "ZZ_root\n", ".gemini/GEMINI.md": "ZZ_misplaced\n"},
}


@pytest.mark.parametrize("cwd", ["", "pkg"])
@pytest.mark.parametrize("name", OWN_FILES)
def test_explain_predicts_a_clients_own_files(repo, name, cwd):
    repo.write(OWN_FILES[name] | {"pkg/a.py": "x\n"}).commit()
    assert_explained(repo, CLIENTS[name], "pkg/a.py", cwd)


def test_nothing_is_cut_from_a_tree_far_over_budget(repo, client):
    repo.config(agents=list(CLIENTS), claude={"entry": "inline"}, overflow="fit").write({"a/b/x.py": "x\n"})
    for number in range(60):
        keys = [{}, {"scope": "a/**"}, {"scope": "a/b/**"}][number % 3]
        repo.add(
            f"r{number}",
            f"About it.\n\nZZ_start{number}\n\n{bullets('é', 20, 100)}\n\nZZ_end{number}",
            **keys,
        )
    assert any(d["code"] == "stepped-down" for d in repo.build())
    sent = client.converse(repo.commit(), ["a/b/x.py"], cwd="a/b")[-1]
    found = markers(sent)
    assert found or client.name == "cline"  # It reads only a/b/AGENTS.md, which has room only for pointers.
    most = 2 if client.name == "qwen" else 1  # Started in a subfolder; the build says so.
    assert all(found[f"start{number}"] == found[f"end{number}"] <= most for number in range(60))
    assert repo.read("a/b/AGENTS.md").splitlines()[-1] in sent or client.name == "claude"
    assert found == markers(repo.run("explain", "a/b/x.py", "--cwd", "a/b", "--agent", client.name, "--text"))


def test_explain_predicts_claudes_personal_files(repo, tmp_path):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repo.root))
    home = {
        ".claude/CLAUDE.md": "ZZ_user\n",
        ".claude/rules/mine.md": "ZZ_userrule\n",
        f".claude/projects/{slug}/memory/MEMORY.md": "".join(f"- ZZ_note{n}\n" for n in range(220)),
    }
    repo.write({"AGENTS.md": "ZZ_root\n", "CLAUDE.local.md": "ZZ_local\n"}).commit()
    repo.write({f"../home/{name}": text for name, text in home.items()})
    predicted = repo.run(
        "explain", "--agent", "claude", "--user", "--text", env={"HOME": str(tmp_path / "home")}
    )
    sent = markers(CLIENTS["claude"].converse(repo, home=home)[0])
    assert list(markers(predicted).items()) == list(sent.items())[: len(markers(predicted))]
    assert "note199" in sent


def test_claude_gets_a_folders_rule_once_where_another_tool_wrote_an_import(tmp_path):
    repo = Repo(tmp_path / "repo").config().write({"web/CLAUDE.md": "@AGENTS.md\n", "web/a.ts": "x\n"})
    repo.add("a", "MARK_WEB", scope="web/**").build()
    assert CLIENTS["claude"].converse(repo.commit(), ["web/a.ts"])[-1].count("MARK_WEB") == 1
