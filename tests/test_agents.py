"""Each agent's files, and what its model makes of them."""

import pytest

from instructc.targets import AGENTS
from tests.repo import bullets, document


@pytest.fixture
def everyone(repo):
    repo.config(agents=list(AGENTS)).write({"svc/a.py": "", "lib/svc/a.txt": ""})
    repo.add("root").add("folder", scope="svc/**").add("glob", scope="*.{py,pyi}").add(
        "when", when="Releasing"
    )
    repo.build()
    return repo


def arrivals(repo, agent, *args):
    rows = repo.json("explain", "--agent", agent, *args)["agents"][agent]["documents"]
    return {row["id"]: (row["arrives"], row["times"]) for row in rows}


@pytest.mark.parametrize("agent", AGENTS)
def test_with_all_agents_each_gets_each_rule_once_or_by_a_pointer(everyone, agent):
    found = arrivals(everyone, agent, "svc/a.py")
    assert found["root"] == ("launch", 1)
    assert found["glob"] == (("on-read", 1) if AGENTS[agent].rules else ("pointer", 0))
    assert found["folder"] in [("on-read", 1), *[("pointer", 0)] * (not AGENTS[agent].rules)]
    assert found["when"] in [("pointer", 0), ("on-request", 0)]
    decoy = arrivals(everyone, agent, "lib/svc/a.txt")
    assert decoy["folder"] == decoy["glob"] == ("never", 0)


@pytest.mark.parametrize(
    ("path", "header"),
    [
        (".github/instructions/glob.instructions.md", 'applyTo: "**/*.py,**/*.pyi"'),
        (".windsurf/rules/glob.md", 'trigger: glob\nglobs:\n  - "**/*.py"\n  - "**/*.pyi"'),
        (".windsurf/rules/when.md", 'trigger: model_decision\ndescription: "Releasing"'),
        (".clinerules/folder.md", 'paths:\n  - "svc/**"'),
        (".kiro/steering/glob.md", 'inclusion: fileMatch\nfileMatchPattern:\n  - "**/*.py"\n  - "**/*.pyi"'),
        (".kiro/steering/when.md", 'inclusion: auto\nname: "when"\ndescription: "Releasing"'),
    ],
)
def test_native_headers(everyone, path, header):
    assert everyone.read(path).startswith(f"---\n{header}\n---\n")


def test_entries_beside_copilot_and_gemini(everyone):
    assert "\n@../AGENTS.md\n" in everyone.read(".claude/CLAUDE.md")
    assert not everyone.has("CLAUDE.md")
    assert everyone.holding("\n@AGENTS.md\n") == ["GEMINI.md", "svc/GEMINI.md"]


def test_an_unavoidable_duplicate_or_leak_is_said_once(repo):
    repo.config(agents=["claude", "copilot", "gemini"]).add("a", agents="gemini").add("b", agents="claude")
    overlap, leak = repo.add("c", agents="claude", scope="*.py").build()
    assert overlap["code"] == "agent-overlap"
    assert leak["message"] == "copilot can read a too, as its only place is GEMINI.md"


@pytest.mark.parametrize(
    ("agent", "hider"),
    [
        ("zed", ".cursorrules"),
        ("zed", ".github/copilot-instructions.md"),
        ("warp", "WARP.md"),
        ("junie", ".junie/AGENTS.md"),
        ("codex", "AGENTS.override.md"),
    ],
)
def test_a_file_that_hides_agents_md_is_a_warning(repo, agent, hider):
    (warning,) = repo.config(agents=[agent]).add("a").write({hider: "Other.\n"}).build()
    assert warning["message"] == f"{agent} reads {hider} in place of AGENTS.md"
    assert arrivals(repo, agent)["a"] == ("never", 0)


def test_windsurf_rules_are_split_at_its_character_limit(repo):
    repo.config(agents=["windsurf"]).add("a", bullets("a", 150, 100), scope="*.py").build()
    assert [len(data) <= 12_000 for name, data in repo.files().items() if name.startswith(".wind")] == [
        True
    ] * 2
    assert arrivals(repo, "windsurf", "a.py")["a"] == ("on-read", 1)


@pytest.mark.parametrize(
    ("agent", "body"),
    [("gemini", "Text.\n\n~~~\n@cached\n~~~"), ("claude", "Text.\n\n\n- Run `cat @notes.md`")],
)
def test_a_mention_that_an_agent_would_misread_is_a_warning(repo, agent, body):
    (warning,) = repo.config(agents=[agent]).write({"notes.md": "x"}).add("a", body).build()
    assert (warning["code"], warning["line"]) == ("misread-mention", 4)


@pytest.mark.parametrize(
    ("header", "arrives"),
    [
        ("globs: a/**, src/*.py", "on-read"),
        ('globs: "src/**"', "on-read"),
        ("globs:\n  - src/**", "on-read"),
        ("globs: *.py", "never"),
        ('globs: ["src/**"]', "never"),
        ("globs:\n- src/**", "on-request"),
        ("alwaysApply: true", "launch"),
        ("alwaysApply: True", "on-request"),
    ],
)
def test_cursor_reads_its_front_matter_line_by_line(repo, header, arrives):
    repo.write({".cursor/rules/r.mdc": f"---\n{header}\n---\nText.\n"})
    assert arrivals(repo, "cursor", "src/a.py")[".cursor/rules/r.mdc"][0] == arrives


def test_copilot_takes_a_negation_for_every_other_file(repo):
    path = ".github/instructions/r.instructions.md"
    assert arrivals(repo.write({path: document(applyTo="**/*.ts,!gen/**")}), "copilot", "a.py")[path][1] == 1
