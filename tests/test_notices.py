"""A remark about a choice in the source is made once."""

import subprocess
import sys

import pytest

from tests.repo import bullets


def crowded(repo):
    return repo.add("big", bullets("big", 150)).add("low", bullets("low", 100), priority="low")


def folded(repo):
    for number in range(220):
        repo.add(f"w{number}", when=f"doing task {number}")
    return repo


CAUSES = {
    "stepped-down": crowded,
    "folded-pointers": folded,
    "widened-agents": lambda repo: repo.add("needs", requires="own"),
    "no-reader": lambda repo: repo.add("own", agents=["zed"]),
    "agent-overlap": lambda repo: repo.config(version=2, agents=["claude", "codex", "cursor", "copilot"]),
}


@pytest.mark.parametrize("code", CAUSES)
def test_only_the_build_that_brings_it_about_remarks_on_it(repo, code):
    repo.config(version=2).add("own", agents=["claude"]).add("py", scope="*.py")
    assert repo.build() == []
    CAUSES[code](repo)
    assert code in repo.codes("check", status=1)
    assert code in repo.codes("build")
    assert repo.codes("build") == repo.codes("check") == []
    assert repo.add("py", "Edited.", scope="*.py").add("other").codes("build") == []
    assert code in repo.codes("lint", "--all")


def test_a_document_that_steps_down_again_is_remarked_on_again(repo):
    crowded(repo).build()
    assert repo.add("big").build() == []
    assert crowded(repo).codes("build") == ["stepped-down"]


def test_the_cache_does_not_repeat_a_remark(repo):
    crowded(repo).write({f"folder{number}/x": "" for number in range(300)})
    command = [sys.executable, "-m", "instructc", "build"]
    first, second = (subprocess.check_output(command, cwd=repo.root, text=True) for _ in range(2))
    assert repo.has(".instructions/.state/stamp")
    assert "stepped-down" in first
    assert "stepped-down" not in second


@pytest.mark.parametrize(
    "keys",
    [
        {"agents": ["claude", "zed"]},
        {"agents": ["claude"], "servers": {"docs": {"command": "docs", "agents": ["codex"]}}},
    ],
)
def test_a_remark_at_the_config_comes_once(repo, keys):
    repo.config(version=2).add("a").build()
    repo.config(version=2, **keys).add("subagents/reviewer", description="Reviews a change.")
    assert "no-reader" in repo.codes("build")
    assert "no-reader" not in repo.add("a", "Changed.").codes("build")
