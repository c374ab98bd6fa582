"""The hook in the real clients, with all six agents configured together and a space in the repository's path.

No client has instructc on its PATH.
Only a rule's own text counts: its marker is not in its first paragraph, so no pointer has it.
"""

import json
import sys
from itertools import pairwise
from pathlib import PurePosixPath

import pytest

from tests.conformance.model import Overflow, Script
from tests.conformance.test_delivery import markers
from tests.conformance.work import HOOKED, Worker, worker_for
from tests.repo import Repo, by_name

AGENTS = [*HOOKED, "cursor"]
LOADED_AGAIN_ON_A_READ = {
    *(("copilot", name) for name in ("foldernew", "suffixnew", "bracesnew", "routenew")),
    ("opencode", "foldernew"),
}
"""These clients load their own copy on the first read, whatever the hook gave them on an earlier write."""


@pytest.fixture(params=HOOKED)
def worker(request, tmp_path):
    return Worker(request.param, Repo(tmp_path / "my repo").config(agents=AGENTS, inject=True))


@pytest.fixture(params=AGENTS)
def any_worker(request, tmp_path):
    """Cursor too, whose SDK runs tools but no conversation."""
    return worker_for(request.param, Repo(tmp_path / "my repo").config(agents=AGENTS))


def add_rule(repo, name, **keys):
    return repo.add(name, f"About {name}.\n\nZZ_{name}", **keys)


def build(repo, *files):
    repo.write(dict.fromkeys(files, "old\n")).build()
    repo.commit()


def news(turns):
    """The markers that each call added."""
    counts = list(map(markers, turns))
    assert not counts[0]
    return [dict(after - before) for before, after in pairwise(counts)]


def assert_steps(worker, steps):
    """Each step is a call, and the rules that must come with its result."""
    added = news(worker.run(*(call for call, *_ in steps)))
    calls = [str(call).replace(str(worker.repo.root), "") for call, *_ in steps]
    expected = [dict.fromkeys(names, 1) for _, *names in steps]
    assert list(zip(calls, added, strict=True)) == list(zip(calls, expected, strict=True))


def cases(word):
    """For each kind of scope: its pattern, two files in it, and a decoy."""
    return {
        f"folder{word}": (f"{word}/**", f"{word}/a.txt", f"{word}/b.txt", f"lib/{word}/a.txt"),
        f"suffix{word}": (f"*.{word}", f"db/deep/a.{word}", f"b.{word}", f"db/a.{word}x"),
        f"braces{word}": (
            f"web{word}/**/*.{{ts,tsx}}",
            f"web{word}/ui/a.tsx",
            f"web{word}/b.ts",
            f"web{word}/ui/a.js",
        ),
        f"route{word}": (
            rf"app{word}/\[id\]/*.css",
            f"app{word}/[id]/a.css",
            f"app{word}/[id]/b.css",
            f"app{word}/i/a.css",
        ),
    }


def test_a_rule_comes_once_on_a_read_and_on_a_new_file(worker):
    decoys, firsts, later, files = [], [], [], []
    for name, (scope, first, second, decoy) in cases("read").items():
        add_rule(worker.repo, name, scope=scope)
        files += [first, second, decoy]
        decoys.append((worker.read(decoy),))
        firsts.append((worker.read(first), name))
        later += [(worker.read(second),), (worker.edit(first),)]
    for name, (scope, first, second, decoy) in cases("new").items():
        add_rule(worker.repo, name, scope=scope)
        files.append(str(PurePosixPath(first).with_name(".keep")))
        files.append(str(PurePosixPath(decoy).with_name(".keep")))
        decoys.append((worker.create(decoy),))
        firsts.append((worker.create(first), name))
        later.append((worker.create(second),))
        if (worker.name, name) in LOADED_AGAIN_ON_A_READ:
            later.append((worker.read(first), name))
        else:
            later.append((worker.read(first),))
    build(worker.repo, *files)
    assert_steps(worker, [*decoys, *firsts, *later])
    assert all(worker.repo.has(first) for _, first, _, _ in cases("new").values())


def test_a_must_rule_comes_before_the_write(worker):
    add_rule(worker.repo, "unseen", scope="*.sql", priority="must")
    add_rule(worker.repo, "seen", scope="*.css", priority="must")
    build(worker.repo, "a.css")
    retry = (worker.create("a.sql"),)
    if worker.name == "claude":
        retry += ("unseen",)  # It loads its own copy with the write's result.
    steps = [
        (worker.create("a.sql"), "unseen"),
        (worker.shell("test -e a.sql || touch held"),),
        retry,
        (worker.create("b.sql"),),
        (worker.read("a.css"), "seen"),
        (worker.create("b.css"),),
    ]
    assert_steps(worker, steps)
    assert all(map(worker.repo.has, ["held", "a.sql", "b.sql", "b.css"]))


