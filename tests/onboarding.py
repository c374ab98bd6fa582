"""Running `init`, and reading the source tree that it made."""

import re

from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.workspace.disk.tree import DiskTree
from instructc.compiler.workspace.workspace import Workspace
from instructc.targets.loading import Session
from instructc.targets.registry import AGENTS


def init(repo, files, *args):
    """Onboards, and asserts that the result is current and stable. Returns the diagnostics."""
    diagnostics = repo.write(files).diagnostics("init", *args)
    repo.run("check")
    assert [repo.json(command)["changes"] for command in ("init", "absorb", "build")] == [[], [], []]
    return diagnostics


def source(repo, id):
    return repo.read(f".instructions/{id}.md")


def documents(repo):
    return [name[14:-3] for name in repo.files() if re.match(r"\.instructions/(?!generated/).*\.md", name)]


def loaded(repo, occasions):
    """For each agent and file that it opens, the text that it gets. `explain` would compile each time."""
    deliveries = Deliveries(DiskTree(Workspace(repo.root)))
    loads = (deliveries.loads(AGENTS[agent], Session(files=tuple(files))) for agent, *files in occasions)
    return ["".join(load.text for load in each) for each in loads]
