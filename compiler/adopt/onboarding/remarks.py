"""What `init` tells a person about its result."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from instructc.compiler.adopt.onboarding.attempt import Attempt, Starting
from instructc.compiler.adopt.onboarding.keeping import Keeper
from instructc.compiler.adopt.text.drafts import Draft
from instructc.compiler.adopt.text.reading import Original
from instructc.compiler.delivery.comparison import Difference, Inventory, compare
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.lines import LAUNCH, lines_of
from instructc.compiler.edit import prose
from instructc.schemas.diagnostic import Diagnostic, Location, count, error, info, listing, warning
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.agent import Agent
from instructc.targets.loading import Session

_MOST_ALIKE = 3
_SUMMARIES = {
    "merged-copy": "{} files say the same as others, and their text is kept once: {}",
    "stepped-down": "{} documents have a pointer in an AGENTS.md, for a hard limit: {}",
    "folded-pointers": "{} lists of pointers are in index pages, to keep within limits: {}",
}
"""By its code, the one remark that stands for many."""


def losses(
    differences: Sequence[Difference], attempt: Attempt, before: Deliveries, *, is_chosen: bool
) -> Iterator[Diagnostic]:
    """For each agent that gets less: an error, unless a hard limit forces it or a person has chosen it."""
    forced = attempt.low_lines
    written = {line for original in attempt.adoption.originals for line in lines_of(original.written)}
    for agent in dict.fromkeys(each.agent for each in differences):
        losing = [each for each in differences if each.agent is agent and each.lost]
        if not losing:
            continue
        lost = set().union(*(each.lost for each in losing))
        unforced = (lost & written) - forced
        first = next(each for each in losing if each.lost & (unforced or lost))
        at = _place_of(unforced or lost, first, before)
        message = f"{agent.name} no longer loads {count(len(lost), 'line')} that it did"
        message += f", first {_occasion(first.session)}"
        if unforced and not is_chosen:
            fix = "Accept that with `--fit`, or leave the file alone with `--skip PATH`."
            yield error("gets-less", at, f"{message}, so nothing is changed", fix)
        elif lost & forced:
            fix = "Shorten the documents with `priority: low`, or others in their AGENTS.md."
            holder = next(draft for draft in attempt.low_drafts if lost & lines_of(draft.body).keys())
            at = Location(holder.path)
            yield warning("gets-less", at, f"{message}: a hard limit leaves only a pointer to them", fix)
        else:
            yield warning("gets-less", at, message, "`instructc explain` shows what it loads now.")


def doubles(differences: Sequence[Difference], before: Deliveries) -> Iterator[Diagnostic]:
    for each in differences:
        if each.session == LAUNCH and each.doubled:
            message = f"{each.agent.name} now gets {count(len(each.doubled), 'line')} once more at launch"
            fix = "`instructc slim` drops repeats."
            if each.agent.entries and each.agent.entries.styles:
                fix += " With `init --entry inline`, it keeps only its own text."
            yield warning("loaded-twice", _place_of(each.doubled, each, before), message, fix)


def _occasion(session: Session) -> str:
    if session.cwd:
        return f"when started in {session.cwd}/"
    if session.files:
        return "on a read"
    return "at launch"


def _place_of(lines: set[str], change: Difference, before: Deliveries) -> Location:
    for load in before.loads(change.agent, change.session):
        for number, line in enumerate(load.text.split("\n"), 1):
            if prose.words(line) in lines:
                return Location(load.path, number)
    return Location(paths.AGENTS_MD)


def starts_in_subfolders(agents: Sequence[Agent], before: Deliveries, after: Tree) -> Iterator[Diagnostic]:
    """A warning for an agent that had the root's text when started below it, and now skips an import."""
    comparison = compare(before, Deliveries(after))
    for agent in agents:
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
                f"After `init`, add `{agent.entries.styles.as_copy}` to config.yaml and build."
            )
            yield warning("subfolder-start", Location(paths.SOURCE), message, fix)


