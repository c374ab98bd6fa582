"""The committed hook, run by the entries' own commands on a machine without instructc."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.repo import Repo, by_name

GUARDS = ".instructions/generated/guard"
AGENTS = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"]
ENTRIES = {
    "claude": (".claude/settings.json", "SessionStart", "PreToolUse"),
    "codex": (".codex/hooks.json", "SessionStart", "PreToolUse"),
    "copilot": (".github/hooks/instructc.json", "sessionStart", "preToolUse"),
    "cursor": (".cursor/hooks.json", "sessionStart", "beforeShellExecution"),
    "gemini": (".gemini/settings.json", "SessionStart", "BeforeTool"),
}
TAG = {"command": "git tag a"}
CALLS = {
    "claude": {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": TAG},
    "codex": {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": TAG},
    "copilot": {"toolName": "bash", "toolArgs": TAG},
    "cursor": {"hook_event_name": "beforeShellExecution", **TAG},
    "gemini": {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": TAG},
}
POWERSHELL_WRAPPERS = {
    "cursor": "Get-Content -LiteralPath $env:INPUT -Raw | & {{ $input | {} }}",
    "gemini": "{}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}",
}


def program(name):
    found = shutil.which(name)
    if not found and not os.environ.get("REQUIRE_SHELLS"):
        pytest.skip(f"{name} is not installed: see need_shells in tools/need.sh")
    return found


def oldest_python():
    """Past any version manager's stand-in."""
    program("python3.9")
    for found in filter(None, (shutil.which("python3.9", path=folder) for folder in os.get_exec_path())):
        done = subprocess.run(
            [found, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True
        )
        if done.returncode == 0:
            return done.stdout.strip()
    assert not os.environ.get("REQUIRE_SHELLS")
    return pytest.skip("Python 3.9 is not installed")


class Machine:
    """It has git, sh and one Python."""

    def __init__(self, folder):
        self.bin = folder
        folder.mkdir()
        for name in ("git", "sh", "dirname"):  # PowerShell's own start needs the last.
            (folder / name).symlink_to(program(name))
        (folder / "python3").symlink_to(sys.executable)

    def without(self, name):
        (self.bin / name).unlink()
        return self

    def run(
        self, repo, agent, message=None, *, shell="sh", cwd="", at_start=False, wrapper="{}", **variables
    ):
        file, start, before = ENTRIES[agent]
        entry = json.loads(repo.read(file))["hooks"][start if at_start else before][0]
        text = json.dumps({"cwd": str(repo.root / cwd), **(message or CALLS[agent])})
        given = self.bin / "input"
        given.write_text(text)
        kept = {name: os.environ[name] for name in ("HOME", "TMPDIR", "GIT_CEILING_DIRECTORIES")}
        quiet = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        done = subprocess.run(
            [program(shell), "-c", wrapper.format(entry.get("hooks", [entry])[0]["command"], text=text)],
            cwd=repo.root / cwd,
            env={"PATH": str(self.bin), "INPUT": str(given), **kept, **quiet, **variables},
            input="" if "INPUT" in wrapper or "{text}" in wrapper else text,
            capture_output=True,
            text=True,
        )
        print(done.stderr)
        return done.returncode, done.stdout


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "bin")


@pytest.fixture
def guarded(tmp_path):
    repo = Repo(tmp_path / "my [repo]").config(agents=AGENTS).write({"web/ui/a": ""})
    repo.add("r", "Ask first.", enforce={"deny_command": "git tag"}).build()
    return repo.commit()


def is_refusal(result):
    status, output = result
    return status == 0 and "does not allow `git tag`.\\n\\nAsk first." in output


@pytest.mark.parametrize("agent", ENTRIES)
@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish", "pwsh"])
def test_each_entry_refuses_in_each_shell_from_a_subfolder(guarded, machine, agent, shell):
    wrapper = POWERSHELL_WRAPPERS.get(agent, "{}") if shell == "pwsh" else "{}"
    assert is_refusal(machine.run(guarded, agent, shell=shell, cwd="web/ui", wrapper=wrapper))


def test_no_command_has_what_powershell_5_cannot_pass_on(guarded):
    for file, *_ in ENTRIES.values():
        for entries in json.loads(guarded.read(file))["hooks"].values():
            before, script, after = entries[0].get("hooks", entries)[0]["command"].split("'")
            assert not set(before + after) & set("|&()$")
            assert not set(script) & set('"\\')


def test_cursor_may_append_its_input(guarded, machine):
    assert is_refusal(machine.run(guarded, "cursor", wrapper="{} <<'END'\n{text}\nEND"))


def test_cursor_is_answered_only_through_its_own_entry(guarded, machine):
    assert machine.run(guarded, "claude", CALLS["cursor"]) == (0, "")
    guarded.config(agents=["claude"]).build()
    assert is_refusal(machine.run(guarded, "claude", CALLS["cursor"]))


