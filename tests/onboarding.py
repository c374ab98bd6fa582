"""Running `init`, and reading the source tree that it made."""

import re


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
