"""Records what a release stores and offers, for tests/test_release.py, which holds later code to it.

Run it with the Python that has the release installed, and never record a release again:

    ENV/bin/python tools/record_release.py > tests/data/release-VERSION/record.json
"""

import dataclasses
import inspect
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click
from click.testing import CliRunner, Result

import instructc
from instructc.compiler.cli.group import main

Files = Mapping[str, str | dict[str, str]]
"""By path: a text, or `{"link": target}`."""

CONFIG = """\
version: 1
title: Shop
agents: [claude, codex, cursor, gemini, windsurf]
vars: {python: "3.12"}
limits:
  claude: {launch_lines: 45}
"""
SOURCE = {
    ".instructions/config.yaml": CONFIG,
    ".instructions/guides/overview.md": "---\npriority: must\ntags: [start]\n---\nA small shop.\n",
    ".instructions/guides/history.md": "---\npriority: low\n---\n# History\n\n"
    + "".join(f"- Milestone {number}.\n" for number in range(50)),
    ".instructions/guides/deploying.md": "---\nwhen: Deploying\n---\n# Deploying\n\nTag the commit first.\n",
    ".instructions/rules/api.md": "---\nscope: api/**\n---\n# API\n\nReturn problem details.\n",
    ".instructions/rules/python.md": '---\nscope: "*.py"\n---\n# Python\n\nAnnotate each function.\n',
    ".instructions/rules/planning.md": "---\nagents: claude\n---\n# Planning\n\nPlan before you edit.\n",
    ".instructions/rules/client.md": "---\nscope: gen/**\nimplements: 0001-generate\n"
    "enforce:\n  deny_edit: gen/**\n  deny_command: git push --force\n---\n"
    "# The client\n\nNever edit the client by hand.\n",
    ".instructions/decisions/0001-generate.md": "# Generate the client\n\nBecause a copy drifts.\n",
    ".instructions/decisions/0002-publish.md": "# Publish the client\n\nBecause others need it.\n",
    ".instructions/memory/database.md": "---\nkind: feedback\n---\n# Real database\n\nDo not mock it.\n\n"
    "**Why:** a mock hid a fault.\n",
    ".instructions/skills/release/SKILL.md": "---\nname: release\ndescription: Cut a release.\n---\n"
    "Follow [the steps](steps.txt).\n",
    ".instructions/skills/release/steps.txt": "Tag, then publish.\n",
    ".claude/settings.json": '{"model": "opus", "permissions": {"deny": ["Read(.env)"]}}\n',
    "api/orders.py": "",
    "gen/client.ts": "",
}
WHOLE_CONFIG = """\
inject: true
servers: {docs: {command: docs-server}}
hooks: {format: {event: after-edit, scope: "*.py", run: tools/format}}
packs: {acme: {source: ./acme}}
in_place: [web/AGENTS.md]
sources: [{path: docs/adr, listed: false}]
"""
WHOLE_SET_UP = {
    ".instructions/config.yaml": CONFIG.replace("version: 1", "version: 2") + WHOLE_CONFIG,
    ".instructions/subagents/reviewer.md": "---\ndescription: Reviews a change.\n---\nReview it.\n",
    ".instructions/commands/tag.md": "---\ndescription: Tags a commit.\n---\nTag $ARGUMENTS.\n",
    "acme/rules/secrets.md": "# Secrets\n\nCommit no secret.\n",
    ".instructions/rules/logging.md": "---\nscope: api/**\nimplements: 0003-logs\n"
    "enforce: {deny_text: print, examples: {bad: print(1)}}\n---\n# Logging\n\nNever print.\n",
    "api/pyproject.toml": "",
    "docs/adr/0003-logs.md": "# Structured logs\n\nStatus: accepted\n\nBecause they are searched.\n",
    "web/AGENTS.md": "Name each prop.\n",
}
REPOSITORIES = {
    "default": SOURCE | WHOLE_SET_UP,
    "linked": SOURCE | {".instructions/config.yaml": CONFIG + "claude: {entry: symlink}\n"},
}

