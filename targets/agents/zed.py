"""Zed: one file at the root, the first of nine names. From its docs; not run."""

from instructc.schemas.repo import paths
from instructc.targets.agent import Agent
from instructc.targets.reader import Reader


class _Reader(Reader):
    first_of = (
        ".rules",
        ".cursorrules",
        ".windsurfrules",
        ".clinerules",
        ".github/copilot-instructions.md",
        "AGENT.md",
        paths.AGENTS_MD,
        "CLAUDE.md",
        "GEMINI.md",
    )


AGENT = Agent(name="zed", reads=_Reader)
