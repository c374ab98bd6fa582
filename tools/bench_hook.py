"""Times the hook beside a bare Python's start, with 1,000 injected rules that also deny and check.

The command is that of the agent's entry, with its shell and git. Both use one empty virtual environment.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

RUNS = 100
FILE = "packages/p3/src/a.ts"
RULE = """---
scope: packages/p{0}/**/*.ts
priority: must
enforce:
  deny_edit: packages/p{0}/gen/**
  deny_read: packages/p{0}/*.pem
  deny_command: npm run deploy-{0}
  deny_text: 'console[.]log'
---
Rule {0}.
"""
CALLS = {
    "a read": ("read_file", {"file_path": FILE}),
    "an edit": ("write_file", {"file_path": FILE, "content": "export {};\n"}),
    "a command that reads": ("run_shell_command", {"command": f"sed -n '1,80p' {FILE} && git status"}),
    "a command that may write": ("run_shell_command", {"command": "npm run test"}),
}


def write_tree(folder):
    files = {".instructions/config.yaml": "agents: [gemini]\ninject: true\n", FILE: ""}
    files |= {f".instructions/rules/r{number}.md": RULE.format(number) for number in range(1000)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    subprocess.run(["instructc", "build"], cwd=folder, check=True, capture_output=True)
    for arguments in (
        ["add", "--all"],
        ["-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm."],
    ):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


def seconds(command, folder, message):
    environment = os.environ | {
        "TMPDIR": str(folder.parent),
        "PATH": f"{folder.parent}/bin:{os.defpath}",
    }
    text = json.dumps(message)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, input=text, text=True, capture_output=True)
    elapsed = time.perf_counter() - start
    if done.returncode or "instructc guard:" in done.stderr:
        sys.exit(done.stderr)
    return elapsed


def main(folder):
    write_tree(folder)
    venv.create(folder.parent, symlinks=True)
    [group] = json.loads((folder / ".gemini/settings.json").read_text())["hooks"]["BeforeTool"]
    entry = ["sh", "-c", group["hooks"][0]["command"]]
    runs = {"`python -c pass`": (["python3", "-c", "pass"], {})}
    for name, (tool, given) in CALLS.items():
        for event in ("Before", "After"):
            message = {"hook_event_name": f"{event}Tool", "tool_name": tool, "tool_input": given}
            runs[f"{event} {name}"] = (entry, message)
    times = {name: [] for name in runs}
    for number in range(RUNS):
        for name, (command, message) in runs.items():
            # A new conversation each time, so that every call has a text to give.
            times[name].append(seconds(command, folder, message | {"session_id": f"{name} {number}"}))
    bare = min(times["`python -c pass`"])
    print("\n| The hook, at 1,000 rules | Time | To a bare start |\n|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {min(each) * 1000:.1f} ms | {min(each) / bare:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "tree"))
