"""pi: one file in each folder from the root to the working one. Observed, in a trusted project."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent, OwnFiles
from instructc.targets.emitters import SHARED_SKILLS
from instructc.targets.loading import Load, Session, load_file, load_skills
from instructc.targets.reader import Reader

_LAUNCH_FILE = ".pi/APPEND_SYSTEM.md"
_OWN_SKILLS = ".pi/skills"


class _Reader(Reader):
    first_of = ("AGENTS.override.md", paths.AGENTS_MD, "CLAUDE.md")
    nested = "if-started-there"
    skill_folders = (_OWN_SKILLS, SHARED_SKILLS)

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        yield from load_file(tree, paths.child(session.cwd, _LAUNCH_FILE))
        yield from super().load(tree, session)

    def skills(self, tree: Tree, session: Session) -> Iterator[Load]:
        """Its own folder counts only where it starts."""
        shared = [paths.child(folder, SHARED_SKILLS) for folder in session.above]
        return load_skills(tree, [paths.child(session.cwd, _OWN_SKILLS), *shared], Session())


AGENT = Agent(name="pi", is_observed=True, own_files=OwnFiles(launch_file=_LAUNCH_FILE), reads=_Reader)
