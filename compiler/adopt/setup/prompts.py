"""`init --all`: the subagents and commands that a repository has, moved into the source tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from instructc.compiler.adopt.agents_in_use import generated_for
from instructc.compiler.adopt.setup import prompt_files
from instructc.compiler.adopt.setup.prompt_drafts import (
    PromptDraft,
    check_arrival,
    check_movable,
    difference,
    mergeable,
)
from instructc.compiler.adopt.setup.prompt_files import Copy, Written, refusal
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.names import Names
from instructc.compiler.pipeline import compile_source
from instructc.compiler.source.loading import Source, load_source
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.ownership.hand_written import Installers
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info, listing, warning
from instructc.schemas.kinds import FOLDERS, DocumentType
from instructc.schemas.repo.tree import Overlay, Tree


@dataclass
class _Group:
    """The files of one subagent or command. An obstacle stops them all, as one may hide another."""

    copies: list[Copy] = field(default_factory=list)
    source: Copy | None = None
    """That of rulesync or Ruler."""
    obstacle: Diagnostic | None = None
    draft: PromptDraft = field(init=False)
    """The document that takes the place of some of the copies, unless there is an obstacle."""

    @property
    def taken(self) -> list[str]:
        moving = {copy.file for copy in self.draft.copies}
        return [copy.file.path for copy in self.copies if copy.file in moving]


def adopt_prompts(
    tree: Checkout, changes: ChangeSet, is_skipped: Callable[[str], bool], faults: list[Diagnostic]
) -> None:
    """Moves each subagent and command. What cannot be moved whole stays, with a warning."""
    files = [file for file in prompt_files.hand_written_prompts(tree) if not is_skipped(file.path)]
    others = [each for each in prompt_files.other_source_files(tree) if not is_skipped(each.path)]
    if not (files or others):
        return
    source = load_source(Overlay(tree, {**dict.fromkeys(changes.taken), **changes.edits}), [])
    groups, names = _read_groups(tree, source, files, others, faults), Names(source.tree)
    for group in (each for each in groups.values() if not each.obstacle):
        try:
            group.draft = _draft(tree, group, source, names)
        except InputError as refused:
            group.obstacle = refused.diagnostic
    moving = _proven(source.tree, [each for each in groups.values() if not each.obstacle])
    for (kind, name), group in groups.items():
        if fault := group.obstacle:
            message = f"the {kind} {name} stays where it is: {fault.message}"
            faults.append(warning("kept-in-place", Location(fault.path, fault.line), message, fault.fix))
    for group in moving:
        changes.edits[group.draft.path] = group.draft.text()
        changes.taken |= dict.fromkeys(group.taken, ())
        faults += _differences(group)
    if limited := [group.draft for group in moving if not group.draft.is_for_all]:
        message = f"only the agents that had them get {listing((draft.id for draft in limited), 3)}"
        fix = "To share one, remove its `agents`. Limits under `native` hold for that agent alone."
        faults.append(info("kept-apart", Location(limited[0].path), message, fix))


def _read_groups(
    tree: Checkout, source: Source, files: list[Written], others: list[Written], faults: list[Diagnostic]
) -> dict[tuple[DocumentType, str], _Group]:
    groups: dict[tuple[DocumentType, str], _Group] = defaultdict(_Group)
    ignored = ignored_among(tree, [file.path for file in (*files, *others)])
    known = {(document.type, document.prompt.name) for document in source.documents if document.prompt}
    for unread in (each for each in others if each.path not in ignored):
        try:
            other = prompt_files.read_other_source(tree, unread)
            if (unread.kind, other.name) not in known:
                groups[unread.kind, other.name].source = other
        except InputError as fault:
            groups[unread.kind, unread.path].obstacle = fault.diagnostic
    generated, installers = set(groups), Installers(tree)
    for file in files:
        if file.path in ignored and (file.kind, file.name) not in generated:
            faults.append(_left_alone(file, "git ignores it"))
        elif lock := installers.lock_of(file.path):
            groups[file.kind, file.name].obstacle = refusal(file.path, f"{lock} lists it").diagnostic
        elif file.agent not in source.config.agents:
            faults.append(_left_alone(file, f"{file.agent} is not among `agents`"))
        else:
            try:
                copy = prompt_files.read_copy(tree, file)
                groups[file.kind, copy.name].copies.append(copy)
            except InputError as fault:
                groups[file.kind, file.name].obstacle = fault.diagnostic
    return groups


def ignored_among(tree: Checkout, files: Sequence[str]) -> set[str]:
    """The files that git ignores and does not track. One behind a link goes by its real path."""
    real = {path: tree.resolve(path) or path for path in files}
    asked = [path for path in real.values() if tree.kind(path) == "file"]
    kept_out = tree.git.kept_out(asked) if asked else set()
    if kept_out is None:
        kept_out = set(filter(tree.is_ignored, asked))
    return {path for path in files if real[path] in kept_out}


def _draft(tree: Tree, group: _Group, source: Source, names: Names) -> PromptDraft:
    """Raises InputError."""
    if group.source and not group.copies:
        listed = generated_for(tree) or source.config.agents
        agents = [name for name in source.config.agents if name in listed]
        moving = mergeable(prompt_files.copies_from(group.source, agents), tree)
    else:
        moving = mergeable(group.copies, tree)
        check_movable(tree, moving, [copy for copy in group.copies if copy not in moving])
    first = moving[0]
    for document in source.documents:
        if document.type == first.file.kind and document.prompt and document.prompt.name == first.name:
            raise refusal(first.file.path, f"{document.path} has that name", "Merge it into that document.")
    if group.source:
        moving[0] = first._replace(comments=[*group.source.comments, *first.comments])
    takers = {agent.name for agent in source.agents if agent.prompts}
    # With one agent, `agents` is what keeps its syntax.
    is_for_all = len(moving) > 1 and {copy.file.agent for copy in moving} == takers
    return PromptDraft(names.free(FOLDERS[first.file.kind], first.name), moving, is_for_all)


def _proven(tree: Tree, groups: list[_Group]) -> list[_Group]:
    """Those that compile in memory to files that read back the same. The others get an obstacle."""
    if not groups:
        return []
    gone = {path: None for group in groups for path in group.taken}
    trial = Overlay(tree, {**gone, **{group.draft.path: group.draft.text() for group in groups}})
    compiled = compile_source(trial)
    for group in groups:
        try:
            _accept_or_refuse(group.draft, compiled.diagnostics)
            for copy in () if compiled.errors else group.draft.copies:
                check_arrival(copy, trial, compiled.outputs)
        except InputError as refused:
            group.obstacle = refused.diagnostic
    left = [group for group in groups if not group.obstacle]
    return groups if len(left) == len(groups) else _proven(tree, left)


def _accept_or_refuse(draft: PromptDraft, diagnostics: Sequence[Diagnostic]) -> None:
    for fault in diagnostics:
        if fault.path != draft.path:
            continue
        if fault.is_error:
            raise refusal(draft.copies[0].file.path, fault.message)
        if fault.code == "unclosed-block":  # A build would change the text to close it.
            raise refusal(draft.copies[0].file.path, fault.message.replace("this ", "a ", 1), fault.fix)
        if fault.code == "agent-leak":  # An agent that reads another's folder did so before.
            draft.accepted = [fault.code]


def _differences(group: _Group) -> Iterator[Diagnostic]:
    draft, source = group.draft, group.source
    first, staying = draft.copies[0], [copy for copy in group.copies if copy.file.path not in group.taken]
    subject = f"the {first.file.kind} {first.name}"
    for copy in staying:
        at, stays = Location(copy.file.path), f"{subject} stays where it is for {copy.file.agent}"
        if copy.body == first.body:
            message = f"{stays}: a document keeps the syntax of one agent only"
            yield warning("kept-in-place", at, message, f"Keep it in step with {draft.path}.")
            continue
        message = f"{stays}: its text differs from that in {first.file.path}"
        fix = f"To have one, merge it into {draft.path}, remove it, and add {copy.file.agent} to `agents`."
        yield replace(warning("diverged-copy", at, message, fix), diff=difference(first.body, copy.body))
    if len({copy.description for copy in draft.copies if copy.description}) > 1:
        message = f"the descriptions of {subject} differ, so each agent keeps its own under `native`"
        yield warning("diverged-copy", Location(draft.path), message, "To have one, remove those.")
    if source and all(copy.body != source.body for copy in (first, *staying)):
        message = f"{subject} has the text that the agents had, which differs from {source.file.path}"
        fault = warning("diverged-copy", Location(draft.path), message, "Copy over what you want of it.")
        yield replace(fault, diff=difference(first.body, source.body))


def _left_alone(file: Written, reason: str) -> Diagnostic:
    return info("kept-in-place", Location(file.path), f"{file.path} is left alone, since {reason}")
