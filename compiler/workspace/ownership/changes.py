"""Compares the outputs with the disk and the lock: what may be written, and what belongs to a person.

| On disk                                       | Is it an output? | State        | `build`                |
|-----------------------------------------------|------------------|--------------|------------------------|
| what a build would write                      | yes              | no change    | leaves it              |
| nothing                                       | yes              | missing      | writes it              |
| what an earlier build wrote                   | yes              | stale        | rewrites it            |
| what an earlier build wrote                   | no longer        | orphaned     | removes it             |
| our file, with its banner taken out           | no longer        | no change    | leaves it to its owner |
| our link, checked out as a line of text       | yes              | link-as-text | warns                  |
| other text, after a conflict in it or the lock| yes or no longer | conflicted   | saves a copy, goes on  |
| our banner, and text unlike the lock's record | yes or no longer | edited       | needs `--force`        |
| our banner, and no record in the lock         | yes              | unrecorded   | needs `--force`        |
| a file without our banner, or another link    | yes              | hand-written | needs `--force`        |
| a source file of an earlier release           | no               | older-format | migrates it            |

A skill's supporting file has no banner, so its hash in the lock decides. A settings file is shared with
its owner, so it is missing or stale, or else edited in a field of a server of ours. Other tools' marker
blocks do not count as edits, and nor does front matter that a formatter has only spelled anew.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from instructc.compiler.workspace.ownership import markers
from instructc.compiler.workspace.ownership.lock import (
    Lock,
    Mark,
    Record,
    first_mismatch,
    mark_of_file,
    other_records,
    record_of,
    solid_lines,
)
from instructc.compiler.workspace.ownership.respelling import with_header_as_built
from instructc.schemas.diagnostic import Diagnostic, InputError
from instructc.schemas.output import (
    ANY_BANNER,
    BANNER,
    FileOutput,
    LinkOutput,
    MarkdownOutput,
    Output,
    SettingsPatch,
    has_reworded_banner,
    text_of,
)
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Tree, Verbatim
from instructc.schemas.signs import START
from instructc.schemas.syntax.editing import exact_text, in_place_of
from instructc.schemas.syntax.encoding import decode
from instructc.schemas.syntax.markdown import conflict_line
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.schemas.syntax.text import trim
from instructc.targets.registry import is_output_path, is_prompt_path, is_settings_path, is_user_output_path

State = Literal[
    "missing",
    "stale",
    "orphaned",
    "conflicted",
    "edited",
    "unrecorded",
    "hand-written",
    "link-as-text",
    "older-format",
]
NEEDS_FORCE: tuple[State, ...] = ("edited", "unrecorded", "hand-written")


class Change(NamedTuple):
    """One path at which the disk differs from what a build would leave."""

    path: str
    state: State
    old: Content
    new: Content
    line: int = 1
    block: Mark | None = None
    """The first one that was edited."""
    doubt: Diagnostic | None = None
    """Why git could not tell whether this is an earlier build's output, and no edit."""
    loses_text: bool = False
    """Whether an entry of ours takes along a comment or a field that a person has added."""

    @property
    def needs_copy(self) -> bool:
        """Whether the old content may hold a person's work, and so is saved before it is replaced."""
        if self.state in NEEDS_FORCE or self.state == "conflicted" or self.loses_text:
            return True
        if isinstance(self.old, Verbatim):  # Only the lock calls such a file ours.
            return self.new is None and not paths.within(self.path, paths.GUARDS)
        return isinstance(self.old, str) and has_reworded_banner(self.old)

    def is_absorbable(self, lock: Lock) -> bool:
        """Whether this is text that began as an output, even if its banner is gone."""
        was_text = any(mark.hash for record in lock.records.get(self.path, ()) for mark in record)
        if self.state == "hand-written" and isinstance(self.old, str) and START in self.old:
            return False  # It was in place, so its record is only of the block.
        return self.state in ("edited", "hand-written") and was_text and isinstance(self.old, str | Verbatim)


def changed_outputs(
    tree: Tree, outputs: Mapping[str, Output], lock: Lock, in_place: Mapping[str, str]
) -> Iterator[Change]:
    """The changes to the outputs, and to the files that were outputs, in the order of their paths.

    `in_place` has the real file of each document in place, and of each link to one. Raises InputError.
    """
    former = [path for path in lock.records if path not in outputs and _may_remove(tree, path)]
    tree.read_ahead(outputs if lock.text else ())
    for path in sorted({*outputs, *former, *in_place}):
        change = None
        if path not in in_place:
            change = _compare(tree, path, outputs.get(path), lock)
        elif in_place[path] == path:
            change = _compare_block(tree, path, outputs.get(path), lock)
        if change:
            yield change


