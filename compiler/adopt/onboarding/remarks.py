"""What `init` tells a person about its result."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from instructc.compiler.adopt.onboarding.exactness import AgentRow
from instructc.compiler.adopt.onboarding.start import Start
from instructc.compiler.adopt.onboarding.trial import Trial
from instructc.compiler.adopt.text.drafts import NARROWING_KEYS, Draft
from instructc.compiler.delivery.comparison import Inventory, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.edit import prose
from instructc.compiler.edit.changeset import Preview
from instructc.compiler.edit.prose import is_text_file
from instructc.compiler.source.finding import project_folders
from instructc.compiler.source.lines import lines_of
from instructc.schemas.diagnostic import Diagnostic, Location, count, error, info, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.loading import LAUNCH, Session
from instructc.targets.registry import AGENTS

_MOST_ALIKE = 3
_SUMMARISED = ("merged-copy", "could-be-scoped", "moved-file", "widened-scope", "folded-pointers")
"""Of many remarks with one of these codes, the first stands for the rest."""
_MOST_FILES_SEARCHED = 5000
# A bare `CLAUDE.md` is mostly the name of a kind of file, unless its line links it or says to heed it.
_HEEDS = re.compile(r"(?i)\b(follow\w*|read|see|refer|per|check|consult|according|in|from)\b|\]\(")


def staying(trial: Trial) -> Iterator[Diagnostic]:
    """One remark for each reason."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for found in trial.start.files:
        if trial.staying.get(found.path):
            by_reason[trial.staying[found.path]].append(found.path)
    remark = warning if trial.start.options.only else info
    for reason, files in by_reason.items():
        message = f"left in place, as {reason}: {listing(files, _MOST_ALIKE)}"
        yield remark("kept-in-place", Location(files[0]), message, "")


def harm(rows: Sequence[AgentRow], start: Start) -> Iterator[Diagnostic]:
    """For each agent that gets less, or gets lines again at launch. Less is an error unless it was chosen."""
    at = Location(paths.CONFIG)
    for row in rows:
        if row.is_configured and (lost := row.lost_at_launch + row.lost_later):
            message = f"{row.agent} would no longer load {count(lost, 'line')} that it does"
            fix = "Accept that with `--fit`, or leave a file alone with `--skip PATH`."
            yield (warning if start.options.fit else error)("gets-less", at, message, fix)
        message = f"{row.agent} now gets {count(row.doubled_at_launch, 'line')} once more at launch"
        if row.doubled_at_launch and row.is_configured:
            yield warning("loaded-twice", at, message, "`instructc slim` drops repeats.")
        elif row.doubled_at_launch and AGENTS[row.agent].is_observed:
            fix = f"If you use it, add `{row.agent}` to `agents` in config.yaml, and build."
            yield info("loaded-twice", at, message, fix)


def starts_in_subfolders(start: Start, after: Tree) -> Iterator[Diagnostic]:
    """A warning for an agent that had the root's text when started below it, and now skips an import."""
    comparison = compare(start.before, Deliveries(after))
    for agent in start.agents:
        if not (agent.entries and agent.entries.styles):
            continue
        lost = comparison.lines(agent, Session(cwd="subfolder")).lost
        if lost & comparison.after.lines(agent, LAUNCH).keys():
            message = (
                f"started headless in a subfolder, {agent.name} skips `@{paths.AGENTS_MD}`, "
                "so it no longer gets the root text there"
            )
            fix = (
                "`instructc init --entry inline` keeps it, as does `--entry symlink`. "
                f"After `init`, add `{agent.entries.styles['inline']}` to config.yaml and build."
            )
            yield warning("subfolder-start", Location(paths.SOURCE), message, fix)


