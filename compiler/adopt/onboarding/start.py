"""What `init` starts from: the files, the agents in use, and what its flags adopt beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

from instructc.compiler.adopt.agents_in_use import agents_in_use, entry_in_use
from instructc.compiler.adopt.onboarding import project_files
from instructc.compiler.adopt.onboarding.settings import new_config
from instructc.compiler.adopt.onboarding.shipped import shipped_files
from instructc.compiler.adopt.setup import everything
from instructc.compiler.adopt.setup.prompts import ignored_among
from instructc.compiler.adopt.text.imports import with_shared_text_in_place
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.source.config import files_named
from instructc.compiler.source.finding import Finder
from instructc.compiler.source.loading import load_source
from instructc.compiler.source.records.finding import find_sources
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, info
from instructc.schemas.document import Document
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.registry import agents_in


@dataclass(frozen=True)
class Options:
    """The flags of `init`."""

    agents: Sequence[str] = ()
    entry: str = ""
    skip: Sequence[str] = ()
    in_place: bool = False
    only: Sequence[str] = ()
    """The paths to move, if not all."""
    kinds: frozenset[str] = frozenset()
    """What to adopt beside the instructions: some of `everything.KINDS`."""
    fit: bool = False
    makefile: bool = True
    dry_run: bool = False

    @property
    def is_for_some_files(self) -> bool:
        return self.in_place or bool(self.only)


class Start:
    """What every trial starts from."""

    def __init__(self, tree: Checkout, options: Options, faults: list[Diagnostic]) -> None:
        self.options = options
        self.is_home = tree.workspace.is_home
        """A home has no documents in place, so all of its files move."""
        self.finder = Finder(tree, tree.git.kept_out)
        self.documents: Sequence[Document] = ()
        """Of the source tree, if there is one already."""
        self.config: Config | None = None
        self.in_place: set[str] = set()
        """The files that are documents in place already."""
        skipped, found = files_named(options.skip, Location("--skip"), faults), self.finder.find()
        self.files = [each for each in found if not skipped.matches(each.path)]
        skip = [*options.skip, *self._leave_shipped_files(tree, faults)]
        with_a_setup = everything.agents_with_a_setup(tree, skipped) if "prompts" in options.kinds else ()
        self.agent_names = options.agents or agents_in_use(tree, self.files, with_a_setup)
        if tree.kind(paths.SOURCE):
            self._join_source_tree(tree, faults)
        self.agents = [agent for agent in agents_in(tree).values() if agent.name in self.agent_names]
        self.tree: Tree = tree
        if self.is_home:
            self.files = [each for each in self.files if each.agent in self.agent_names]
            self.tree = with_shared_text_in_place(tree, self.files)
        self.before = Deliveries(self.tree)
        self.left_alone = {each.path for each in found}.difference(each.path for each in self.files)
        """The files that are skipped, or that the product ships."""
        self.kept_out = ignored_among(tree, [each.path for each in self.files])
        """The files that git ignores and does not track."""
        self.shared_files = [each for each in self.files if each.path not in self.kept_out]
        self.entry = options.entry or ("" if options.in_place else entry_in_use(tree))
        self.sources = find_sources(tree)
        config = new_config(tree, self.agent_names, skip)
        self.setup = everything.adopt_setup(tree, options.kinds, config, skipped, faults)
        """The edits that are the same in every trial."""
        faults += everything.more_to_adopt(tree, skipped, options.kinds)
        if options.makefile:
            self.setup.edits |= project_files.makefile(tree, faults, may_create=not options.is_for_some_files)

    def _leave_shipped_files(self, tree: Tree, faults: list[Diagnostic]) -> list[str]:
        """Returns their patterns for `skip`."""
        shipped = dict(shipped_files(tree, self.files))
        self.files = [found for found in self.files if found.path not in shipped]
        for path, reason in shipped.items():
            fix = "To adopt one, take it out of `skip` in config.yaml and run `instructc absorb`."
            faults.append(info("kept-in-place", Location(path), f"{path} is left alone {reason}", fix))
        return [f"/{globs.escape(path)}" for path in shipped]

    def _join_source_tree(self, tree: Tree, faults: list[Diagnostic]) -> None:
        """A person has begun one. Only the files that it does not build are left to adopt."""
        source = load_source(tree, faults)
        self.documents = [each for each in source.documents if not each.is_in_place]
        self.files = [found for found in self.files if not source.skipped.matches(found.path)]
        if tree.kind(paths.CONFIG):
            self.config, self.agent_names = source.config, source.config.agents
        if source.documents:
            in_place = [found for found in self.files if found.path in source.in_place.paths]
            self.in_place = {found.path for found in in_place}
            self.files = [*in_place, *hand_written(tree, self.files, source, read_lock(tree))]