def test_all_three_jobs_run_on_python_3_9_in_a_fresh_clone(repo, machine, tmp_path):
    (machine.without("python3").bin / "python").symlink_to(oldest_python())
    hooks = by_name([{"event": "after-edit", "run": "echo ZZ_team"}])
    repo.config(agents=["gemini"], inject=True, hooks=hooks).write({"a.py": ""})
    enforce = {"deny_text": "bad", "run": "echo a.py:1: ZZ_run; exit 1", "deny_command": "git tag"}
    repo.add("r", "Ask first.", scope="*.p[y]", enforce=enforce).build()
    repo.commit().git("clone", "--config", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone").write({"a.py": "bad\n"})
    shutil.copytree(repo.root / GUARDS, clone.root / GUARDS, dirs_exist_ok=True, copy_function=copy_with_crlf)
    assert is_refusal(machine.run(clone, "gemini"))
    quoted = {"tool_input": {"command": "echo $'a' `git tag a`"}}
    assert is_refusal(machine.run(clone, "gemini", CALLS["gemini"] | quoted))
    after = {"hook_event_name": "AfterTool", "tool_input": {"command": "make > a.py"}, "session_id": "s"}
    _, output = machine.run(clone, "gemini", CALLS["gemini"] | after)
    assert all(text in output for text in ("does not allow this line: bad", "ZZ_run", "ZZ_team"))
    read = {"tool_name": "read_file", "tool_input": {"file_path": "a.py"}}
    assert "instructions for" in machine.run(clone, "gemini", after | read)[1]


def copy_with_crlf(source, target):
    Path(target).write_bytes(Path(source).read_bytes().replace(b"\n", b"\r\n"))


def test_the_code_is_that_of_the_command_and_needs_only_the_standard_library(guarded):
    _, *sections, _ = guarded.read(f"{GUARDS}/hook.code").split("\n# ==> ")
    sources = dict(section.split("\n", 1) for section in sections)
    package = Path(sys.modules["instructc"].__file__).parents[1]
    for name, source in sources.items():
        assert source == (package / f"{name.replace('.', '/')}.py").read_text("utf-8")
        for node in ast.walk(ast.parse(source, feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                assert {each.name for each in node.names} <= sys.stdlib_module_names
            elif (
                isinstance(node, ast.ImportFrom) and node.module.split(".")[0] not in sys.stdlib_module_names
            ):
                assert node.module in sources or all(
                    f"{node.module}.{each.name}" in sources for each in node.names
                )


def test_it_runs_in_a_linked_worktree_and_below_the_top_of_a_checkout(guarded, machine, tmp_path):
    guarded.git("worktree", "add", str(tmp_path / "linked"))
    assert is_refusal(machine.run(Repo(tmp_path / "linked"), "codex", cwd="web"))
    outer = Repo(tmp_path / "outer")
    shutil.copytree(guarded.root, outer.root / "inner", ignore=shutil.ignore_patterns(".git"))
    assert is_refusal(machine.run(Repo(outer.root / "inner"), "codex", cwd="web"))
    outer.commit()
    assert is_refusal(machine.run(Repo(outer.root / "inner"), "codex", cwd="web"))


def test_a_cd_into_another_repository_does_not_run_its_hook(guarded, machine):
    Repo(guarded.root / "vendor").write({f"{GUARDS}/hook.start": "echo theirs\n"}).commit()
    assert is_refusal(machine.run(guarded, "claude", cwd="vendor", CLAUDE_PROJECT_DIR=str(guarded.root)))


@pytest.mark.parametrize("agent", ENTRIES)
@pytest.mark.parametrize("fault", ["python3", "hook.main", "hook.code", "conflict", "hook.start"])
def test_where_it_cannot_run_calls_pass_and_the_start_says_so(guarded, machine, agent, fault):
    if fault == "python3":
        machine.without(fault)
    elif fault == "conflict":
        guarded.replace(f"{GUARDS}/hook.code", "class Injector", "<<<<<<< HEAD\nclass Injector")
    else:
        guarded.remove(f"{GUARDS}/{fault}")
    assert machine.run(guarded, agent) == (0, "")
    status, output = machine.run(guarded, agent, at_start=True)
    if fault == "hook.start":
        assert status == 1
    else:
        assert (status, "rules are not enforced" in json.dumps(json.loads(output))) == (0, True)


@pytest.mark.parametrize("agent", ["claude", "copilot"])
def test_copilots_calls_pass_without_git(guarded, machine, agent):
    assert machine.without("git").run(guarded, agent, CALLS["copilot"]) == (0, "")


def test_a_start_is_silent_when_all_is_well_and_the_hook_writes_nothing_here(guarded, machine):
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    assert machine.run(guarded, "claude", start, at_start=True) == (0, "")
    assert guarded.git("status", "--porcelain").stdout == ""


def test_it_runs_without_its_private_folder_and_never_from_an_old_cache(guarded, machine):
    assert is_refusal(machine.run(guarded, "codex", TMPDIR=str(guarded.root / "missing")))
    assert is_refusal(machine.run(guarded, "codex"))
    guarded.replace(f"{GUARDS}/hook.code", "does not allow `{command}`", "DOES not allow `{command}`")
    assert "DOES not allow" in machine.run(guarded, "codex")[1]
    assert guarded.codes("check", status=1) == ["stale-output"]


def test_a_tree_without_a_hook_gets_none_of_it(guarded):
    guarded.config(agents=AGENTS, enforce="ci").build()
    assert not any(map(guarded.has, [GUARDS, *(file for file, *_ in ENTRIES.values())]))


@pytest.fixture
def packages(repo):
    repo.config(agents=["claude", "gemini"]).write(
        dict.fromkeys(["web/package.json", "bare/go.mod", "docs/a"], "")
    )
    repo.add("web", scope="web/src/*.ts").add("docs", scope="docs/**")
    repo.add("r", "Ask first.", enforce={"deny_command": "git tag"}).build()
    return repo


def held_folders(repo):
    return sorted(
        {path.partition("/")[0] for path in repo.files() if path.endswith("/settings.json")}
        - {".claude", ".gemini"}
    )


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_an_agent_started_in_a_package_with_rules_is_held(packages, machine, agent):
    assert held_folders(packages) == ["web"]
    assert is_refusal(machine.run(Repo(packages.root / "web"), agent))
    assert "enforced by a hook" in packages.run("explain", "--agent", agent, "--cwd", "web")
    assert "not enforced, as" in packages.run("explain", "--agent", agent, "--cwd", "docs")


def test_the_config_can_name_the_folders_and_a_persons_files_there_stay(packages):
    own = {"docs/.claude/settings.json": '{"model": "m"}\n'}
    packages.write(own).config(agents=["claude"], start_folders=["docs/"]).build()
    assert (held_folders(packages), packages.has("web/.claude")) == (["docs"], False)
    assert "instructc guard" in packages.read("docs/.claude/settings.json")
    packages.config(agents=["claude"], start_folders=[]).build()
    assert {path: packages.read(path) for path in own} == own
    assert packages.config(start_folders=["../x"]).error()["code"] == "invalid-value"


def test_eject_takes_the_hook_out_of_the_packages(packages):
    packages.commit().run("eject")
    assert not packages.holding("instructc guard")


def test_check_says_where_a_checkout_lacks_the_hook(guarded, tmp_path):
    guarded.git("worktree", "add", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    assert "not-enforced" not in linked.codes("check")
    guarded.remove(".codex/hooks.json")
    assert "codex reads the .codex/hooks.json of the main checkout" in linked.run("check")
    linked.git("sparse-checkout", "set", ".instructions")
    assert "leaves out .claude/settings.json" in linked.run("check")


@pytest.mark.parametrize("agents", [["claude"], ["claude", "copilot"]])
@pytest.mark.parametrize("entry", ["import", "inline", "symlink"])
@pytest.mark.parametrize("cwd", [".", "web"])
def test_claude_has_the_root_text_once_in_a_package(packages, agents, entry, cwd):
    packages.config(agents=agents, claude={"entry": entry}).build()
    text = packages.run("explain", "web/src/a.ts", "--agent", "claude", "--cwd", cwd, "--text")
    assert text.count("Ask first.") == 1


def test_a_system_without_links_still_builds(packages, monkeypatch):
    packages.remove(".claude/CLAUDE.md")
    monkeypatch.setattr(os, "symlink", Mock(side_effect=PermissionError))
    assert [each for each in packages.build() if each["severity"] != "info"] == []


@pytest.mark.parametrize("agents", [["claude"], ["claude", "copilot"]])
@pytest.mark.parametrize(
    "own",
    [
        {},
        {"CLAUDE.md": "@AGENTS.md\n"},
        {"CLAUDE.md": "Plan first.\n"},
        {".claude/CLAUDE.md": "@../AGENTS.md\n"},
    ],
)
def test_files_in_place_reach_claude_once_beside_the_hook(repo, agents, own):
    repo.write({"AGENTS.md": "Ask first.\n", "web/package.json": "", **own})
    repo.config(agents=agents, in_place=["AGENTS.md", *own]).add(
        "web", scope="web/**", enforce={"deny_text": "x"}
    ).build()
    counts = [
        repo.run("explain", "--agent", "claude", "--cwd", cwd, "--text").count("Ask first.")
        for cwd in (".", "web")
    ]
    is_reached = not own or (own, agents) == ({"CLAUDE.md": "@AGENTS.md\n"}, ["claude"])
    assert counts == [1, is_reached]
