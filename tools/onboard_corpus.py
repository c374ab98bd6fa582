"""onboard_corpus.py CORPUS [KEEP]: runs and checks `instructc init` on each archive in CORPUS/repos.

CORPUS/audit.py finds lost lines. The results stay in the folder KEEP, if one is given.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INSTRUCTC = str(Path(sys.executable).with_name("instructc"))


def run(repo, *command):
    return subprocess.run(command, cwd=repo, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def problems(corpus, repo):
    start = time.monotonic()
    run(repo, INSTRUCTC, "init", "--dry-run")
    seconds = time.monotonic() - start
    audit = run(repo, sys.executable, corpus / "audit.py", repo, "--", INSTRUCTC, "init")
    print(f"{repo.name:42} {seconds:4.1f} s  {audit.stdout.splitlines()[-1]}")
    if audit.returncode:
        yield audit.stdout
        return
    if run(repo, INSTRUCTC, "check").returncode:
        yield "check fails"
    for command in ("init", "absorb", "build"):
        result = json.loads(run(repo, INSTRUCTC, command, "--format", "json").stdout)
        if result["changes"]:
            yield f"{command} changes {result['changes'][0]['path']}"
    yield from (f"over a limit: {budget}" for budget in result["budgets"] if budget["used"] > budget["limit"])
    yield from (d["message"] for d in result["diagnostics"] if d["code"] == "ignored-output")


def main(corpus, folder):
    failed = False
    for archive in sorted((corpus / "repos").iterdir()):
        subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
        repo = folder / archive.name.split(".tar")[0]
        run(repo, "git", "init")
        for problem in problems(corpus, repo):
            print(f"  {problem}")
            failed = True
    return failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path((sys.argv[2:] or [scratch])[0]).resolve()))