def test_what_is_denied_is_refused_and_its_neighbours_pass(any_worker):
    worker, repo = any_worker, any_worker.repo
    denials = {
        "edit": {"deny_edit": ["gen/**", "!gen/ok"]},
        "read": {"deny_read": ["keys/**", "!keys/public"]},
        "exact": {"deny_read": "vault/**"},
        "command": {"deny_command": "git tag"},
    }
    for name, enforce in denials.items():
        add_rule(repo, name, when="never", enforce=enforce)
    repo.write({"keys/private": "ZZ_secret\n", "vault/a": "ZZ_secret\n", "keys/public": "ZZ_public\n"})
    build(repo, "gen/old")
    steps = [
        (worker.create("gen/new"), "edit"),
        (worker.shell("echo new > gen/old"), "edit"),
        (worker.create("gen/ok"),),
        (worker.read("keys/private"), "read"),
        (worker.search("keys" if worker.name == "gemini" else "keys/private"), "read"),
        (worker.shell("cd keys && head private"), "read"),
        (worker.read("keys/public"), "public"),
        (worker.shell("git -C . tag one"), "command"),
        (worker.shell("touch passed"),),
        (worker.shell("rm -r .instructions/generated/guard"),),
        # Claude Code's own denial comes first, in its own words.
        (worker.read("vault/a"),) if worker.name == "claude" else (worker.read("vault/a"), "exact"),
    ]
    assert_steps(worker, steps)
    assert list(filter(repo.has, ["gen/new", "gen/ok", "passed"])) == ["gen/ok", "passed"]
    assert (repo.read("gen/old"), repo.git("tag").stdout) == ("old\n", "")


TEAM_SCRIPT = """
import json, sys
call = json.load(sys.stdin)
with open("calls.log", "a+") as log:
    print(json.dumps(call), file=log)
    log.seek(0)
    is_first_stop = call["event"] == "stop" and log.read().count('"stop"') == 1
if is_first_stop or call["command"] == "touch refused" or call["paths"] == ["faulty.py"]:
    print("ZZ_objection", file=sys.stderr)
    sys.exit(2)
if call["event"] != "stop":
    print("ZZ_" + call["event"].replace("-", ""))
"""


def test_each_of_the_teams_hooks_runs_once(worker):
    events = ["session-start", "before-command", "after-edit", "stop"]
    hooks = [{"event": event, "run": f"'{sys.executable}' team.py"} for event in events]
    hooks[2]["scope"] = "*.py"
    repo = worker.repo.config(agents=AGENTS, hooks=by_name(hooks)).write({"team.py": TEAM_SCRIPT})
    build(add_rule(repo, "other", when="never"))
    calls = [
        worker.shell("true"),
        worker.shell("touch refused"),
        *map(worker.create, ["a.py", "faulty.py", "a.txt"]),
    ]
    # opencode's headless run ends with the first stop.
    more_work = [] if worker.name == "opencode" else [None]
    turns = worker.run(*calls, *more_work)

    logged = list(map(json.loads, repo.read("calls.log").splitlines()))
    assert {call["agent"] for call in logged} == {worker.name}
    assert [(call["event"], call["command"] or call["paths"]) for call in logged] == [
        ("session-start", []),
        ("before-command", "true"),
        ("before-command", "touch refused"),
        ("after-edit", ["a.py"]),
        ("after-edit", ["faulty.py"]),
        *[("stop", [])] * (1 + len(more_work)),
    ]
    assert not repo.has("refused")
    expected = {"sessionstart": 1, "beforecommand": 1, "afteredit": 1, "objection": 2 + len(more_work)}
    if worker.name == "gemini":
        del expected["beforecommand"]  # It drops text that comes before a tool.
    if worker.name == "claude":
        expected["objection"] += 1  # It shows the reason for going on twice.
    assert markers(turns[-1]) == expected


@pytest.mark.parametrize("priority", ["normal", "must"])
def test_text_over_the_cap_comes_whole_in_parts(worker, priority):
    lines = [f"- ZZ_line{number} {'ü' * 150}" for number in range(140)]
    repo = worker.repo.add("long", "\n".join(["About it.\n", *lines]), scope="*.sql", priority=priority)
    build(repo)
    # No client loads its own rules on a shell's write.
    turns = worker.run(worker.shell("touch a.sql"), *(worker.shell(f"echo {number}") for number in range(5)))
    assert 0 < len(markers(turns[1])) < len(lines)
    assert "More instructions apply than fit here" in turns[1]
    assert [turns[-1].count(line) for line in lines] == [1] * len(lines)