def summarised(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, with one remark in place of many that are alike."""
    result = list(diagnostics)
    for code in _SUMMARISED:
        alike = [each for each in result if each.code == code and each.severity == "info"]
        if len(alike) > _MOST_ALIKE:
            files = listing(dict.fromkeys(each.path for each in alike[1:]), _MOST_ALIKE)
            message = f"{alike[0].message}. {len(alike) - 1} more are like this, in {files}"
            result[result.index(alike[0])] = replace(alike[0], message=message)
            result = [each for each in result if each not in alike]
    return result


def scope_hints(tree: Tree, drafts: Sequence[Draft]) -> Iterator[Diagnostic]:
    for draft in drafts:
        is_everywhere = draft.origin and not any(map(draft.keys.get, NARROWING_KEYS))
        if is_everywhere and (folder := prose.only_folder(Markdown(draft.body), tree)):
            message = f'{draft.id} speaks only of {folder}/; consider `scope: "{folder}/**"`'
            yield info("could-be-scoped", Location(draft.path), message)


def lost_setup(inventories: Sequence[Inventory]) -> Iterator[Diagnostic]:
    for each in inventories:
        if each.lost:
            message = f"{each.agent} would lose the {each.kind} {listing(each.lost)}"
            yield error("gets-less", Location(paths.SOURCE), message, "Leave its files out with `--skip`.")


def left_alone(trial: Trial) -> Iterator[Diagnostic]:
    start = trial.start
    tools: set[str] = {each.found.kind for each in trial.adoption.originals if each.found.is_other_source}
    if start.tree.kind(".archcore") and not start.options.in_place:
        tools.add("archcore")
    for tool in sorted(tools):
        message = f"the text in .{tool} is now in the source tree"
        fix = "Remove it, and stop generating rules from it."
        yield info("kept-in-place", Location(f".{tool}"), message, fix)
    if start.finder.personal:
        message = f"{listing(start.finder.personal, _MOST_ALIKE)} is left alone, since git ignores it"
        yield info("kept-in-place", Location(start.finder.personal[0]), message)


def found_records(trial: Trial, preview: Preview) -> Iterator[Diagnostic]:
    project = preview.compiled.readable_project()
    for source in trial.sources:
        records = [each for each in project.source.documents if paths.within(each.path, source.path)]
        live = sum(each.id in project.live for each in records)
        message = f"{source.path} has {count(len(records), source.type)}, {live:,} of them in force"
        fix = ""
        if source not in project.source.config.sources:
            if records:
                continue
            message = f"{source.path} has {source.type}s that are not read"
            fix = "Name the folder under `sources` in config.yaml."
        elif not source.listed:
            fix = "To tell agents of them too, remove `listed: false` in config.yaml."
        yield info("found-records", Location(source.path), message, fix)


def stale_mentions(trial: Trial, preview: Preview) -> Iterator[Diagnostic]:
    """For each file that is gone or is now a stub, a remark with the places that name it."""
    moved = trial.adoption.moved(preview) | _stubs(trial, preview.after)
    if not moved:
        return
    mention = re.compile(rf"(?<![\w-])(?<!\w/)({'|'.join(map(re.escape, moved))})(?![\w/])")
    tree = preview.after
    files = [*(draft.path for draft in trial.drafts), *_own_files(tree)]
    searched = [path for path in files if is_text_file(path) and path not in preview.compiled.outputs]
    places: dict[str, list[Location]] = defaultdict(list)
    for path in searched[:_MOST_FILES_SEARCHED]:
        text = tree.read_leniently(path) if tree.kind(path) == "file" else ""
        for old, line in _first_mentions(mention, text).items():
            places[old].append(Location(path, line))
    for old, found in places.items():
        where = listing(f"{at.path}:{at.line}" for at in found)
        message = f"the text of `{old}` is now in {moved[old]}, but it is mentioned in {where}"
        yield info("moved-file", found[0], message, "Update each mention.")


def _stubs(trial: Trial, after: Tree) -> dict[str, str]:
    """The entry files that had text and now only lead on, each with where its text is."""
    first_drafts = {draft.origin: draft.path for draft in reversed(trial.drafts)}
    stubs = {}
    for original in trial.adoption.originals:
        path, had = original.found.path, lines_of(original.written)
        is_emptied = had and not had.keys() & lines_of(after.read_leniently(path)).keys()
        if original.found.kind == "entry" and original.found.agent and after.kind(path) and is_emptied:
            stubs[path] = paths.child(original.found.folder, paths.AGENTS_MD)
            if original.agents:
                stubs[path] = first_drafts.get(path, stubs[path])
    return stubs


def _own_files(tree: Tree) -> Iterator[str]:
    """The project's files, and those in the agents' folders at its root, such as commands."""
    for folder in project_folders(tree):
        yield from (paths.child(folder, name) for name in tree.entries(folder))
    for name, kind in tree.entries("").items():
        if kind == "folder" and name.startswith(".") and name not in (".git", ".github", paths.SOURCE):
            yield from tree.walk(name)


def _first_mentions(mention: re.Pattern[str], text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    for found in mention.finditer(text):
        start = text.rfind("\n", 0, found.start()) + 1
        line = text[start : found.end() + 200].partition("\n")[0]
        if "/" in found[1] or found[1].startswith(".") or _HEEDS.search(line):
            lines.setdefault(found[1], text.count("\n", 0, start) + 1)
    return lines
