"""Runs every check on a repository."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from instructc.compiler.adopt.agents_in_use import agents_in_use
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.graph.project import Project
from instructc.compiler.lint import leftovers, subjects, wording
from instructc.compiler.lint.citations import retired_decisions
from instructc.compiler.lint.commands.check import Commands
from instructc.compiler.lint.history import LenientGit
from instructc.compiler.lint.imports import double_imports
from instructc.compiler.lint.limits import raised_limits
from instructc.compiler.lint.prompt_drift import drifted_prompts
from instructc.compiler.lint.readers import reader_faults
from instructc.compiler.lint.references import References
from instructc.compiler.lint.repetition import Excuse, repetitions
from instructc.compiler.lint.scopes import Scopes
from instructc.compiler.lint.secrets import secrets
from instructc.compiler.lint.servers import drifted_servers
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.compiler.lint.symbols import missing_symbols
from instructc.compiler.lint.versions.check import Versions
from instructc.compiler.pipeline import load_project
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.source.finding import Finder, Found
from instructc.compiler.source.loading import Source
from instructc.compiler.verify.advice import scoped_musts
from instructc.compiler.workspace.git.client import Git
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import Diagnostic, Location, suggest, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo.tree import Tree

OPT_IN = ("could-be-scoped", "could-be-skill")
"""The checks that are right less than nine times in ten."""


def run_checks(deliveries: Deliveries, workspace: Workspace, *, everything: bool) -> list[Finding]:
    """`everything` adds the opt-in checks, and guesses at dead paths."""
    tree, project = deliveries.tree, deliveries.compiled.project
    index = FileIndex(tree.walk())
    faults: list[Diagnostic] = []  # Of git, and of files that cannot be read.
    git = LenientGit(Git(Path(workspace.root)), faults)
    found = Finder(tree, git.kept_out).find()
    files = [each for each in found if not each.is_other_source]
    has_generator = len(files) < len(found)
    if project:
        in_place = [each for each in files if each.path in project.source.in_place.paths]
        files = [*in_place, *hand_written(tree, files, project.source, deliveries.contents.lock)]
    texts = list(_subjects(tree, project, files, faults))
    scopes = Scopes(tree, index)
    findings = [
        *_in_each_text(tree, index, texts, _enabled(project, everything)),
        *leftovers.shared_numbers(texts),
        *scopes.check(texts, git.whereabouts),
        *References(tree, index).check(texts, git.whereabouts, guesses=everything),
        *repetitions(texts, index, _excuse(project, has_generator)),
        *retired_decisions(project or load_project(as_if_set_up(tree), []), texts),
        *git.outdated(project, missing_symbols(tree, index.files, texts), texts),
    ]
    if project:
        findings += scopes.check_packs(texts, project.source)
    faults += _in_the_setup(deliveries, index, files)
    return [*findings, *map(Finding, faults)]


def _enabled(project: Project | None, everything: bool) -> Collection[str]:
    if everything:
        return OPT_IN
    return project.source.config.lint.enable if project else ()


def _in_each_text(
    tree: Tree, index: FileIndex, texts: Sequence[Subject], enabled: Collection[str]
) -> Iterator[Finding]:
    """The checks that read one text at a time."""
    commands, versions, today = Commands(tree, index), Versions(tree, index), datetime.date.today()
    for subject in texts:
        yield from commands.check(subject)
        yield from versions.check(subject)
        yield from wording.hidden_text(subject)
        yield from secrets(subject)
        yield from wording.ageing(subject, today)
        yield from leftovers.placeholder_text(subject)
        if enabled:
            yield from (each for each in wording.misplaced(subject, tree) if each.diagnostic.code in enabled)


def _in_the_setup(deliveries: Deliveries, index: FileIndex, files: Sequence[Found]) -> Iterator[Diagnostic]:
    """The checks of how the files are arranged and configured."""
    tree, project = deliveries.tree, deliveries.compiled.project
    agents = deliveries.agents() if project else deliveries.agents(agents_in_use(tree, files))
    yield from reader_faults(deliveries, agents, {each.path for each in files})
    yield from drifted_prompts(tree)
    yield from drifted_servers(tree, project.source.config.servers if project else ())
    if project:
        yield from scoped_musts(project)
        yield from raised_limits(project.source)
        yield from double_imports(project, index)
        yield from _unknown_codes(project.source)


def _subjects(
    tree: Tree, project: Project | None, files: Sequence[Found], faults: list[Diagnostic]
) -> Iterator[Subject]:
    if project:
        yield from subjects.of_documents(project)
    yield from subjects.of_files(tree, files, faults)
    if project:
        yield from subjects.of_imports(project)
    yield from subjects.of_skills(tree, project)


def _excuse(project: Project | None, has_generator: bool) -> Excuse:
    """A document may contradict what it overrides, and a generator such as rulesync copies for each agent."""
    overrides = project.graph.relations("overrides") if project else ()
    overriding = {frozenset((edge.source.path, edge.target.path)) for edge in overrides}

    def is_excused(one: Subject, other: Subject) -> bool:
        if one.document or other.document:
            return frozenset((one.path, other.path)) in overriding
        return has_generator and one.owner != other.owner

    return is_excused


def _unknown_codes(source: Source) -> Iterator[Diagnostic]:
    for document in source.documents:
        if document.meta.lint:
            yield from _unknown_among(document.meta.lint.ignore, document.at("lint"))
    yield from _unknown_among(source.config.lint.ignore, source.config_at["lint"])
    for code in source.config.lint.enable:
        if code not in codes():
            message = f"there is no code `{code}` to enable"
            yield warning("unknown-code", source.config_at["lint"], message, suggest(code, OPT_IN))


def _unknown_among(ignored: Collection[str], at: Location) -> Iterator[Diagnostic]:
    for code in ignored:
        if code not in codes():
            fix = suggest(code, codes(), "`instructc help` lists the codes.")
            yield warning("unknown-code", at, f"there is no code `{code}` to ignore", fix)