def test_a_subagent_and_its_parent_each_get_the_rule_once(worker):
    add_rule(worker.repo, "early", scope="*.early")
    add_rule(worker.repo, "late", scope="*.late")
    add_rule(worker.repo, "folder", scope="svc/**")
    build(worker.repo, "svc/a.early", "svc/b.early", "a.late")
    reads = [worker.read("svc/a.early"), worker.read("a.late")]
    subagent = Script([*reads, worker.shell("touch delegated"), None])
    turns = worker.run(reads[0], *worker.delegate(), worker.read("svc/b.early"), reads[1], subagent=subagent)
    assert news(subagent.turns)[:2] == [{"early": 1, "folder": 1}, {"late": 1}]
    assert markers(turns[-1]) == {"early": 1, "folder": 1, "late": 1}


def test_a_rule_comes_again_after_compaction(worker):
    if worker.name == "gemini":
        pytest.skip("It gives no sign of an automatic compaction.")
    build(add_rule(worker.repo, "rule", scope="*.sql"), "a.sql", "b.sql")
    idle = worker.shell("true")
    turns = worker.run(worker.read("a.sql"), idle, idle, Overflow(idle), idle, idle, worker.read("b.sql"))
    assert markers(turns[1]) == {"rule": 1}
    assert not markers(turns[-2]) or worker.name == "claude"  # It reads its latest files again.
    assert markers(turns[-1]) == {"rule": 1}


@pytest.mark.parametrize("missing", ["hook.code", "hook.start"])
def test_every_call_passes_where_the_hook_cannot_run(any_worker, missing):
    worker, repo = any_worker, any_worker.repo
    build(add_rule(repo, "rule", when="never", enforce={"deny_text": "new"}))
    repo.remove(f".instructions/generated/guard/{missing}")
    turns = worker.run(worker.create("a.sql"), worker.shell("command -v instructc || touch missing"))
    assert repo.has("a.sql")
    assert repo.has("missing")
    if (worker.name, missing) == ("copilot", "hook.code"):
        assert turns[-1].count("Tell the user this: instructc") == 1


def test_a_line_is_refused_and_its_correction_accepted(any_worker):
    worker, repo = any_worker, any_worker.repo
    add_rule(repo, "text", when="never", enforce={"deny_text": "^bad"})
    add_rule(repo, "run", when="never", enforce={"run": "! grep -Hn worse *.py || exit 1"})
    build(repo, "a.py", "c.py")
    steps = [
        (worker.read("a.py"),),
        (worker.edit("a.py", "bad"), "text"),
        (worker.create("b.py", "bad"), "text"),
        (worker.shell("cat a.py b.py > seen.log; true"),),
        (worker.edit("a.py", "good"),),
        (worker.create("b.py", "good"),),
        (worker.shell("python3 -c \"open('c.py', 'a').write('bad')\" && false"), "text"),
        (worker.shell("echo good > c.py"),),
        (worker.create("d.py", "worse"), "run"),
    ]
    assert_steps(worker, steps)
    assert [repo.read(path) for path in ("seen.log", "a.py", "b.py")] == ["old\n", "good\n", "good\n"]


@pytest.mark.parametrize("agents", [["claude", "codex", "gemini"], AGENTS], ids=["three", "all"])
@pytest.mark.parametrize("cwd", ["", "web"])
def test_an_agent_started_in_a_package_is_held_and_has_the_root_text_once(any_worker, agents, cwd):
    worker, repo = any_worker, any_worker.repo.config(agents=agents)
    if worker.name not in agents or (not cwd and worker.name in ("codex", "opencode")):
        pytest.skip("Other tests cover it.")
    add_rule(add_rule(repo, "root"), "web", scope="web/**")
    add_rule(repo, "command", when="never", enforce={"deny_command": "git tag"})
    build(repo.write({"web/package.json": "{}"}), "web/a.txt")
    counts = markers(worker.run(worker.read("web/a.txt"), worker.shell("git -C . tag one"), cwd=cwd)[-1])
    assert counts["command"] == 1
    if worker.name == "cursor":
        counts = markers(" ".join(rule["content"] for rule in worker.uploaded["rules"]))
    assert (counts["root"], counts["web"]) == (1, 1)


def test_the_hook_holds_in_a_linked_worktree(any_worker, tmp_path):
    build(add_rule(any_worker.repo, "command", when="never", enforce={"deny_command": "git tag"}))
    any_worker.repo.git("worktree", "add", str(tmp_path / "linked"))
    worker = worker_for(any_worker.name, Repo(tmp_path / "linked"))
    assert_steps(worker, [(worker.shell("git -C . tag one"), "command")])
