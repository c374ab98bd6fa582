"""Aider: only the files that `read` names in its config. From its docs; not run."""

from collections.abc import Iterator

from instructc.schemas.diagnostic import InputError, Location
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.targets.agent import Agent
from instructc.targets.loading import Load, Session, load_file, texts_in
from instructc.targets.reader import Reader

_SETTINGS = ".aider.conf.yml"
_NEEDS_SETTING = (
    f"Aider reads nothing by itself: list {paths.AGENTS_MD} under `read` in {_SETTINGS}, "
    "which instructc leaves to you"
)


class _Reader(Reader):
    skill_folders = ()

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        written = _named_in(tree, session.cwd) or _named_in(tree, "")
        named = dict.fromkeys(paths.join(session.cwd, each) for each in written)
        for path in named:
            yield from load_file(tree, path, "launch", f"named in {_SETTINGS}")
        if tree.file(paths.AGENTS_MD) not in map(tree.file, named):
            reason = f"`read` in {_SETTINGS} does not name it"
            yield from load_file(tree, paths.AGENTS_MD, "never", reason, "hidden-file")


def _named_in(tree: Tree, folder: str) -> list[str]:
    """The paths under `read` in a folder's config; none if that is missing or faulty."""
    path = paths.child(folder, _SETTINGS)
    try:
        settings = read_yaml(tree.read_leniently(path), Location(path)).value
    except InputError:
        return []
    return texts_in(settings.get("read")) if isinstance(settings, dict) else []


AGENT = Agent(name="aider", caveats=[_NEEDS_SETTING], reads=_Reader)
