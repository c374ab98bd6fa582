"""The repositories that the benchmarks run on. Each is a mapping of paths to texts."""

import json
import shutil
import subprocess

PACKAGES = 20
FILE = "packages/p3/src/a.ts"
_SCOPES = [None, "**", "**/*.py", "src/**/*.{ts,tsx}", "tests/**"]
_CODE = {f"packages/p{n}/{name}": "" for n in range(PACKAGES) for name in ("a.py", "src/a.ts", "tests/a.py")}
_RULES_A_DECISION = 50


def document(body, **keys):
    header = "".join(f"{key}: {value}\n" for key, value in keys.items() if value)
    return f"---\n{header}---\n{body}"


def config(**keys):
    settings = {"version": 2, "overflow": "fit", "agents": ["claude", "codex", "cursor"], **keys}
    return {".instructions/config.yaml": json.dumps(settings, indent=1)}


def _rules(count):
    """The number, scope and text of each. One in five has no scope; the rest are spread over the packages."""
    for number in range(count):
        tail = _SCOPES[number % len(_SCOPES)]
        scope = json.dumps([f"packages/p{number // len(_SCOPES) % PACKAGES}/{tail}"]) if tail else ""
        points = (f"- Point {number}.{n}: check the arguments, and report what is wrong.\n" for n in range(4))
        yield number, scope, f"## Rule {number}\n\n{''.join(points)}"


def instructc(count):
    """One rule in ten implements a decision, so that the graph has work to do."""
    files = _CODE | config()
    for number, scope, body in _rules(count):
        decision = f"d{number // _RULES_A_DECISION}"
        files[f".instructions/decisions/{decision}.md"] = f"# Choice {decision}\n\nCallers get the cause.\n"
        reason = decision if number % 10 == 1 else ""
        text = document(body, summary=f"Rule {number}", scope=scope, implements=reason)
        files[f".instructions/rules/r{number}.md"] = text
    return files


def rulesync(count):
    settings = {"targets": ["claudecode", "codexcli", "cursor"], "features": ["rules"], "delete": True}
    files = {
        "rulesync.jsonc": json.dumps(settings),
        ".rulesync/rules/root.md": document("# Bench\n", root="true"),
    }
    for number, scope, body in _rules(count):
        reach = {"globs": scope} if scope else {"cursor": "{alwaysApply: true}"}
        files[f".rulesync/rules/r{number}.md"] = document(body, description=f"Rule {number}", **reach)
    return _CODE | files


def ruler(count):
    settings = (
        'default_agents = ["claude", "codex", "cursor"]\nmcp.enabled = false\ngitignore.enabled = false\n'
    )
    files = {f".ruler/r{number}.md": f"{scope}\n\n{body}" for number, scope, body in _rules(count)}
    return _CODE | files | {".ruler/ruler.toml": settings}


def write(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def create(files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    write(files, folder)


def git(folder, *arguments):
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Base")
