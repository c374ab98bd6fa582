"""`init` adopts the files that people write by hand for each agent."""

import pytest

from tests.repo import document
from tests.test_agents import arrivals

TEXT = "Keep the ZZ ledger balanced."
PLAIN = f"{TEXT}\n"
AT_LAUNCH, ON_READ = ("launch", 1), ("on-read", 1)


@pytest.mark.parametrize(
    ("agent", "path", "text", "arrives"),
    [
        ("roo", ".roo/rules/ledger.md", PLAIN, AT_LAUNCH),
        ("roo", ".roo/rules/deep/ledger.txt", PLAIN, AT_LAUNCH),
        ("roo", ".roorules", PLAIN, AT_LAUNCH),
        ("gemini", ".gemini/GEMINI.md", PLAIN, AT_LAUNCH),
        ("cline", ".cline/rules/ledger.md", PLAIN, AT_LAUNCH),
        ("cline", ".cline/rules/ledger.txt", PLAIN, AT_LAUNCH),
        ("kilo", ".kilo/rules/ledger.md", PLAIN, ("never", 0)),
        ("kilo", ".kilocode/rules/ledger.md", PLAIN, AT_LAUNCH),
        ("qwen", "QWEN.md", PLAIN, AT_LAUNCH),
        ("qwen", "src/QWEN.md", PLAIN, ON_READ),
        ("qwen", ".qwen/rules/ledger.md", document(TEXT, paths=["src/**"]), ON_READ),
        ("pi", ".pi/APPEND_SYSTEM.md", PLAIN, AT_LAUNCH),
        ("augment", ".augment-guidelines", PLAIN, AT_LAUNCH),
        ("augment", ".augment/rules/ledger.md", document(TEXT, type="always_apply"), AT_LAUNCH),
        (
            "augment",
            ".augment/rules/ledger.md",
            document(TEXT, type="agent_requested", description="Booking"),
            ("on-request", 0),
        ),
        ("antigravity", ".agents/rules/ledger.md", document(TEXT, trigger="always_on"), AT_LAUNCH),
        ("antigravity", ".agent/rules/ledger.md", document(TEXT, trigger="glob", globs="src/*.py"), ON_READ),
        ("devin-cli", ".devin/global_rules.md", PLAIN, AT_LAUNCH),
    ],
)
def test_init_adopts_the_file_and_its_agent_gets_the_text(repo, agent, path, text, arrives):
    repo.write({"AGENTS.md": "Build with make.\n", "src/a.py": "", path: text}).run("init")
    repo.run("check")
    assert agent in repo.read(".instructions/config.yaml")
    listed = repo.json("list")["documents"]
    (id,) = (each["id"] for each in listed if TEXT in repo.read(each["path"]))
    assert arrivals(repo, agent, "src/a.py")[id] == arrives


def test_a_file_without_a_trigger_is_not_antigravitys_and_stays(repo):
    repo.write(
        {"AGENTS.md": "Build with make.\n\n@.agents/rules/ledger.md\n", ".agents/rules/ledger.md": PLAIN}
    )
    assert arrivals(repo, "antigravity")[".agents/rules/ledger.md"] == ("never", 0)
    repo.run("init")
    assert repo.read(".agents/rules/ledger.md") == PLAIN
    assert "antigravity" not in repo.read(".instructions/config.yaml")
    assert TEXT in repo.run("explain", "--agent", "claude", "--text")
