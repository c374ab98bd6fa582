"""Times the other commands beside a build, with 1,000 rules and 100 changed files. `tools/bench` runs it."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

import bench_hook
import bench_trees as trees
from bench import timed

RUNS = 15
CHANGED = [f"packages/p{number % trees.PACKAGES}/src/m{number}.py" for number in range(100)]
COMMANDS = {
    "`build`, with no stamp": "build",
    "`check`": "check",
    "`affected`": "affected",
    "`guard --diff HEAD`": "guard --diff HEAD",
    "`explain FILE`": f"explain {trees.FILE}",
    "`lint`": "lint",
    "`diff`": "diff",
    "`report`": "report -o ../report.html",
}


def checked_rules():
    """One for each package."""
    for number in range(trees.PACKAGES):
        checks = "{deny_text: ['print[(]']}"
        text = trees.document("Use the logger.\n", scope=f"packages/p{number}/**/*.py", enforce=checks)
        yield f".instructions/rules/log{number}.md", text


def commands(folder):
    trees.create(trees.instructc(1000) | dict(checked_rules()) | dict.fromkeys(CHANGED, "a = 1\n"), folder)
    timed("instructc build", folder)
    trees.commit(folder)
    trees.write(dict.fromkeys(CHANGED, "a = 1\nb = 2\n"), folder)
    runs = {work: [] for work in COMMANDS}
    for _ in range(RUNS):
        for work, arguments in COMMANDS.items():
            shutil.rmtree(folder / ".instructions/.state", ignore_errors=True)
            runs[work].append(timed(f"instructc {arguments}", folder))
    build, *_ = costs = [min(each) for each in runs.values()]
    print("\n| Command | Time, memory | In builds |\n|---|---|--:|")
    for work, cost in zip(COMMANDS, costs, strict=True):
        print(f"| {work} | {cost} | {cost.seconds / build.seconds:.1f} |", flush=True)


async def server(folder):
    # Deferred: a command's peak memory starts at that of this process.
    from mcp import Client, StdioServerParameters

    async def call(tool, **arguments):
        start = time.perf_counter()
        if (await client.call_tool(tool, arguments)).is_error:
            sys.exit(f"{tool} failed")
        return time.perf_counter() - start

    async def after_edit(number):
        (folder / ".instructions/rules/r999.md").write_text(f"Edit {number}.\n")
        return await call("search", query="check arguments")

    def row(work, seconds):
        print(f"| {work} | {min(seconds) * 1000:,.0f} ms |", flush=True)

    print("\n| MCP call | Time |\n|---|--:|")
    # The SDK is not in the installed copy that the other rows time.
    program = StdioServerParameters(command=sys.executable, args=["-m", "instructc", "mcp"], cwd=folder)
    async with Client(program) as client:
        for tool, arguments in {
            "instructions_for_path": {"path": trees.FILE},
            "search": {"query": "check arguments"},
            "get_document": {"id": "r1"},
        }.items():
            row(f"`{tool}`", [await call(tool, **arguments) for _ in range(RUNS)])
        row("`search`, right after an edit", [await after_edit(number) for number in range(RUNS)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch, "tree"))
        asyncio.run(server(Path(scratch, "tree")))
        bench_hook.main(Path(scratch, "hook"))
