import compileall
import gc
import os
import tempfile

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.confinement import writes_only_in
from tests.home import Home
from tests.repo import PROJECT, Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """Where Python may write no bytecode, each process that a test starts would compile the sources again."""
    if not hasattr(session.config, "workerinput"):
        for folder in ("instructc", "compiler", "schemas", "targets"):
            compileall.compile_dir(PROJECT / folder, quiet=1)


def pytest_collection_finish():
    """Spares the collector from going over the modules and the tests again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def confined(tmp_path, tmp_path_factory, monkeypatch):
    """Keeps a test in its temporary folder: no search for a root passes it, and no write leaves it."""
    for name in list(os.environ):
        if name.startswith(
            ("GIT_", "GITHUB_", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE_", "XDG_")
        ):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr(tempfile, "tempdir", os.environ["TMPDIR"])
    monkeypatch.setattr(os, "fsync", os.fstat)  # No test cuts the power. A bad descriptor still fails.
    monkeypatch.chdir(tmp_path)
    with writes_only_in(tmp_path.parent):
        yield


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")