def block_as_file(tree: Tree, path: str) -> str | None:
    """Our block in a person's file, as if it were a generated file of its own. Raises InputError."""
    inside = cut_at_markers(tree.read_leniently(path), path).inside
    return None if inside is None else BANNER + trim(inside)


def _compare_block(tree: Tree, path: str, output: Output | None, lock: Lock) -> Change | None:
    block = output.marked_block if isinstance(output, MarkdownOutput) else None
    old = block_as_file(tree, path)
    if old is None and block is None:
        return None
    if isinstance(output, MarkdownOutput):
        output = output._replace(text=BANNER + output.marked_block)
    change = _compare(Overlay(tree, {path: old}), path, output, lock)
    if change is None:
        return None
    marked = cut_at_markers(exact_text(tree, path), path)
    inside = trim(change.new.removeprefix(BANNER)) if isinstance(change.new, str) else None
    new = in_place_of(tree, path, marked.holding(inside))
    state = "stale" if change.state in ("missing", "orphaned") else change.state
    line = change.line + marked.before.count("\n") + 1
    return change._replace(state=state, old=tree.read_leniently(path), new=new, line=line)


def _may_remove(tree: Tree, path: str) -> bool:
    # A lock is input like any other: it cannot name a file that we would never write.
    is_ours = is_output_path(path) or is_prompt_path(path) or is_settings_path(path)
    if not (is_ours or (tree.home and is_user_output_path(path))) or paths.join(path) != path:
        return False
    if tree.kind(path) not in ("file", "link"):
        return False
    return not any(map(tree.is_repository, paths.chain(paths.parent(path))))


def _compare(tree: Tree, path: str, output: Output | None, lock: Lock) -> Change | None:
    new = output.content if output else None
    kind = tree.kind(path)
    if kind == "file" and isinstance(output, MarkdownOutput) and tree.read_leniently(path) == new:
        return None
    patch = output if isinstance(output, SettingsPatch) else None
    if patch or is_settings_path(path):
        return _compare_settings(tree, path, patch, lock)
    if kind not in ("file", "link"):
        return Change(path, "missing", None, new)
    records = lock.records.get(path, ())
    if kind == "file" and isinstance(output, FileOutput):
        return _compare_bytes(tree, path, output.content, lock)
    if kind == "file" and output is None and any(mark.role == "file" for each in records for mark in each):
        return _compare_bytes(tree, path, None, lock)
    return _compare_link_or_text(tree, path, output, lock)


def _compare_link_or_text(tree: Tree, path: str, output: Output | None, lock: Lock) -> Change | None:
    new = output.content if output else None
    old: str | Symlink
    if tree.kind(path) == "link":
        target = tree.link_target(path)
        old = Symlink(target)
    else:
        old = decode(tree.read_bytes(path), "replace")
        target = old.strip()  # Git may check a link out as a line of text.
    if old == new:
        return None
    if new == Symlink(target):
        return Change(path, "link-as-text", old, old)
    if paths.name(target) == paths.AGENTS_MD and (Mark("link", target),) in lock.records.get(path, ()):
        return Change(path, "stale" if output else "orphaned", old, new)
    if isinstance(old, str):
        return _compare_text(tree, path, old, output, lock)
    return Change(path, "hand-written", old, new) if output else None


def _compare_settings(tree: Tree, path: str, patch: SettingsPatch | None, lock: Lock) -> Change | None:
    from instructc.compiler.workspace.settings import entries  # Deferred: slow to import.

    must_change, new = entries.merged(tree, path, patch, lock)
    if not must_change:
        return None
    if not tree.kind(path):
        return Change(path, "missing", None, new)
    old = tree.read_leniently(path)
    members = entries.members_of(tree, path, patch, lock)
    for member in members:
        if member.is_edited:
            line = entries.open_settings(tree, path).line_of(member.keys)
            return Change(path, "edited", old, new, line, Mark("setting", member.name))
    loses_text = entries.loses_text(tree, path, new, lock) or any(each.loses_additions for each in members)
    return Change(path, "stale", old, new, loses_text=loses_text)