_NEW_RULE = {".instructions/rules/new.md": "# New\n\nSee `api/gone.py`.\n"}
_FAULTY = {".instructions/rules/bad.md": "---\nrequires: nothing\n---\nText.\n"}
_CYCLE = {
    ".instructions/rules/one.md": "---\nrequires: two\n---\nOne.\n",
    ".instructions/rules/two.md": "---\nrequires: one\n---\nTwo.\n",
}
_HAND_WRITTEN = {".claude/rules/python.md": "Mine.\n"}
_NOTE = {".claude/agent-memory/reviewer/tabs.md": "---\ntype: feedback\ndescription: Tabs\n---\nUse tabs.\n"}
_NARROWED = {".instructions/rules/planning.md": "---\nagents: claude\nwhen: Planning\n---\nPlan first.\n"}
_PACK_EDIT = {"acme/rules/secrets.md": "# Secrets\n\nCommit no key.\n"}
_PRINTS = {"api/orders.py": "print(1)\nprint(2)  # instructc-allow logging: a banner\n"}
RUNS: list[tuple[str, Files]] = [
    ("init --format json", {"AGENTS.md": "# Shop\n\nA small shop.\n"}),
    ("build --format json", _NEW_RULE),
    ("build --dry-run --format json", _NEW_RULE),
    ("build --format json", _FAULTY),
    ("build --format json", _CYCLE),
    ("build --format json", _HAND_WRITTEN),
    ("build --force --format json", _HAND_WRITTEN),
    ("build --no-such-flag", {}),
    ("check --format json", {}),
    ("check --format json", _NEW_RULE),
    ("check --format sarif", _NEW_RULE),
    ("check --format github", _NEW_RULE),
    ("absorb --format json", {}),
    ("explain --format json", {}),
    ("explain api/orders.py --agent claude --text --format json", {}),
    ("explain --agent nobody", {}),
    ("lint --format json", _NEW_RULE),
    ("lint --all --strict --format json", _NEW_RULE),
    ("lint --all --format sarif", _NEW_RULE),
    ("help dead-link", {}),
    ("help no-such-code", {}),
    ("new rule Naming --scope api/** --format json", {}),
    ("supersede 0001-generate 0002-publish --format json", {}),
    ("mv python typing --format json", {}),
    ("list --format json", {}),
    ("show client --format json", {}),
    ("show 0001-generate --format json", {}),
    ("show nothing --format json", {}),
    ("graph --all --format json", {}),
    ("report", {}),
    ("guard --diff HEAD --format json", {}),
    ("guard --diff HEAD --format json", {"gen/client.ts": "edited\n"}),
    ("guard --diff nowhere", {}),
    ("memory list --format json", _NOTE),
    ("memory promote tabs --format json", _NOTE),
    ("lint --fix --format json", _NEW_RULE),
    ("diff --format json", _NEW_RULE),
    ("diff --strict --format json", _NARROWED),
    ("slim --format json", {}),
    ("eject --format json", {}),
    ("pack list --outdated --format json", _PACK_EDIT),
    ("pack update --format json", _PACK_EDIT),
    ("pack add other ./other --format json", {"other/rules/logs.md": "# Logs\n\nLog no address.\n"}),
    ("pack remove acme --format json", {}),
    ("init --in-place --format json", {"AGENTS.md": "# Shop\n\nA small shop.\n"}),
    ("affected --format json", _PRINTS),
    ("affected --path api --format markdown", {}),
    ("confirm logging --format json", {}),
    ("list --coverage --format json", {}),
    ("guard --diff HEAD --only-checks --format sarif", _PRINTS),
    ("guard --all --format json", _PRINTS),
]
"""Each command line, and the files that are written just before it."""


def write_files(root: Path, files: Files) -> None:
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        else:
            path.symlink_to(content["link"])


