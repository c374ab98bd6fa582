"""`init` moves a file exactly, or leaves it in place.

Exactly means that every agent still loads its text at the same moment, and no configured agent loads it more
often. The functions here yield the path of each file that must stay, with the reason.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from instructc.compiler.adopt.onboarding.differences import Differences
from instructc.compiler.adopt.onboarding.start import Start
from instructc.compiler.adopt.onboarding.trial import Trial
from instructc.compiler.adopt.text.adopt import lost_lines
from instructc.compiler.adopt.text.imports import imports_in
from instructc.compiler.delivery.comparison import Difference
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.source.finding import real_file
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import has_errors
from instructc.schemas.repo import paths
from instructc.targets.loading import LAUNCH
from instructc.targets.registry import AGENTS

_MOSTLY = 0.5


def settle(start: Start, differences: Differences, unasked: Collection[str]) -> tuple[Trial, Preview]:
    """The trial in which every file moves that can. Each round leaves more in place, until none must."""
    staying = {} if start.is_home else {**dict(_never_exact(start)), **dict.fromkeys(unasked, "")}
    while True:
        trial = Trial(start, staying := _with_companions(start, staying))
        preview = trial.first_preview()
        if has_errors(trial.faults) or start.is_home:
            return trial, preview
        movable = {each.found.path for each in trial.adoption.originals}.difference(start.kept_out)
        reasons = dict(_inexact(trial, preview, differences))
        if not (reasons and movable):
            return trial, preview
        more = {path: reason for path, reason in reasons.items() if path in movable}
        # Where the harm is to a file that stays already, any of the moves may be the cause.
        staying |= more or dict.fromkeys(sorted(movable), next(iter(reasons.values())))


def _never_exact(start: Start) -> Iterator[tuple[str, str]]:
    tree = start.tree
    entries = {found.path for found in start.files if found.kind == "entry"}
    linkable = {agent.name for agent in AGENTS.values() if agent.entries and agent.entries.styles}
    for found in start.shared_files:
        real = real_file(tree, found.path)
        is_root_entry = found.kind == "entry" and not found.folder
        is_our_kind_of_link = real == paths.AGENTS_MD and is_root_entry and found.agent in linkable
        imported = (each.target for each in imports_in(tree, found.path, tree.read_leniently(found.path)))
        if real and real != found.path and not is_our_kind_of_link:
            yield found.path, "links must stay links"
            yield real, "links must stay links"
        elif real and not found.is_other_source and not entries.issuperset(imported):
            yield found.path, "its imports would reach agents that do not get them today"


def _with_companions(start: Start, staying: Mapping[str, str]) -> dict[str, str]:
    """A folder's other entries stay with the one that leads it, and a generator's files stay together."""
    files = start.shared_files
    entries = sorted(
        (found for found in files if found.kind in ("entry", "launch")),
        key=lambda each: (each.kind, bool(each.agent)),
    )
    leaders: dict[str, str] = {}
    more = {}
    for found in entries:
        leader = leaders.setdefault(found.folder, found.path)
        if leader in staying:
            more[found.path] = staying[leader] and f"the {paths.name(leader)} beside it does"
    generators = [found.kind for found in files if found.is_other_source]
    if generators and any(staying.values()):
        more |= dict.fromkeys(
            (found.path for found in files), f"not all that {generators[0]} writes can move exactly"
        )
    return {**more, **staying}


def _inexact(trial: Trial, preview: Preview, differences: Differences) -> Iterator[tuple[str, str]]:
    if has_errors(preview.diagnostics):
        yield from _unbuildable(trial, preview)
        return
    yield from (
        (each.path, "a line of it would be in no document")
        for each in lost_lines(preview, trial.adoption.written)
    )
    origins = {draft.path: draft.origin for draft in trial.drafts}
    for fault in preview.diagnostics:
        if fault.code == "agent-leak" and origins.get(fault.path):
            yield origins[fault.path], "it is for one agent, and another reads that file too"
    changed = list(_changed_deliveries(trial, differences.after(trial, preview)))
    yield from reversed(changed)  # So that the first reason counts.
    if not any(found.is_other_source for found in trial.start.files):
        for found in (each.found for each in trial.adoption.originals if not each.is_generated):
            if found.kind == "rule" and found.path not in preview.compiled.outputs:
                yield found.path, "it would lose its name"


def _unbuildable(trial: Trial, preview: Preview) -> Iterator[tuple[str, str]]:
    origins = {draft.path: draft.origin for draft in trial.drafts}
    for budget, costs in preview.compiled.overruns:
        for path in (*budget.files, *(origins.get(cost.instruction.document.path, "") for cost in costs)):
            yield path, f"it would pass {budget.agent}'s limit of {budget.limit:,} {budget.unit}"
    for fault in preview.diagnostics:
        if fault.is_error and not (fault.code == "over-limit" and preview.compiled.overruns):
            yield origins.get(fault.path, fault.path), f"the build would fail ({fault.message})"


def _changed_deliveries(trial: Trial, differences: Sequence[Difference]) -> Iterator[tuple[str, str]]:
    start = trial.start
    lines = {found.path: lines_of(start.tree.read_leniently(found.path)).keys() for found in start.files}
    holders: dict[str, list[str]] = defaultdict(list)
    for path in lines:
        for line in lines[path]:
            holders[line].append(path)
    for each in differences:
        name, is_configured = each.agent.name, each.agent.name in start.agent_names
        loads = start.before.loads(each.agent, each.session)
        if not (is_configured or each.agent.is_observed) and any(load.lost for load in loads):
            continue  # Where it cuts a file is known only from its docs.
        loaded = {start.tree.file(load.path) for load in loads}
        for changed, what in ((each.lost, "lose some of it"), (each.moved, "get it at another moment")):
            for path in {
                path for line in changed for path in holders[line] if start.tree.file(path) in loaded
            }:
                yield path, f"{name} would {what}"
        repeats = Counter(
            path for line in each.doubled for path in holders[line] if path not in trial.staying
        )
        for path, times in repeats.items() if is_configured else ():
            # A line or two that a folder's text shares with the root's are no second copy.
            if each.session == LAUNCH or (not each.session.any_file and times >= _MOSTLY * len(lines[path])):
                yield path, f"{name} would get some of it twice"
