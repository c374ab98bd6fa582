"""Warp: AGENTS.md from the root to the working folder, unless WARP.md is there. From its docs; not run."""

from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.reader import Reader


class _Reader(Reader):
    first_of = ("WARP.md", paths.AGENTS_MD)
    nested = "if-started-there"


AGENT = Agent(name="warp", reads=_Reader)
