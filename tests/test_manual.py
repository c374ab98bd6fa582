"""The commands of the manual and of the README, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.packs import Pack
from tests.repo import PROJECT, Repo, bullets

OVERGROWN = f"""\
# Shop

An online shop. Run `make test` before each commit.

## Working in `api/`

{bullets("Validate the request of endpoint", 120)}

## Glossary

{bullets("The meaning of term", 150)}
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text("utf-8"))


def shell(repo, script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [shutil.which("bash"), "-ec", script]
    done = subprocess.run(
        command, cwd=repo.root, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, script + done.stdout + done.stderr
    return done.stdout


def test_the_manual_takes_a_long_file_to_a_slim_one_with_a_pack(repo):
    repo.write({"AGENTS.md": OVERGROWN, "api/orders.py": "", "Makefile": "test:\n\ttrue\n"}).commit()
    pack = Pack(repo).add("rules/secrets", "Commit no secret.").release("v1.0.0")
    repo.git("config", "--global", "user.name", "test")
    repo.git("config", "--global", "user.email", "test@example.com")
    repo.git(
        "config",
        "--global",
        f"url.{pack.root.as_uri()}.insteadOf",
        "https://example.com/acme/instructions.git",
    )

    *steps, update = blocks("docs/manual.md", "sh")
    for step in steps:
        shell(repo, step)
        assert repo.git("status", "--porcelain").stdout == ""
    pack.add("rules/secrets", "Log no secret.").release("v1.1.0")
    assert "+Log no secret." in shell(repo, update)

    repo.run("check")
    assert "Log no secret." in repo.read("AGENTS.md")
    assert repo.read("AGENTS.md").count("\n") <= 200
    assert "endpoint 119" in repo.run("explain", "api/orders.py", "--agent", "codex", "--text")
    assert "term 149" in repo.read(".instructions/guides/glossary.md")


def replay(repo, session):
    """Runs each command of a `console` block, and compares its output. `...` stands for any text."""
    commands = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", session)
    for command, shown in commands:
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        printed = shell(repo, f"({command}) 2>&1 || [ $? = 1 ]")
        assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"{command}\n{printed}"
    return [command for command, _ in commands]


def test_the_page_on_lint_shows_real_output(repo):
    repo.write(
        {"AGENTS.md": "The routes are in `src/routes.py`.\n", "src/routes.py": "ROUTES = []\n"}
    ).commit()
    assert len(replay(repo, "".join(blocks("docs/lint.md", "console")))) == 3


def test_one_decision_goes_from_proposal_to_reversal_and_ends_as_in_the_example(repo):
    repo.write({".instructions/config.yaml": ""}).commit()
    repo.git("config", "user.name", "test")
    repo.git("config", "user.email", "test@example.com")
    page = (PROJECT / "docs/decisions.md").read_text("utf-8")
    for language, path, text in re.findall(r"(?ms)^```(\w+)(?: title=(\S+))?\n(.*?)^```", page):
        if path:
            repo.write({path: text})
        elif language == "console":
            replay(repo, text)

    repo.run("check")
    example, old = Repo(PROJECT / "examples/monorepo"), ".instructions/decisions/0001-decimal-amounts.md"
    assert repo.read(old) == example.read(old)
    for path in (".instructions/decisions/0002-integer-cents.md", ".instructions/rules/money.md"):
        assert repo.read(path).split("---\n")[2] == example.read(path).split("---\n")[2]


@pytest.mark.parametrize(("example", "part"), [("checks", slice(3)), ("onboarding/before", slice(3, None))])
def test_the_readme_shows_real_output(tmp_path, example, part):
    repo = Repo(shutil.copytree(PROJECT / "examples" / example, tmp_path / "repo")).commit()
    assert replay(repo, "".join(blocks("README.md", "console")[part]))


@pytest.mark.skipif(not Path(sys.executable).with_name("ruff").exists(), reason="ruff is not installed")
def test_the_example_runs_ruff_on_the_added_lines(tmp_path):
    repo = Repo(shutil.copytree(PROJECT / "examples/checks", tmp_path / "repo"))
    blind = "try:\n    send()\nexcept Exception:\n    pass\n"
    repo.append("jobs/invoices.py", blind).commit().append("jobs/invoices.py", blind)
    assert re.findall(r"\n --> (\S+)", shell(repo, "! instructc guard --diff HEAD")) == ["jobs/invoices.py:9"]


def test_the_config_in_the_reference_builds(repo):
    [config] = blocks("docs/source-format.md", "yaml")
    repo.write({".instructions/config.yaml": config, "docs/adr/0001-a.md": "# A\n\nDo it.\n"}).build()
    assert "# Shop" in repo.read("AGENTS.md")
