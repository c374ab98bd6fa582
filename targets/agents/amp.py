"""Amp: AGENTS.md in each folder, and the files that it mentions. From users' reports; not run."""

from collections.abc import Iterator

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown, mentioned_path
from instructc.targets.agent import Agent
from instructc.targets.emitters import Rule, Rules
from instructc.targets.loading import Load, Session, load_file, triggered
from instructc.targets.reader import Reader
from instructc.targets.shared.rule_header import read_header


class _Reader(Reader):
    first_of = (paths.AGENTS_MD, "AGENT.md", "CLAUDE.md")
    nested = "on-read"

    def load(self, tree: Tree, session: Session) -> Iterator[Load]:
        loads = list(super().load(tree, session))
        arriving = [load for load in loads if load.arrives != "never"]
        seen = {tree.file(load.path) for load in arriving}
        yield from loads
        for entry in arriving:
            for load in _mentioned_files(tree, entry):
                if tree.file(load.path) not in seen:
                    seen.add(tree.file(load.path))
                    folder, written = paths.parent(load.path), read_header(load.text).patterns("globs")
                    patterns = [_from_root(folder, pattern) for pattern in written]
                    rule = Rule("scoped" if patterns else "always", patterns)
                    yield triggered(load, rule, Rules(), session)


def _mentioned_files(tree: Tree, entry: Load) -> Iterator[Load]:
    if "@" not in entry.text:
        return
    for span in Markdown(entry.text).spans:
        if span.kind == "mention":
            path = paths.join(paths.parent(entry.path), mentioned_path(span))
            yield from load_file(tree, path, entry.arrives, f"mentioned by {entry.path}")


def _from_root(folder: str, pattern: str) -> str:
    if pattern.startswith(("./", "../")):
        return paths.join(folder, pattern)
    return f"**/{pattern.removeprefix('**/')}"


AGENT = Agent(name="amp", reads=_Reader)
