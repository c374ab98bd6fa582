"""What `init` starts from: the files, the agents in use, and what its flags adopt beside them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from instructc.compiler.adopt.agents_in_use import agents_in_use, entry_in_use
from instructc.compiler.adopt.onboarding import project_files
from instructc.compiler.adopt.setup import everything
from instructc.compiler.adopt.setup.prompts import ignored_among
from instructc.compiler.adopt.text.references import with_shared_text_in_place
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.plan.consumed_folders import is_consumed
from instructc.compiler.source.config import files_named
from instructc.compiler.source.finding import Finder, Found, real_file
from instructc.compiler.source.loading import load_source
from instructc.compiler.source.records.finding import find_sources
from instructc.compiler.source.start_folders import MANIFESTS
from instructc.compiler.source.stubs import only_leads_to
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.ownership.hand_written import Installers, hand_written
from instructc.compiler.workspace.ownership.lock import read_lock
from instructc.compiler.workspace.survey import survey
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, Location, error, info, suggest
from instructc.schemas.document import Document
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Overlay, Tree
from instructc.targets.registry import agents_in

_FOR_SHIPPING = frozenset(
    ("assets", "boilerplate", "presets", "scaffold", "skel", "skeleton", "stubs", "template-files")
)
_MANIFESTS = sorted({*MANIFESTS, "MANIFEST.in"})
_MAY_BE_SHIPPED = _FOR_SHIPPING | {"data", "files", "public", "resources", "static", "template", "templates"}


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
        wanted = [each for each in found if not skipped.matches(each.path)]
        shipped = _shipped_files(tree, wanted, faults)
        self.files = [each for each in wanted if each.path not in shipped]
        with_a_setup = everything.agents_with_a_setup(tree, skipped) if "prompts" in options.kinds else ()
        self.agent_names = options.agents or agents_in_use(tree, self.files, with_a_setup)
        if tree.kind(paths.SOURCE):
            self._join_source_tree(tree, faults)
        self.agents = [agent for agent in agents_in(tree).values() if agent.name in self.agent_names]
        self.tree: Tree = tree
        if self.is_home:
            self.files = [each for each in self.files if each.agent in self.agent_names]
            self.tree = with_shared_text_in_place(tree, self.files)
        self.before = _as_built(self.tree) if self.config else Deliveries(self.tree)
        self.left_alone = {each.path for each in found}.difference(each.path for each in self.files)
        """The files that are skipped, or that the product ships."""
        self.kept_out = ignored_among(tree, [each.path for each in self.files])
        """The files that git ignores and does not track."""
        self.shared_files = [each for each in self.files if each.path not in self.kept_out]
        self.entry = options.entry or ("" if options.in_place else entry_in_use(tree))
        self.sources = find_sources(tree)
        skip = [*options.skip, *(f"/{globs.escape(path)}" for path in shipped)]
        config = project_files.new_config(tree, self.agent_names, skip)
        self.setup = everything.adopt_setup(tree, options.kinds, config, skipped, faults)
        """The edits that are the same in every trial."""
        faults += everything.more_to_adopt(tree, skipped, options.kinds)
        if options.makefile:
            self.setup.edits |= project_files.makefile(tree, faults, may_create=not options.is_for_some_files)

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

    def unasked(self, faults: list[Diagnostic]) -> list[str]:
        """The files that are not to move. An entry that only leads to a named file goes with it."""
        if not self.options.is_for_some_files:
            return []
        files, asked = [found.path for found in self.files], set[str]()
        for path in self.options.only:
            named = {file for file in files if paths.within(file, path)}
            if not named:
                message = f"{path} is no hand-written instruction file"
                fix = suggest(path, files, "`instructc explain` lists the files.")
                faults.append(error("unknown-id", Location(path), message, fix))
            asked |= named
        for found in self.files:
            shared = paths.child(found.folder, paths.AGENTS_MD)
            if shared in asked and found.kind == "entry":
                is_stub = only_leads_to(self.tree.read_leniently(found.path), paths.AGENTS_MD)
                if is_stub or real_file(self.tree, found.path) == shared:
                    asked.add(found.path)
        return [path for path in files if path not in asked]


def _as_built(tree: Tree) -> Deliveries:
    """With outdated outputs rebuilt, so that an edit of the source does not pass for a loss by `init`."""
    found = survey(tree)
    due = {each.path: each.new for each in found.changes if each.state in ("stale", "orphaned")}
    return Deliveries(Overlay(tree, due), found.compiled)


def _shipped_files(tree: Tree, files: Sequence[Found], faults: list[Diagnostic]) -> dict[str, str]:
    """The files that the product ships, or that concern another program, each with why it is left alone."""
    installers, reasons = Installers(tree), {}
    for found in files:
        has_no_place = found.kind == "entry" and not tree.kind(paths.child(found.folder, paths.AGENTS_MD))
        if sign := _sign_of_shipping(tree, found.folder):
            reasons[found.path] = f"as a file that the product ships, since {sign}"
        elif lock := installers.lock_of(found.path):
            reasons[found.path] = f"since another tool maintains it, by {lock}"
        elif found.folder and has_no_place and is_consumed(tree, found.folder):
            reasons[found.path] = "since another program may take a new AGENTS.md there for one of its files"
    for path, reason in reasons.items():
        fix = "To adopt one, take it out of `skip` in config.yaml and run `instructc absorb`."
        faults.append(info("kept-in-place", Location(path), f"{path} is left alone {reason}", fix))
    return reasons


def _sign_of_shipping(tree: Tree, folder: str) -> str:
    if any(name in tree.entries(folder) for name in _MANIFESTS):
        return ""  # A project of its own, with its own instructions.
    for resources in (each for each in paths.chain(folder) if paths.name(each).lower() in _MAY_BE_SHIPPED):
        for above, name in product(paths.chain(paths.parent(resources)), _MANIFESTS):
            # A manifest lists the folder, or an instruction file in it.
            listed = rf"""["' ](\./)?{re.escape(paths.relative(resources, above))}([/*]*["']|/\S*\.md\b)"""
            if re.search(listed, tree.read_leniently(paths.child(above, name))):
                return f"{paths.child(above, name)} packs it"
    if paths.name(folder).lower() not in _FOR_SHIPPING:
        return ""
    is_named_at_the_root = f"{folder}/{paths.AGENTS_MD}" in tree.read_leniently(paths.AGENTS_MD)
    return "" if is_named_at_the_root else f"its folder is named {paths.name(folder)}"
