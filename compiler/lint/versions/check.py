"""Versions in prose that the repository's manifests contradict."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from instructc.compiler.lint.places import spoken_of
from instructc.compiler.lint.subjects import Finding, Subject
from instructc.compiler.lint.versions.claims import Claim, is_about_today, mentions_in
from instructc.compiler.lint.versions.manifests import Requirement, read_manifests
from instructc.compiler.lint.versions.ranges import Range, parse_range, series
from instructc.schemas.diagnostic import warning
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

_ASIDE = re.compile(
    r"(?i)(?:^|/)[._]*(?:examples?|samples?|demos?|fixtures?|templates?|tests?|testdata|e2e|docs?|website|vendor"
    r"|third[-_]party|benchmarks?|scripts|tools|github)_*(?:/|$)"
)
"""Folders whose manifests may bear a text out, but are not the project's."""


class Versions:
    """The check for stale versions."""

    def __init__(self, tree: Tree, index: FileIndex) -> None:
        self._tools = cache(partial(read_manifests, tree, index))

    def check(self, subject: Subject) -> Iterator[Finding]:
        """Each stale version, where the text first states it."""
        body = subject.body
        objection_to = cache(lambda claim: self._objection(subject, claim))
        objections = {claim: objection_to(claim._replace(start=0, end=0)) for claim in mentions_in(body)}
        # A line that also gives the right version compares the two.
        borne_out = {
            (claim.tool, body.line_of(claim.start)) for claim, each in objections.items() if not each
        }
        reported = set()
        for claim, objection in objections.items():
            if not objection or (claim.tool, body.line_of(claim.start)) in borne_out:
                continue
            if (claim.tool, claim.version) not in reported and is_about_today(body, claim):
                reported.add((claim.tool, claim.version))
                yield _stale(subject, claim, objection)

    def _objection(self, subject: Subject, claim: Claim) -> Requirement | None:
        """What speaks against a claim, if no manifest that the text may mean bears it out."""
        by_folder = self._tools().get(claim.tool, {})
        folders = spoken_of(subject, by_folder)
        if any(_agrees(claim, by_folder[folder]) for folder in folders):
            return None
        for folder in folders:
            if paths.within(subject.folder, folder) or not _ASIDE.search(folder):
                return min(by_folder[folder], key=lambda each: _agrees(claim, [each]))
        return None


def _agrees(claim: Claim, requirements: Sequence[Requirement]) -> bool:
    """Whether the manifests of one folder allow a claim. They may differ, so one of them is enough."""
    stated = series(claim.version)
    supported = [parse_range(each.wanted) for each in requirements if each.kind == "supported"]
    used = [parse_range(each.wanted) for each in requirements if each.kind == "used"]
    if supported and (claim.is_minimum or not used):  # "3.9+" says that 3.9 works.
        return any(map(stated.overlaps, supported))
    if claim.is_minimum:
        return any(map(Range(low=claim.version).overlaps, used))
    oldest = [series(each.low) for each in supported if each.low]
    return any(map(stated.overlaps, used + oldest))


def _stale(subject: Subject, claim: Claim, requirement: Requirement) -> Finding:
    written = " ".join(re.sub(r"[*_`|:(\"]", " ", subject.body.text[claim.start : claim.end]).split())
    message = f"this says {written}, but {requirement.path} has `{requirement.wanted[:60]}`"
    fix = "Correct it, or name the manifest in place of the version."
    return Finding(warning("stale-version", subject.at_offset(claim.start), message, fix))
