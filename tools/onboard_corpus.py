"""Runs and checks `instructc init` on each archive of a corpus.

For each agent it prints the lines at launch before and after, from `explain --text`, and how many are lost or
doubled. CORPUS/audit.py finds lines that are in no file any more.
With `--all` it runs `init --all` on CORPUS/setups, which setup_audit.py checks.
"""

import argparse
import json
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import yaml

PROJECT = Path(__file__).resolve().parent.parent
INSTRUCTC = str(Path(sys.executable).with_name("instructc"))
SHORTEST_LINE = 15
MOST_SHOWN = 5
CLIENT_SETTINGS = (
    ".mcp.json",
    ".claude/settings*.json",
    ".claude/hooks/**/*",
    ".codex/*.*",
    ".codex/agents/*",
)
CLIENT_PROMPTS = (".*/skills/*/SKILL.md", ".claude/agents/**/*.md", ".claude/commands/**/*.md")


def run(repo, *command):
    return subprocess.run(command, cwd=repo, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def read(path):
    return path.read_text("utf-8-sig", errors="replace")


def wordings(text):
    """How often each line stands in a text, by its words. Headings and lines with imports do not count."""
    text = re.sub(r"(?s)<!--.*?-->|\]\([^()\n]*\)", " ", text)
    lines = (line for line in text.lower().splitlines() if not re.search(r"^\s*#|(^|[\s*_(])@\S", line))
    words = (" ".join(re.findall(r"[^\W_]+", line)) for line in lines)
    return Counter(line for line in words if len(line) >= SHORTEST_LINE)


class Modelled:
    """What agents get at launch, by the reader models."""

    agents = ("claude", "codex", "cursor")
    archives = "*/*.tar.gz"

    def __init__(self, repo):
        self.repo = repo
        self.problems = []

    def launch(self, agent):
        return wordings(run(self.repo, INSTRUCTC, "explain", "--agent", agent, "--text").stdout)


class Real(Modelled):
    """What the real clients send in their first request. Only lines that the repository had count."""

    agents = ("claude", "codex")
    archives = "repos/*.tar.gz"

    def __init__(self, repo):
        super().__init__(repo)
        files = (path for path in repo.rglob("*") if ".git" not in path.parts and path.is_file())
        self._lines = {line for path in files for line in wordings(read(path))}

    def launch(self, agent):
        from tests.conformance.clients import CLIENTS
        from tests.repo import Repo

        settings = client_settings(self.repo)
        if settings:
            sys.exit(f"{settings[0]} may start a server or a hook, so no client is run there.")
        request = CLIENTS[agent].converse(Repo(self.repo))[0]
        without_git_status = re.sub(r"(?m)^\?\? .*", "", request)
        sent = self._of_the_repository(wordings(without_git_status))
        modelled = self._of_the_repository(super().launch(agent))
        self.problems += some(f"only the real {agent} gets", sent - modelled)
        self.problems += some(f"only the model of {agent} gets", modelled - sent)
        return sent

    def _of_the_repository(self, lines):
        return Counter({line: times for line, times in lines.items() if line in self._lines})


def client_settings(repo):
    """The files by which a client could run something of the repository's."""
    settings = [path for pattern in CLIENT_SETTINGS for path in repo.glob(pattern)]
    prompts = (path for pattern in CLIENT_PROMPTS for path in repo.glob(pattern) if path.is_file())
    settings += (path for path in prompts if re.search(r"(?m)^(hooks|mcpServers):", read(path)))
    return [path for path in settings if path.is_file() and path.stat().st_size]


def some(label, lines):
    return [f"{label}: {line[:120]}" for line in sorted(lines)[:MOST_SHOWN]]


def problems_after_init(repo, *flags):
    if run(repo, INSTRUCTC, "check").returncode:
        yield "check fails"
    # `--in-place` leaves another generator's sources, which `absorb` would then move.
    absorb = [] if "--in-place" in flags else [("absorb",)]
    for command in (("init", *flags), *absorb, ("build",)):
        result = json.loads(run(repo, INSTRUCTC, *command, "--format", "json").stdout)
        if result["changes"]:
            yield f"{command[0]} changes {result['changes'][0]['path']}"
    if "in_place" not in read(repo / ".instructions/config.yaml"):  # Else a person's file may be past one.
        yield from (f"over a limit: {each}" for each in result["budgets"] if each["used"] > each["limit"])
    yield from (d["message"] for d in result["diagnostics"] if d["code"] == "ignored-output")


def unpack(archive, folder):
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    repo = folder / archive.name.split(".tar")[0]
    run(repo, "git", "init")
    return repo


def onboard_setup(audit, folder, archive):
    """As `onboard`, for `init --all`. Each cell has what the agents had in sum, then the documents made."""
    repo = unpack(archive, folder)
    before = audit["snapshot"](repo)
    done = run(repo, INSTRUCTC, "init", "--all", "--format", "json")
    if done.returncode:
        return [repo.name], [done.stdout + done.stderr]
    config = yaml.safe_load(read(repo / ".instructions/config.yaml"))
    row = f"{repo.name:40}"
    for kind in audit["KINDS"]:
        had = [key for key in before if key[0] in config["agents"] and key[1] == kind]
        adopted = [*repo.glob(f".instructions/{kind}s/*"), *config.get(f"{kind}s", ())]
        row += f"{len(had):8} {len(adopted):7}"
    messages = (each["message"] for each in json.loads(done.stdout)["diagnostics"])
    notes = [f"({message})" for message in messages if re.search(r"^the \w+ \S+ stays ", message)]
    problems = audit["problems"](before, audit["snapshot"](repo), config["agents"])
    return [row, *notes], [*problems, *problems_after_init(repo, "--all")]


def onboard(audit, measure, flags, folder, archive):
    """Returns the repository's row of the table with its notes, and its problems."""
    repo = unpack(archive, folder)
    receipts = measure(repo)
    before = {agent: receipts.launch(agent) for agent in measure.agents}
    done, _, missing, _ = audit["audit"](repo, [INSTRUCTC, "init", *flags])
    problems = [done.stdout + done.stderr] if done.returncode else []
    notes = []
    # The audit reads `@a`'s and @a's as different words.
    unquoted = "\n".join(map(read, audit["instruction_files"](repo))).replace("`", "") if missing else ""
    for path, line in missing:
        if line.replace("`", "") in unquoted:
            notes.append(f"(kept, but for backticks: {line[:80]})")
        else:
            problems.append(f"in no file: {path}: {line[:120]}")
    row = f"{repo.name:40}"
    for agent, old in before.items():
        new = receipts.launch(agent)
        lost, doubled = old.keys() - new.keys(), {line for line in old if new[line] > old[line]}
        row += f"{old.total():8} {new.total():5} {len(lost):4} {len(doubled):4}"
        problems += some(f"{agent} loses", lost)
        problems += some(f"{agent} gets twice", doubled)
    problems += receipts.problems
    if measure is Modelled and (repo / ".instructions").is_dir():
        problems += problems_after_init(repo, *flags)
    return [row, *notes], problems


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("keep", type=Path, nargs="?", default=scratch, help="a folder for the results")
    parser.add_argument("--only", default="", metavar="REGEX", help="just the archives with such a name")
    parser.add_argument(
        "--real",
        action="store_true",
        help="ask the Claude Code and Codex in $CLIENT_BIN, on CORPUS/repos; needs `unshare -rn`",
    )
    parser.add_argument(
        "--all", action="store_true", help="run `init --all` on CORPUS/setups; starts no client"
    )
    parser.add_argument("--in-place", action="store_true", help="run `init --in-place`")
    options = parser.parse_intermixed_args()
    measure = Modelled
    if options.real:
        sys.path.insert(0, str(PROJECT))
        from tests.conformance.model import require_loopback_only

        require_loopback_only()
        measure = Real
    corpus = options.corpus.resolve()
    pattern = "setups/*.tar.gz" if options.all else measure.archives
    archives = [each for each in sorted(corpus.glob(pattern)) if re.search(options.only, each.name)]
    if not archives:
        sys.exit(f"No archive in {corpus} matches.")
    if options.all:
        audit = runpy.run_path(PROJECT / "tools/setup_audit.py")
        print(f"{'':40}" + "".join(f"{kind:>15}s" for kind in audit["KINDS"]))
        print(f"{'':40}" + "     had adopted" * len(audit["KINDS"]))
        onboard_one = partial(onboard_setup, audit, options.keep.resolve())
    else:
        print(f"{'':40}" + "".join(f"{agent:>24}" for agent in measure.agents))
        print(f"{'':40}" + "  before after lost  dbl" * len(measure.agents))
        onboard_one = partial(
            onboard,
            runpy.run_path(corpus / "audit.py"),
            measure,
            ["--in-place"] * options.in_place,
            options.keep.resolve(),
        )
    has_failed = False
    with ThreadPoolExecutor(2) as pool:
        for report, problems in pool.map(onboard_one, archives):
            print("\n  ".join([*report, *problems]), flush=True)
            has_failed = has_failed or bool(problems)
    return has_failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
