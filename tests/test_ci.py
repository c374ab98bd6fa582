"""What CI systems get from us: SARIF, the action and the workflows."""

import json
import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.repo import PROJECT, Repo

FIRST_ON_NODE_24 = {
    "actions/checkout": 5,
    "actions/setup-node": 5,
    "actions/setup-python": 6,
    "mamba-org/setup-micromamba": 3,
}


def test_sarif_doubles_braces(repo):
    repo.add("a", priority="{0}")
    (result,) = json.loads(repo.run("check", "--format", "sarif", status=1))["runs"][0]["results"]
    assert "cannot be `{{0}}`" in result["message"]["text"]


def test_every_action_that_we_use_runs_on_node_24():
    files = [
        PROJECT / "action.yml",
        *(PROJECT / "docs").glob("*.md"),
        *(PROJECT / ".github/workflows").iterdir(),
    ]
    used = re.findall(r"uses: (\S+)@v(\d+)", "".join(path.read_text("utf-8") for path in files))
    assert used
    assert [(name, major) for name, major in used if int(major) < FIRST_ON_NODE_24[name]] == []


@pytest.mark.skipif(sys.platform != "linux", reason="the library path is Linux's")
def test_the_action_lets_python_find_its_library_outside_the_hosted_tool_cache(repo):
    needs_library = '#!/bin/sh\ntest -f "${LD_LIBRARY_PATH%%:*}/libpython.so"\n'
    repo.write({"tool/bin/python": needs_library, "tool/lib/libpython.so": ""})
    python = repo.root / "tool/bin/python"
    python.chmod(0o755)
    script = yaml.safe_load((PROJECT / "action.yml").read_text("utf-8"))["runs"]["steps"][-1]["run"]
    environment = {"PATH": os.environ["PATH"], "PYTHON": str(python)}
    assert (
        subprocess.run(["bash", "-ec", script], env=environment, cwd=repo.root, check=False).returncode == 0
    )


def run_action(repo, base, status=0):
    """The step summary and log of a pull request. The script runs with this Python, and installs nothing."""
    python, summary = repo.root.parent / "python", repo.root.parent / "summary"
    python.write_text(f'#!/bin/sh\n[ "$2" = pip ] || exec "{sys.executable}" "$@"\n', "utf-8")
    python.chmod(0o755)
    script = yaml.safe_load((PROJECT / "action.yml").read_text("utf-8"))["runs"]["steps"][-1]["run"]
    inputs = {"PYTHON": str(python), "DIRECTORY": ".", "STRICT": "true", "BASE": base}
    runner = {
        "RUNNER_TEMP": str(repo.root.parent),
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(
        command, env=os.environ | inputs | runner, cwd=repo.root, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return summary.read_text("utf-8") + done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="runs the action's script")
@pytest.mark.parametrize("clone", ["full", "shallow", "shallow, without its remote"])
def test_the_action_puts_the_diff_in_the_summary_and_a_missing_base_fails_nothing(repo, tmp_path, clone):
    repo.add("a").build()
    base = repo.commit().git("rev-parse", "HEAD").stdout.strip()
    repo.git("switch", "-c", "topic")
    repo.add("a", when="asked").build()
    depth = [] if clone == "full" else ["--depth=1"]
    repo.commit().git("clone", *depth, repo.root.as_uri(), str(tmp_path / "clone"))
    checkout = Repo(tmp_path / "clone")
    expected = "| launch | pointer | yes |"
    if clone.endswith("remote"):
        checkout.git("remote", "remove", "origin")
        expected = "No comparison with the base"
    assert expected in run_action(checkout, base)


@pytest.mark.skipif(sys.platform != "linux", reason="runs the action's script")
@pytest.mark.parametrize("depth", [[], ["--depth=1"]])
@pytest.mark.parametrize("changed", ["api/a.py", "web/a.ts"])
def test_the_action_says_what_governs_a_pull_request(repo, tmp_path, changed, depth):
    repo.write({"api/old.py": ""})
    repo.add("decisions/cents", "# Cents").add("money", "# Money", scope="api/**", implements="cents").build()
    base = repo.commit().git("rev-parse", "HEAD").stdout.strip()
    repo.git("switch", "-c", "topic")
    repo.write({changed: ""}).commit().git("clone", *depth, repo.root.as_uri(), str(tmp_path / "clone"))
    summary = run_action(Repo(tmp_path / "clone"), base)
    listed = re.findall(r"(?m)^- \*\*(\w+)\*\* `(\w+)`", summary.partition("### What governs this change")[2])
    assert listed == ([("Rule", "Money"), ("Decision", "Cents")] if changed == "api/a.py" else [])


@pytest.mark.skipif(sys.platform != "linux", reason="runs the action's script")
def test_the_action_annotates_a_line_that_a_check_refuses_in_a_shallow_clone(repo, tmp_path):
    repo.add("a", enforce={"deny_text": "bad"}).write({"a.py": "bad\n"}).build()
    base = repo.commit().git("rev-parse", "HEAD").stdout.strip()
    repo.git("switch", "-c", "topic")
    repo.append("a.py", "bad too\n").commit().git(
        "clone", "--depth=1", repo.root.as_uri(), str(tmp_path / "clone")
    )
    log = run_action(Repo(tmp_path / "clone"), base, status=1)
    assert re.findall(r"::error file=a.py,line=(\d)", log) == ["2"]
