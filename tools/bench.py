"""bench.py [RULES...]: times whole processes on the same rules. `tools/bench` installs the programs."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import bench_trees as trees

# Each tool's tree, its build and its check.
TOOLS = {
    "instructc": (trees.instructc, "instructc build", "instructc check"),
    "0.2.0": (trees.instructc, "instructc-release build", "instructc-release check"),
    "rulesync": (trees.rulesync, "rulesync generate", "rulesync generate --check"),
    "Ruler": (trees.ruler, "ruler apply", ""),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def timed(command, folder):
    """The lesser of wall and processor time, so that neither other programs nor a tool's threads count."""
    start = time.perf_counter()
    process = subprocess.Popen(command.split(), cwd=folder, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = min(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    if process.returncode:
        sys.exit(f"`{command}` failed")
    return Cost(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))


def measure(tool, rules, folder):
    tree, build, check = TOOLS[tool]
    trees.create(tree(rules), folder)
    yield "First build", timed(build, folder)
    if check:
        if rules == 1000:
            yield "Build, nothing changed", timed(build, folder)
        shutil.rmtree(folder / ".instructions/.state", ignore_errors=True)
        yield "Check, fresh clone", timed(check, folder)


def main(sizes, folder):
    print(f"| Work | Rules | {' | '.join(TOOLS)} | To 0.2.0 |\n|---|--:|{'---|' * len(TOOLS)}--:|")
    for rules in sizes:
        runs = defaultdict(lambda: defaultdict(list))
        for turn in range(60 if rules <= 1000 else 12):
            ours = list(TOOLS)[:2] if turn % 2 else list(TOOLS)[1::-1]  # Neither always goes first.
            for tool in ours if turn % 20 else TOOLS:  # The peers take far longer, and so get few turns.
                for work, cost in measure(tool, rules, folder):
                    runs[work][tool].append(cost)
        for work, costs in runs.items():
            cells = " | ".join(str(min(costs[tool], default="")) for tool in TOOLS)
            now, before = (sum(cost.seconds for cost in costs[tool]) for tool in list(TOOLS)[:2])
            print(f"| {work} | {rules:,} | {cells} | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main([int(size) for size in sys.argv[1:]] or [50, 1000, 10_000], Path(scratch, "tree"))
