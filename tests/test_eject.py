"""`eject`, and the way back."""

import json
import os
import re
import shutil
from collections import Counter

import pytest

from instructc.compiler.adopt.ejected import was_ejected
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.repo.tree import Overlay
from instructc.targets.registry import AGENTS
from tests.repo import PROJECT, Repo, bullets

BLOCK = "<!-- tool start -->\nTheirs.\n<!-- tool end -->\n"


@pytest.fixture
def shop(tmp_path):
    repo = Repo(shutil.copytree(PROJECT / "examples/monorepo", tmp_path / "shop"))
    repo.remove("Makefile").build()
    return repo


def come_back(repo):
    return repo.codes("init")


def dead_references(repo):
    for name in repo.files():
        if name.endswith((".md", ".mdc")):
            text, folder = repo.read(name), (repo.root / name).parent
            yield from (href for href in re.findall(r"\]\(([^)#]+)", text) if not (folder / href).exists())
            yield from (path for path in re.findall(r"- Read `([^`]+)`", text) if not repo.has(path))


def test_no_trace_and_no_dead_link_is_left(shop):
    assert shop.codes("eject") == ["not-enforced"]
    assert not shop.has(".instructions")
    assert shop.holding("instructc") == shop.holding(".instructions/") == []
    assert list(dead_references(shop)) == []
    assert os.access(shop.root / "docs/agents/skills/release/scripts/unreleased.sh", os.X_OK)


@pytest.mark.parametrize("agent", AGENTS)
def test_each_agent_gets_the_same_text(repo, agent):
    repo.config(agents=[agent]).write({"lib/x.py": ""})
    repo.add("a", "# A\n\nSee [[b]].").add("b", "Bee.", when="testing").add("c", "Sea.", scope="*.py").build()
    before = repo.run("explain", "lib/x.py", "--agent", agent, "--text")
    repo.run("eject")
    expected = re.sub(r"(<|&lt;)!-- Generated.*\n", "", before).replace(".instructions/", "docs/agents/")
    assert repo.run("explain", "lib/x.py", "--agent", agent, "--text").split() == expected.split()


def test_index_pages_move_too(repo):
    for number in range(220):
        repo.add(f"r{number}", f"Rule {number}.", when=f"doing {number}")
    repo.build()
    repo.run("eject")
    assert "docs/agents/index/" in repo.read("AGENTS.md")
    assert list(dead_references(repo)) == []


def test_nothing_that_a_person_wrote_is_lost(repo):
    own = {"notes.bin": b"\xff\0", "d.md": b"---\r\nstatus: draft # Why.\r\n---\r\nLater.\r\n"}
    repo.add("a").write({f".instructions/{name}": data for name, data in own.items()})
    repo.write({"AGENTS.md": "By hand.\n"}).run("build", "--force")
    repo.append("AGENTS.md", f"\n{BLOCK}").commit().run("eject")
    assert {name: repo.files()[f"docs/agents/{name}"] for name in own} == own
    assert BLOCK in repo.read("AGENTS.md")
    [copy] = repo.holding("By hand.")
    assert (repo.root / copy).stat().st_mode & 0o777 == 0o600
    assert repo.git("check-ignore", copy).stdout


def test_links_and_imports_from_elsewhere_follow(repo):
    repo.add("my rule", "See [x](../x.md#top).", id="mine", when="testing").link(
        "rule.md", ".instructions/my rule.md"
    )
    repo.write({"x.md": "[It](.instructions/my%20rule.md#a) was `.instructions/my rule.md`.\r\n"})
    repo.write({".instructions/facts.txt": "Fact.\n"}).add("c", "@./facts.txt", agents=["claude"]).build()
    assert repo.codes("eject") == ["left-mention"]
    assert repo.read("x.md") == "[It](docs/agents/my%20rule.md#a) was `.instructions/my rule.md`.\r\n"
    assert "[x](../../x.md#top)" in repo.read("rule.md")
    assert "`docs/agents/my rule.md`" in repo.read("AGENTS.md")
    assert "Fact." in repo.run("explain", "--agent", "claude", "--text")


