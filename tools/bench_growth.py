"""bench_growth.py [COLUMN...]: how each command grows with ten times as much of one thing."""

import shutil
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path

import bench_trees as trees
from bench import timed

COMMANDS = [
    "check",
    "lint",
    f"explain {trees.FILE}",
    "list",
    "show r1",
    "graph",
    "diff",
    "affected",
    "guard --diff HEAD",
    "report -o ../report.html",
    "absorb --dry-run",
    "slim --dry-run",
    "mv r1 moved",
    "eject --dry-run",
]
_CHECKED = trees.document("Use the logger.\n", scope="'*.ts'", enforce="{deny_text: ['console[.]log']}")
_BASE = trees.instructc(20) | {".instructions/rules/log.md": _CHECKED}


def files(count):
    """Twenty to a folder."""
    folders = (f"packages/p{n % trees.PACKAGES}/src/m{n // 100}/d{n}" for n in range(count // 20))
    return {f"{folder}/f{number}.ts": "" for folder in folders for number in range(20)}


def nested(count):
    found = {}
    for number in range(count):
        folder = f"apps/g{number // 10}/a{number}"
        found[f"{folder}/main.py"] = ""
        text = trees.document(f"# App {number}\n\nStart app {number} with make.\n", scope=f"{folder}/**")
        found[f".instructions/rules/app{number}.md"] = text
    return found


def records(count):
    """Each cites the one before it, and names a file."""
    found = trees.config(sources=[{"path": "docs/adr", "type": "decision"}])
    for number in range(1, count + 1):
        text = (
            f"# Choice {number}\n\nStatus: accepted\n\nAfter ADR-{number - 1:04}, `{trees.FILE}` retries.\n"
        )
        found[f"docs/adr/{number:04}-choice.md"] = text
    return found


def servers(count, version=1):
    return trees.config(
        servers={f"s{n}": {"command": "serve", "args": [f"{n}.{version}"]} for n in range(count)}
    )


# Each column's files, and the smaller of its two sizes.
COLUMNS = {
    "Rules": (trees.instructc, 500),
    "Files": (files, 20_000),
    "Nested AGENTS.md": (nested, 100),
    "Records": (records, 200),
    "Servers": (servers, 40),
}


def create(make, count, folder):
    trees.create(_BASE | make(count), folder)


def costs(make, count, folder):
    with Pool(1) as pool:  # A child starts with the peak memory of its parent, which must stay small.
        pool.apply(create, (make, count, folder))
    found = {"`build`": timed("instructc build", folder)}
    trees.commit(folder)
    trees.write({trees.FILE: "edited\n", ".instructions/rules/r2.md": "Edited.\n"}, folder)
    if make is servers:
        trees.write(servers(count, version=2), folder)
    shutil.rmtree(folder / ".instructions/.state")
    found["`build`, after an edit"] = timed("instructc build", folder)
    return found | {f"`{each.split()[0]}`": timed(f"instructc {each}", folder) for each in COMMANDS}


def main(names, folder):
    rows = {}
    for make, count in map(COLUMNS.get, names):
        small, large = costs(make, count, folder), costs(make, 10 * count, folder)
        for work in small:
            seconds, megabytes = (
                after / before for before, after in zip(small[work], large[work], strict=True)
            )
            rows.setdefault(work, []).append(f"{seconds:.1f}, {megabytes:.1f}")
    heads = (f"{name}, from {COLUMNS[name][1]:,}" for name in names)
    print(f"\n| Command | {' | '.join(heads)} |\n|---|{'---|' * len(names)}")
    for work, cells in rows.items():
        print(f"| {work} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or list(COLUMNS), Path(scratch, "tree"))