def kept_apart(keeper: Keeper, originals: Sequence[Original]) -> Iterator[Diagnostic]:
    """One remark for the files that stay with the same agents, for the sake of the same other one."""
    groups: dict[tuple[tuple[str, ...], str], dict[str, None]] = defaultdict(dict)
    for original in originals:
        path = original.found.path
        if original.text and original.agents and path in keeper.kept_apart:
            groups[original.agents, keeper.kept_apart[path]][path] = None
    for (readers, spared), files in groups.items():
        message = (
            f"the text of {listing(files, _MOST_ALIKE)} stays with {listing(readers)}: "
            f"for {spared} it would repeat or swell its own"
        )
        fix = "To share a document, remove its `agents`."
        yield info("kept-apart", Location(next(iter(files))), message, fix)


def kept_at_launch(keeper: Keeper, originals: Sequence[Original]) -> Iterator[Diagnostic]:
    """A remark for each scoped text that an agent had at launch, and keeps there."""
    copied: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for original in originals:
        path = original.found.path
        launchers = keeper.choices.at_launch.get(path)
        if launchers is None or not original.text or not original.activation.scope.is_everywhere:
            continue
        if launchers:
            copied[launchers].append(path)
            continue
        message = f"an agent loads the text of {path} at launch today, so it gets no scope"
        if original.meant:
            message += f"; it asks for `scope: {json.dumps(original.meant)}`"
        yield info("widened-scope", Location(path), message, "Add `scope` or `when` where that is meant.")
    for launchers, files in copied.items():
        message = (
            f"{listing(launchers)} had {listing(files, _MOST_ALIKE)} at launch, and keeps a copy for that"
        )
        yield info("widened-scope", Location(files[0]), message, "Delete a copy where the scope is meant.")


def summarised(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, with one remark in place of many that are alike."""
    result = list(diagnostics)
    for code, wording in _SUMMARIES.items():
        alike = [each for each in result if each.code == code and each.severity == "info"]
        if len(alike) > _MOST_ALIKE:
            files = listing(dict.fromkeys(each.path for each in alike), _MOST_ALIKE)
            result[result.index(alike[0])] = replace(alike[0], message=wording.format(len(alike), files))
            result = [each for each in result if each not in alike]
    diverged = [each for each in result if each.code == "diverged-copy"][_MOST_ALIKE:]
    if len(diverged) > 1:
        files = ", ".join(each.path for each in diverged)
        message = f"{len(diverged)} more copies have diverged, and keep their own lines: {files}"
        result[result.index(diverged[0])] = replace(diverged[0], message=message, diff="")
        result = [each for each in result if each not in diverged]
    return result


def dropped_blocks(attempt: Attempt, after: Tree) -> Iterator[Diagnostic]:
    """A warning for each file that becomes a link, and so cannot keep its blocks."""
    for path, blocks in attempt.adoption.taken.items():
        if after.kind(path) != "link":
            continue
        for block in (each for each in blocks if each.text not in after.read_leniently(path)):
            message = f"{path} is now a link, so it loses its block `{block.text.splitlines()[0]}`"
            yield warning("gets-less", Location(path), message, "`--entry import` keeps it.")


def scope_hints(tree: Tree, drafts: Sequence[Draft]) -> Iterator[Diagnostic]:
    for draft in drafts:
        if not draft.origin or any(draft.keys.get(key) for key in ("scope", "when", "part_of")):
            continue
        folder = prose.only_folder(Markdown(draft.body), tree)
        if folder:
            message = f'{draft.id} speaks only of {folder}/; consider `scope: "{folder}/**"`'
            yield info("could-be-scoped", Location(draft.path), message)


def left_in_place(start: Starting) -> Iterator[Diagnostic]:
    tools: list[str] = sorted({found.kind for found in start.files if found.is_other_source})
    if start.tree.kind(".archcore"):
        tools.append("archcore")
    for tool in tools:
        message = f"the text in .{tool} is now in the source tree"
        yield info(
            "kept-in-place", Location(f".{tool}"), message, "Remove it, and stop generating rules from it."
        )
    for path in start.finder.personal:
        yield info("kept-in-place", Location(path), f"{path} is left alone, since git ignores it")


def lost_setup(inventories: Sequence[Inventory]) -> Iterator[Diagnostic]:
    for each in inventories:
        if each.lost:
            message = f"{each.agent} would lose the {each.kind} {listing(each.lost)}"
            yield error("gets-less", Location(paths.SOURCE), message, "Leave its files out with `--skip`.")