def test_a_persons_files_get_their_bytes_back(repo):
    own = {
        "Makefile": b"all:\r\n\techo\r\n",
        ".prettierignore": b"dist\n",
        ".claude/settings.json": b'{"permissions": {"deny": ["Read(x)"]}, "n": 1.10}',
        ".github/workflows/ci.yml": b"run: instructc check\n",
    }
    repo.write({**own, "AGENTS.md": "Mine.\n"}).run("init")
    repo.add("lock", enforce={"deny_edit": "*.lock"}).build()
    remarks = {each["code"]: each["path"] for each in repo.diagnostics("eject")}
    assert remarks == {"left-mention": ".github/workflows/ci.yml", "not-enforced": "docs/agents/lock.md"}
    assert {name: repo.files()[name] for name in own} == own


def test_the_exceptions_in_gitignore_stay(repo):
    repo.write({".gitignore": "CLAUDE.md\n", "AGENTS.md": "Mine.\n"}).run("init")
    assert repo.codes("eject") == []
    assert "!/CLAUDE.md" in repo.read(".gitignore")


def test_files_that_init_made_go(repo):
    repo.write({"AGENTS.md": "Mine.\n"}).run("init")
    repo.run("eject")
    assert not repo.has("Makefile")
    assert not repo.has(".prettierignore")


@pytest.mark.parametrize(
    "addition", ["\techo done\n", "ci: instructions-check\n", "x:\n\t$(MAKE) instructions\n"]
)
def test_make_targets_that_a_person_changed_or_uses_stay(repo, addition):
    repo.write({"AGENTS.md": "Mine.\n"}).run("init")
    before = repo.append("Makefile", addition).read("Makefile")
    assert repo.codes("eject") == ["left-mention"]
    assert repo.read("Makefile") == before


def test_a_hand_edit_stops_it(repo):
    repo.add("a").build()
    assert repo.append("AGENTS.md", "Mine.\n").error("eject")["code"] == "edited-output"


def test_a_stale_build_is_brought_up_to_date(repo):
    repo.add("a").build()
    assert repo.add("a", "Newer.").codes("eject") == ["stale-output"]
    assert "Newer." in repo.read("AGENTS.md")


def test_an_import_that_cannot_follow_stops_it(repo):
    repo.add("a").write({".instructions/x.txt": "Fact.\n", "list.txt": "@.instructions/x.txt\n"})
    repo.write({".claude/rules/mine.md": "@../../list.txt\n"}).build()
    assert repo.error("eject")["code"] == "changed-delivery"


def test_a_dry_run_lists_the_same_changes(shop):
    before = shop.files()
    planned = shop.json("eject", "--dry-run")
    assert shop.files() == before
    assert planned == shop.json("eject")


@pytest.mark.parametrize("files", [{"docs/Agents/x": ""}, {"docs": ""}, {".gitignore": "docs/\n"}])
def test_a_folder_that_is_taken_or_ignored_is_passed_over(repo, files):
    assert repo.write(files).add("a").json("eject")["folder"] == "agent-docs"


def test_an_ignored_file_that_comes_into_view_is_named(repo):
    repo.add("a").write({".gitignore": "/.*/mine.txt\n", ".instructions/mine.txt": ""}).build()
    assert repo.codes("eject") == ["moved-file"]


def test_without_a_source_tree_it_says_so(repo):
    assert repo.error("eject")["code"] == "no-source"


def test_coming_back_gives_the_same_bytes(shop):
    before = shop.files()
    shop.run("eject")
    come_back(shop)
    assert shop.remove("Makefile").files() == before
    assert not shop.has("docs/agents")


