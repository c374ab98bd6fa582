"""Words what a survey found: each file that differs from a fresh build, and how full the limits are."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import unified_diff

from instructc.compiler.verify import budgets
from instructc.compiler.workspace.ownership.changes import Change
from instructc.compiler.workspace.survey import Survey
from instructc.schemas.diagnostic import Diagnostic, Location, demoted, error
from instructc.schemas.outcome import Usage
from instructc.schemas.output import RENDERER
from instructc.schemas.repo.tree import Content, Symlink, Verbatim
from instructc.schemas.syntax.encoding import decode
from instructc.targets.budget import Budget
from instructc.targets.registry import is_prompt_path, server_file_at

_FORCE = "`instructc build --force` saves a copy and replaces it."
_STATES_WITH_DIFF = ("stale", "edited", "unrecorded", "orphaned", "missing")
_MAX_DIFFS = 200
_MAX_DIFF_LINES = 4000


def usage_of(measured: Iterable[Budget]) -> list[Usage]:
    """The fullest budgets, in the form that an outcome reports."""
    return [
        Usage(each.agent, each.key, each.subject, each.used, each.limit, each.unit)
        for each in budgets.fullest(measured)
    ]


def describe_all(surveyed: Survey, changes: Sequence[Change]) -> Iterator[Diagnostic]:
    """A diagnostic for each file that differs from a fresh build. The first ones come with a diff."""
    for count, change in enumerate(changes):
        diagnostic = _describe(surveyed, change)
        may_hold_credentials = server_file_at(change.path) is not None
        if count < _MAX_DIFFS and change.state in _STATES_WITH_DIFF and not may_hold_credentials:
            diagnostic = replace(diagnostic, diff=_diff_of(change))
        yield diagnostic
        if change.doubt:
            yield demoted(change.doubt)


def risks_to_work(surveyed: Survey) -> list[Diagnostic]:
    """The refusals of a build, and each output that may hold a person's work that the source lacks."""
    doubtful = [change for change in surveyed.changes if change.needs_copy]
    return surveyed.filtered([*surveyed.refusals, *describe_all(surveyed, doubtful)])


def _describe(surveyed: Survey, change: Change) -> Diagnostic:
    at, run = Location(change.path, change.line), "Run `instructc build`, and commit the result."
    match change.state:
        case "missing":
            return error("missing-output", at, f"{change.path} is missing", run)
        case "orphaned":
            return error("orphaned-output", at, f"{change.path} is no longer built from any document", run)
        case "conflicted":
            fix = "Resolve the conflicts in the source tree, then run `instructc build`: it saves a copy."
            return error("merge-conflict", at, f"{change.path} is left from a merge with conflicts", fix)
        case "hand-written":
            command = "absorb" if surveyed.lock.text else "init"
            fix = f"`instructc {command}` moves its text into the source tree. {_FORCE}"
            if is_prompt_path(change.path):
                fix = f"Merge it into the document of that name and remove it, or rename one. {_FORCE}"
            message = f"{change.path} was written by hand, and an output belongs there"
            return error("hand-written", at, message, fix)
        case "unrecorded":
            message = f"{change.path} differs from a fresh build, and the lock cannot tell if it was edited"
            return error("unrecorded-output", at, message, f"Restore the lock from git, or: {_FORCE}")
        case "edited":
            fix = f"`instructc absorb` carries the edit into the source tree. {_FORCE}"
            return error("edited-output", at, _edit_message(surveyed, change), fix)
    if surveyed.lock.renderer != RENDERER:
        age = "an older" if surveyed.lock.renderer < RENDERER else "a newer"
        message = f"{change.path} was built by {age} version of instructc (renderer {surveyed.lock.renderer})"
        return error("stale-output", at, message, f"Use one version everywhere, upgrading if needed. {run}")
    return error("stale-output", at, f"{change.path} is out of date", run)


def _edit_message(surveyed: Survey, change: Change) -> str:
    message = f"{change.path} was edited by hand"
    if change.block and change.block.role == "setting":
        return f"{message}, in the server `{change.block.id}`"
    project = surveyed.compiled.project
    if project and change.block:
        document = project.source.ids.exact.get(change.block.id)
        if document:
            message += f", in or after the text from {document.path}"
    return message


def _diff_of(change: Change) -> str:
    """The diff from the file on disk to what a build would write."""
    old, new = _as_text(change.old).splitlines(), _as_text(change.new).splitlines()
    # difflib is quadratic, so it gets only the stretch that differs.
    end = len(posixpath.commonprefix([old, new])) + _MAX_DIFF_LINES
    lines = unified_diff(old[:end], new[:end], f"a/{change.path}", f"b/{change.path}", n=2, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _as_text(content: Content) -> str:
    if isinstance(content, Verbatim):
        return decode(content.data, "replace")
    if isinstance(content, Symlink):
        return f"(a link to {content.target})"
    return content or ""
