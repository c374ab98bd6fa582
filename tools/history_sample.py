"""Prints what the checks that use history find in other repositories, so that each finding can be labelled.

    python -m tools.history_sample findings|removals|records CLONE...

findings   `dead-symbol` and `retired-decision` at HEAD and at earlier commits, each finding once
removals   commits that removed a definition which an instruction file named, and whether lint sees that
           with the commit's code and the instruction files from before it
records    commits that changed a record, and whether `suspect-link` would take that for a change

`findings` and `removals` check out other commits, so give them clones that hold no work.
"""

import json
import re
import subprocess
import sys
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from click.testing import CliRunner

from instructc.compiler.cli.group import main
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.source.records.substance import fingerprint
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.syntax.encoding import decode

DAYS_BACK = (0, 15, 30, 60, 90, 120, 180, 270)
MOST_EDITS = 8
MOST_COMMITS = 1000
MOST_REMOVALS = 5
MOST_RECORD_CHANGES = 6
INSTRUCTIONS = ["*AGENTS.md", "*CLAUDE.md", "*GEMINI.md", "*.mdc", "*.claude/rules/*", "*instructions.md"]
CODE = [f"*.{ending}" for ending in ("py", "ts", "tsx", "go", "rs", "java", "cs")]
REMOVED_DEFINITION = re.compile(
    r"^-.*?\b(?:def|class|function|fn|func(?: \(.*?\))?|interface|type|const) (\w{4,})"
)


def git(clone, *arguments):
    done = subprocess.run(["git", "-C", clone, *arguments], capture_output=True)
    return decode(done.stdout, "replace")


def evenly(items, most):
    return items[:: -(-len(items) // most) or 1]


def check_out(clone, commit):
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)


def lint(clone):
    """Each finding of these checks, with its line."""
    result = CliRunner().invoke(main, ["-C", clone, "lint", "--all", "--format", "json"])
    for each in json.loads(result.stdout)["diagnostics"]:
        if each["code"] in ("dead-symbol", "retired-decision"):
            line = Path(clone, each["path"]).read_text("utf-8", "replace").split("\n")[each["line"] - 1]
            yield f"{each['path']}: {each['message']}", line.strip()


def findings(clone):
    now, seen = int(git(clone, "log", "-1", "--format=%ct")), set()
    commits = [
        git(clone, "rev-list", "-1", "--first-parent", f"--before={now - days * 86400}", "HEAD").strip()
        for days in DAYS_BACK
    ]
    # A text is at its stalest just before someone edits it.
    edits = git(clone, "log", "--first-parent", "--format=%P", "--", *INSTRUCTIONS).splitlines()
    commits += (parents.partition(" ")[0] for parents in evenly(edits, MOST_EDITS))
    for commit in dict.fromkeys(filter(None, commits)):
        check_out(clone, commit)
        for finding, line in lint(clone):
            name = finding.partition(": ")[2].partition(";")[0]
            if name not in seen:
                seen.add(name)
                start = max(0, line.find(name.split("`")[1]) - 120) if "`" in name else 0
                print(f"{commit[:8]} {finding}\n    > {line[start : start + 260]}")


def removed_names(clone):
    """Each commit that took the last use of a name from the code, with the first such name and its text."""
    history = git(clone, "log", "-p", "-U0", "--format=", "--", *INSTRUCTIONS)
    ever_named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", history))))
    options = ["--first-parent", f"-{MOST_COMMITS}", "-p", "-U0", "--no-renames", "--format=%x00%H"]
    for patch in git(clone, "log", *options, "--", *CODE).split("\0")[1:]:
        commit, *lines = patch.split("\n")
        added = set(re.findall(r"\w+", " ".join(line for line in lines if line.startswith("+"))))
        removed = {found[1] for found in map(REMOVED_DEFINITION.match, lines) if found}
        for name in sorted((removed & ever_named) - added):
            in_code_span = rf"^[^`]*(`[^`]*`[^`]*)*`([^`]*\W)?{name}(\W[^`]*)?`"
            naming = git(clone, "grep", "-hE", in_code_span, f"{commit}^", "--", *INSTRUCTIONS)
            if naming and not git(clone, "grep", "-lw", name, commit, "--", *CODE):
                start = max(0, naming.find(name) - 100)
                yield commit, name, naming[start : start + 200]
                break


def removals(clone):
    for commit, name, naming in islice(removed_names(clone), MOST_REMOVALS):
        check_out(clone, f"{commit}^")
        git(clone, "read-tree", "-u", "--reset", commit)
        for pattern in INSTRUCTIONS:
            git(clone, "checkout", "HEAD", "--", pattern)
        is_caught = any(f"`{name}` is gone" in finding for finding, _ in lint(clone))
        print("caught" if is_caught else "MISSED", commit[:8], name, repr(naming))


def records(clone):
    project = load_project(as_if_set_up(Checkout(Workspace(clone))), [])
    files = [each.path for each in project.source.documents if each.is_reason and each.id in project.live]
    log = git(clone, "log", "--no-merges", "--diff-filter=M", "--name-only", "--format=%x00%H", "--", *files)
    changes = [entry.split()[:2] for entry in log.split("\0")[1:]] if files else []
    for commit, path in evenly(changes, MOST_RECORD_CHANGES):
        old, new = (git(clone, "show", f"{each}:{path}") for each in (f"{commit}^", commit))
        print("FLAGGED" if fingerprint(old) != fingerprint(new) else "passed", commit[:8], path)
        diff = list(unified_diff(old.split("\n"), new.split("\n"), n=0, lineterm=""))[2:]
        lines = [line for line in diff if line[1:].strip() and not line.startswith("@")]
        print(*(f"    {line[:150]}" for line in lines[:4]), f"    ({len(lines)} lines)", sep="\n")


def sample(job, clone):
    print(f"== {Path(clone).name}", flush=True)
    head = git(clone, "rev-parse", "HEAD").strip()
    try:
        {each.__name__: each for each in (findings, removals, records)}[job](clone)
    finally:
        check_out(clone, head)


if __name__ == "__main__":
    for clone in sys.argv[2:]:
        sample(sys.argv[1], clone)