def test_saved_copies_of_sources_leave_and_come_back(repo):
    repo.add("a", "Old.").build()
    repo.replace("AGENTS.md", "Old.", "New.").run("absorb")
    [copy] = (repo.root / ".instructions/.state/backups").glob("*/.instructions/a.md.bak")
    repo.run("eject")
    assert not repo.has(".instructions")
    come_back(repo)
    assert "Old." in copy.read_text("utf-8")


def test_edits_made_meanwhile_come_back_too(shop):
    shop.run("eject")
    shop.replace("AGENTS.md", "Round once", "Round late").replace(
        "docs/agents/rules/logging.md", "Never", "Do not"
    )
    assert "edited-output" in come_back(shop.write({"docs/agents/new.md": bullets("new", 2)}))
    shop.run("absorb")
    assert "Round late" in shop.read(".instructions/rules/money.md")
    assert "Do not log" in shop.read("services/api/AGENTS.md")
    assert shop.has("docs/agents/new.md")


@pytest.mark.parametrize("origin", ["../x", "/x", ".git/x", "outputs.lock", 1])
def test_a_receipt_that_leads_elsewhere_is_none(repo, origin):
    fields = {"files": {"a.md": origin}, "lock": ""}
    repo.write({"docs/agents/a.md": "", "docs/agents/.origin": json.dumps(fields)})
    assert not was_ejected(Checkout(Workspace(repo.root)))


def test_it_names_what_the_hook_did(repo):
    repo.config(inject=True, hooks={"format": {"event": "after-edit", "run": "true"}})
    repo.add("py", scope="*.py").build()
    lost = [each for each in repo.diagnostics("eject") if each["code"] == "hook-removed"]
    assert [(each["path"], each["line"]) for each in lost] == [
        ("docs/agents/config.yaml", line) for line in (2, 3)
    ]
    assert "codex" in lost[0]["message"]
    assert "format" in lost[1]["message"]


def test_a_limit_that_it_would_newly_pass_stops_it(repo):
    # This source becomes `AGENTS.source.md`, so each mention of it grows.
    repo.config().add("x/AGENTS", status="draft").add("a", "See `.instructions/x/AGENTS.md`. " * 99).build()
    repo.config(limits={"codex": {"chain_bytes": len(repo.read("AGENTS.md"))}}).build()
    assert repo.error("eject")["code"] == "over-limit"


def test_a_limit_that_a_file_in_place_has_passed_does_not_stop_it(repo):
    repo.write({"AGENTS.md": "Mine.\n"}).run("init", "--in-place")
    text = repo.append("AGENTS.md", "".join(f"- {n}: {'word ' * 99}\n" for n in range(99))).read("AGENTS.md")
    assert repo.error("check")["code"] == "over-limit"
    repo.run("eject")
    assert repo.read("AGENTS.md") == text
    assert not (repo.root / ".instructions").exists()


def test_ten_times_the_folders_take_at_most_twelve_times_the_reads(tmp_path, monkeypatch):
    reads = Counter()
    read = Overlay.read_leniently
    for size in (30, 300):
        repo = Repo(tmp_path / str(size))
        for number in range(size):
            repo.write({f"p{number}/x": ""}).add(f"p{number}", f"Rule {number}.", scope=f"p{number}/**")
        repo.run("build")
        with monkeypatch.context() as patch:
            patch.setattr(
                Overlay, "read_leniently", lambda *args, size=size: reads.update([size]) or read(*args)
            )
            repo.run("eject", "--dry-run")
    assert reads[300] <= 12 * reads[30]


def test_an_import_in_any_of_many_folders_that_cannot_follow_stops_it(repo):
    repo.add("a").write({f"p{number:02}/CLAUDE.md": f"Rule {number}.\n" for number in range(40)})
    repo.write({".instructions/x.txt": "Fact.\n", "list.txt": "@.instructions/x.txt\n"})
    repo.append("p39/CLAUDE.md", "\n@../list.txt\n").build()
    assert repo.error("eject")["code"] == "changed-delivery"