def _compare_bytes(tree: Tree, path: str, new: Verbatim | None, lock: Lock) -> Change | None:
    old = Verbatim(tree.read_bytes(path), tree.is_executable(path))
    record, records = (mark_of_file(old.data),), lock.records.get(path, ())
    if new and record == (mark_of_file(new.data),):
        return None if old.is_executable == new.is_executable else Change(path, "stale", old, new)
    # Such a file has no banner, so that of its skill must vouch for it.
    skill_file = "/".join([*path.split("/")[:3], paths.SKILL_MD])
    if new is None and tree.kind(skill_file) and not ANY_BANNER.search(tree.read_leniently(skill_file)):
        return None
    outdated = Change(path, "stale" if new else "orphaned", old, new)
    if record in records or paths.within(path, paths.GUARDS):
        return outdated
    if not records:
        return Change(path, "hand-written", old, new)
    if line := conflict_line(decode(old.data, "replace")):
        return Change(path, "conflicted", old, new, line)
    was_built, doubt = _was_built(tree, lock, path, lambda earlier: earlier == record)
    return outdated if was_built else Change(path, "edited", old, new, doubt=doubt)


def _was_built(
    tree: Tree, lock: Lock, path: str, fits: Callable[[Record], bool]
) -> tuple[bool, Diagnostic | None]:
    """Whether a record from before a move or a checkout fits the file, and why git cannot tell, if so."""
    try:
        return any(map(fits, other_records(tree, lock, path))), None
    except InputError as failure:
        message = f"{path} may be an earlier build's output, and no edit, but {failure}"
        return False, replace(failure.diagnostic, path=path, message=message)


def _compare_text(tree: Tree, path: str, old: str, output: Output | None, lock: Lock) -> Change | None:
    records = list(lock.records.get(path, ()))
    if output:
        records.append(record_of(output))
    text = with_header_as_built(old, text_of(output), records)
    file = markers.without_banner(text)
    if not _matching_record(records, file.own):
        file = markers.part(text, set(solid_lines(text_of(output))))
    if not file.has_banner and output is None:
        return None  # Whoever took the banner out has made the file their own.
    record = _matching_record(records, file.own)
    new = _with_markers(output, file.markers, record or next(iter(records), ()))
    if isinstance(output, LinkOutput) and file.markers:
        return Change(path, "hand-written", old, new)
    outdated = Change(path, "stale" if output else "orphaned", old, new)
    is_fresh = output is not None and record == record_of(output)
    is_as_built = record is not None and (file.has_banner or is_fresh)
    if is_as_built or not file.own.strip():
        only_markers_differ = is_fresh and file.has_banner and file.markers
        return None if only_markers_differ or new == old else outdated
    if file.has_banner or path in lock.records:
        line = conflict_line(old)
        if line or lock.has_conflict:
            return Change(path, "conflicted", old, new, line or 1)
    if not file.has_banner:
        return Change(path, "hand-written", old, new)
    solid = solid_lines(file.own)
    was_built, doubt = _was_built(tree, lock, path, lambda earlier: _describes(earlier, solid))
    if was_built:
        return outdated
    if path not in lock.records:
        return Change(path, "unrecorded", old, new, doubt=doubt)
    start, block = first_mismatch(lock.records[path][-1], solid) or (0, None)
    return Change(path, "edited", old, new, _first_new_line(old, solid[start:], output), block, doubt)


def _describes(record: Record, solid: list[str]) -> bool:
    return bool(record) and first_mismatch(record, solid) is None


def _matching_record(records: list[Record], text: str) -> Record | None:
    """The last of the records that describes the text."""
    solid = solid_lines(text)
    return next((record for record in reversed(records) if _describes(record, solid)), None)


def _with_markers(output: Output | None, found: list[markers.Marker], old: Record) -> Content:
    """What to write so that other tools' marker blocks stay."""
    if output is None:
        return "\n".join(marker.text for marker in found) or None
    if isinstance(output, MarkdownOutput):
        return markers.restore(output, found, old)
    return output.content


def _first_new_line(old: str, suspects: list[str], output: Output | None) -> int:
    """The number in `old` of the first suspect line that a build would not write; else of the first."""
    if not suspects:
        return 1
    fresh = set(solid_lines(text_of(output)))
    wanted = next((line for line in suspects if line not in fresh), suspects[0])
    lines = [line.rstrip() for line in old.split("\n")]
    return lines.index(wanted) + 1 if wanted in lines else 1