def read_files(root: Path) -> Files:
    """All that a person would commit."""
    files: dict[str, str | dict[str, str]] = {}
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if path.is_symlink():
            files[name] = {"link": os.readlink(path)}
        elif path.is_file() and not name.startswith(".instructions/.state/"):
            files[name] = path.read_bytes().decode()
    return files


def invoke(root: Path, line: str) -> Result:
    return CliRunner().invoke(main, ["-C", str(root), *line.split()], catch_exceptions=False)


def build(root: Path, files: Files) -> None:
    write_files(root, files)
    result = invoke(root, "build")
    if result.exit_code:
        raise RuntimeError(result.output)


def run(root: Path, stored: Files, line: str, edits: Files) -> dict[str, Any]:
    """The exit status and the JSON's types, on the stored repository once built and committed.

    `init` gets only the edits, as it refuses a repository that has a source tree.
    """
    if not line.startswith("init"):
        build(root, stored)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
            subprocess.run([*git, *step], cwd=root, check=True, capture_output=True)
    write_files(root, edits)
    result = invoke(root, line)
    types = []
    if line.endswith(("json", "sarif")) and result.stdout:
        types = sorted(set(_types_in(json.loads(result.stdout), "$")))
    return {"status": result.exit_code, "types": types}


def _types_in(value: object, path: str) -> Iterator[str]:
    yield f"{path}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _types_in(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _types_in(item, f"{path}[]")


def command_line(command: click.Command = main, name: str = "instructc") -> Iterator[str]:
    """One line for each command, argument, flag and choice, and for each that may be left out."""
    yield name
    position = 0
    for parameter in command.params:
        spellings = [*parameter.opts, *parameter.secondary_opts]
        if isinstance(parameter, click.Argument):
            position += 1
            spellings = [f"argument {position}"]
        for spelling in spellings:
            yield f"{name} {spelling}: {'flag' if getattr(parameter, 'is_flag', False) else 'value'}"
            if not parameter.required:
                yield f"{name} {spelling}: optional"
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{name} {spelling}: choice {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from command_line(command.get_command(context, each), f"{name} {each}")


def api(root: Path) -> Iterator[str]:
    """One line for each public name and parameter, and for each attribute of what `compile_tree` returns."""
    for name in instructc.__all__:
        value = getattr(instructc, name)
        yield f"{name}: {type(value).__name__}"
        if callable(value):
            yield from _parameters(name, value)
    yield from _attributes(instructc.compile_tree(root), "result")
    write_files(root, _CYCLE)
    yield from _attributes(instructc.compile_tree(str(root)), "faulty result")


def _parameters(name: str, function: Any) -> Iterator[str]:
    required = []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name}({parameter.name}): by keyword"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}): at position {position}"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
    yield f"{name} requires: {', '.join(required)}"


def _attributes(value: Any, path: str) -> Iterator[str]:
    yield f"{path}: {type(value).__name__}"
    if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
        for name in dir(value):
            if not name.startswith("_") and not callable(getattr(value, name)):
                yield from _attributes(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, Mapping):
        for item in value.values():
            yield from _attributes(item, f"{path}[]")
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _attributes(item, f"{path}[]")


def record(scratch: Path) -> dict[str, Any]:
    repositories = {}
    for name, source in REPOSITORIES.items():
        write_files(scratch / name, source)
        if "acme/rules/secrets.md" in source:
            invoke(scratch / name, "pack update")
        build(scratch / name, {})
        repositories[name] = read_files(scratch / name)
    runs = []
    for number, (line, edits) in enumerate(RUNS):
        answer = run(scratch / str(number), repositories["default"], line, edits)
        runs.append({"line": line, "edits": edits, **answer})
    return {
        "version": instructc.__version__,
        "repositories": repositories,
        "command_line": sorted(command_line()),
        "runs": runs,
        "api": sorted(set(api(scratch / "linked"))),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # No personal file of an agent's or of git's may reach the record.
        search_path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=search_path, HOME=os.path.join(folder, "home"), GIT_CONFIG_NOSYSTEM="1")
        print(json.dumps(record(Path(folder)), indent=1))
