"""Runs every check on a source tree or, without one, on a repository's instruction files."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from instructc.compiler.adopt.agents_in_use import agents_in_use
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.lint import leftovers, wording
from instructc.compiler.lint.citations import retired_decisions
from instructc.compiler.lint.commands.check import Commands
from instructc.compiler.lint.drift import drifted_prompts, drifted_servers
from instructc.compiler.lint.history import LenientGit
from instructc.compiler.lint.imports import double_imports
from instructc.compiler.lint.readers import raised_limits, reader_faults
from instructc.compiler.lint.references import dead_references
from instructc.compiler.lint.repairs import is_editable
from instructc.compiler.lint.repetition import repetitions
from instructc.compiler.lint.scopes import dead_scopes
from instructc.compiler.lint.secrets import secrets
from instructc.compiler.lint.subjects import Finding, Subject, subjects_of
from instructc.compiler.lint.suspect_links import unconfirmed
from instructc.compiler.lint.symbols import missing_symbols
from instructc.compiler.lint.versions.check import Versions
from instructc.compiler.pipeline import load_project, reportable
from instructc.compiler.source.before_init import as_if_set_up
from instructc.compiler.source.finding import Finder, Found
from instructc.compiler.source.loading import Source
from instructc.compiler.verify.advice import scoped_musts
from instructc.compiler.workspace import notices
from instructc.compiler.workspace.git.client import Git
from instructc.compiler.workspace.ownership.hand_written import hand_written
from instructc.compiler.workspace.workspace import Workspace
from instructc.schemas.catalogue.codes import codes
from instructc.schemas.diagnostic import Diagnostic, in_order, suggest, warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo.tree import Tree

OPT_IN = ("could-be-scoped", "could-be-skill", "suspect-link")
"""The checks that are right less than nine times in ten."""


class Inspection(NamedTuple):
    """What one pass of the checks found."""

    diagnostics: list[Diagnostic]
    repairable: list[Finding]


def inspect(
    deliveries: Deliveries, workspace: Workspace, *, everything: bool = False, also: Sequence[str] = ()
) -> Inspection:
    """Runs every check, and writes nothing.

    `everything` adds the checks and guesses that are often wrong, and the remarks that a build makes once.
    `also` adds only the checks with those codes.
    """
    project = deliveries.compiled.project
    faults = [each for each in deliveries.compiled.diagnostics if each.severity != "info"]
    if project is None and faults:
        return Inspection(faults, [])
    if everything:
        faults += notices.standing(deliveries.compiled)
    findings = _findings(deliveries, workspace, also, everything=everything)
    # Where a check finds the same as the build, it knows the better fix.
    known = {replace(finding.diagnostic, fix="") for finding in findings}
    findings += (Finding(each) for each in faults if replace(each, fix="") not in known)
    diagnostics = [finding.diagnostic for finding in findings]
    reported = reportable(project.source, diagnostics) if project else in_order(diagnostics)
    shown, outputs = set(reported), deliveries.compiled.outputs
    repairable = [each for each in findings if each.repair and each.diagnostic in shown]
    repairable = [each for each in repairable if is_editable(deliveries.tree, each.diagnostic.path, outputs)]
    hinted = {each: replace(each, fix=f"{each.fix} `--fix` does that.") for each, _ in repairable}
    return Inspection([hinted.get(each, each) for each in reported], repairable)


def _findings(
    deliveries: Deliveries, workspace: Workspace, also: Sequence[str], *, everything: bool
) -> list[Finding]:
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
    texts = list(subjects_of(tree, deliveries.compiled, files, faults))
    with_records = project or load_project(as_if_set_up(tree), [])
    turned_off = () if everything else set(OPT_IN).difference(with_records.source.config.lint.enable, also)
    links = [] if "suspect-link" in turned_off else unconfirmed(with_records)
    findings = [
        *_in_each_text(tree, index, texts),
        *leftovers.shared_numbers(texts),
        *dead_scopes(tree, index, texts, git.whereabouts, with_records.source),
        *dead_references(tree, index, texts, git.whereabouts, guesses=everything),
        *repetitions(texts, index, with_records, has_generator=has_generator),
        *retired_decisions(with_records, texts),
        *git.outdated(with_records, links, missing_symbols(tree, index.files, texts)),
        *map(Finding, [*faults, *_in_the_setup(deliveries, index, files)]),
    ]
    return [each for each in findings if each.diagnostic.code not in turned_off]


def _in_each_text(tree: Tree, index: FileIndex, texts: Sequence[Subject]) -> Iterator[Finding]:
    """The checks that read one text at a time."""
    commands, versions, today = Commands(tree, index), Versions(tree, index), datetime.date.today()
    for subject in texts:
        if subject.is_instruction:
            yield from commands.check(subject)
            yield from versions.check(subject)
        yield from wording.hidden_text(subject)
        yield from secrets(subject)
        yield from wording.ageing(subject, today)
        yield from leftovers.placeholder_text(subject)
        yield from wording.misplaced(subject, tree)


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


def _unknown_codes(source: Source) -> Iterator[Diagnostic]:
    settings, at = source.config.lint, source.config_at["lint"]
    lists = [("enable", settings.enable, at), ("ignore", settings.ignore, at)]
    lists += (
        ("ignore", each.meta.lint.ignore, each.at("lint")) for each in source.documents if each.meta.lint
    )
    for verb, named, at in lists:
        for code in set(named).difference(codes()):
            fix = suggest(code, OPT_IN if verb == "enable" else codes(), "`instructc help` lists the codes.")
            yield warning("unknown-code", at, f"there is no code `{code}` to {verb}", fix)
