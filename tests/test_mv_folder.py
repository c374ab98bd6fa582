"""`mv` of a folder of documents."""

import pytest


def test_a_folder_moves_with_its_files_and_all_that_refers_to_them(repo):
    repo.write({"docs/d.md": "D.\n", ".instructions/rules/api/data.txt": "Data.\n"})
    inner = "[b](./deep/b.md) [[b]] @data.txt"
    repo.add("rules/api/a", f"{inner} [d](../../../docs/d.md) @../../../docs/d.md")
    repo.add("rules/api/deep/b", "B.", part_of="rules/api/a").add("rules/api/c", "C.", id="own-name")
    outer = (
        "[[rules/api/a]] [c](api/c.md#x) @api/data.txt `.instructions/rules/api/` `.instructions/rules/api-2`"
    )
    repo.add("rules/user", outer, requires=["api/a", "own-name"]).build()
    repo.commit().run("mv", "rules/api", "rules/web/http")
    assert (
        repo.read(".instructions/rules/web/http/a.md")
        == f"{inner} [d](../../../../docs/d.md) @../../../../docs/d.md\n"
    )
    assert "rules/web/http/a" in repo.read(".instructions/rules/web/http/deep/b.md")
    assert repo.json("show", "own-name")["document"]["path"] == ".instructions/rules/web/http/c.md"
    assert repo.read(".instructions/rules/user.md").endswith(
        "[[rules/web/http/a]] [c](web/http/c.md#x) @web/http/data.txt "
        "`.instructions/rules/web/http/` `.instructions/rules/api-2`\n"
    )
    assert not repo.has(".instructions/rules/api")
    assert repo.build() == []
    assert {each["id"] for each in repo.json("diff", "--strict")["deliveries"]} <= {"rules/user"}


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("rules/api/", "http", ["guides/g", "rules/api", "rules/http/a"]),
        (".instructions/rules/api/", "guides", ["guides/api/a", "guides/g", "rules/api"]),
        ("rules/api", "http", ["guides/g", "rules/api/a", "rules/http"]),
        ("rules", "policy", ["guides/g", "policy/api", "policy/api/a"]),
    ],
)
def test_a_folder_is_named_as_a_document_is_and_its_documents_keep_their_type(repo, old, new, ids):
    repo.add("rules/api").add("rules/api/a").add("guides/g").run("mv", old, new)
    types = {each["id"]: each["type"] for each in repo.json("list")["documents"]}
    assert types == dict.fromkeys(ids, "rule") | {"guides/g": "guide"}


def test_a_folder_of_skills_moves_with_their_files(repo):
    repo.add("skills/team/s/SKILL", "[r](run.sh)", description="x", name="s")
    repo.write({".instructions/skills/team/s/run.sh": "true\n"}).run("mv", "skills/team", "ops")
    assert repo.has(".instructions/skills/ops/s/run.sh")
    assert repo.build() == []
    assert repo.error("mv", "skills/ops", "rules/ops")["code"] == "invalid-id"


@pytest.mark.parametrize(
    "new", ["rules/api/in", "guides", "../out", "generated/x", "a:b", "skills/s/x", "x/.y"]
)
def test_a_place_that_is_taken_or_unsafe_is_refused(repo, new):
    repo.add("rules/api/a").add("guides/api/b").add("skills/s/SKILL", description="x")
    assert repo.error("mv", "rules/api", new)["code"] == "invalid-id"


def test_a_file_that_git_would_no_longer_ignore_is_not_moved(repo):
    repo.add("rules/api/a").write({".instructions/rules/api/key": "x", ".gitignore": "**/api/key\n"})
    assert ".gitignore hides" in repo.error("mv", "rules/api", "http")["message"]
