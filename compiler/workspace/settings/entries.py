"""Our entries in a settings file whose other content is its owner's. Only the lock says which are ours."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from instructc.compiler.workspace.ownership.lock import MEMBER, OWNERS_PART, Lock, Record, other_records
from instructc.compiler.workspace.settings.comments import comments_of, loses_comments
from instructc.compiler.workspace.settings.editor import Editor
from instructc.compiler.workspace.settings.json_editor import JsonEditor
from instructc.compiler.workspace.settings.members import Member, members, merge_members
from instructc.compiler.workspace.settings.merge import (
    Keys,
    containers_of,
    merge,
    own_handler,
    present,
    prune,
    same_entry,
)
from instructc.schemas.diagnostic import InputError, Location, error
from instructc.schemas.output import OwnersPart, SettingsEntry, SettingsPatch
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Tree, Verbatim
from instructc.schemas.signs import GUARD_COMMAND
from instructc.schemas.syntax import json_text
from instructc.schemas.syntax.editing import exact_text, in_place_of
from instructc.schemas.syntax.encoding import decode_exactly
from instructc.targets.registry import AGENTS, SERVER_FILES

_FORMAT_KEY = "version"
"""Says which format a file has, and alone is no reason to keep the file."""
_SCHEMA_KEY = "$schema"
"""Nor is this, in a file that we began."""
_FIRST_IDENTITY = "instructc guard"
"""Of every hook in a lock of 0.1.0, which records no identities."""


@dataclass(eq=False, repr=False)
class _Recorded:
    """What the lock knows of one settings file."""

    settings: list[SettingsEntry] = field(default_factory=list)
    theirs: dict[Keys, str] = field(default_factory=dict)
    """The layout of each part that the owner had before us."""


def claimed(tree: Tree, patch: SettingsPatch, lock: Lock) -> SettingsPatch:
    """The patch as the lock will record it. Raises InputError.

    It lacks the entries that the owner had written already, which stay when the rule goes, and names
    the containers that the owner had, which stay too.
    """
    editor = open_settings(tree, patch.path)
    recorded = _recorded(tree, lock, patch.path)
    owners = _owners_members(tree, lock, patch)
    patch = patch._replace(entries=tuple(each for each in patch.entries if each not in owners))
    known = set(map(same_entry, recorded.settings))
    if _is_lock_lost(tree, lock):
        known.update(same_entry(setting) for setting in patch.entries if setting.identity)
    found = present(editor, [*recorded.settings, *patch.entries])
    ours = [each for each in dict.fromkeys(patch.entries) if each not in found or same_entry(each) in known]
    patch = patch._replace(entries=tuple(ours))
    if not tree.kind(patch.path):
        return patch
    written = [setting for setting in found if same_entry(setting) in known]
    return patch._replace(owners_parts=_owners_parts(editor, ours, written, recorded))


def merged(tree: Tree, path: str, patch: SettingsPatch | None, lock: Lock) -> tuple[bool, Content]:
    """Whether the file must change, and to what. Raises InputError."""
    editor = open_settings(tree, path)
    before = editor.text
    recorded = _recorded(tree, lock, path)
    wanted: Sequence[SettingsEntry] = ()
    if patch and patch.entries:
        wanted = patch.entries
        needs_frame = not tree.kind(path) or any(not each.name for each in wanted)
        if needs_frame and not present(editor, [*recorded.settings, *wanted]):
            _add_frame(editor, patch)
    merge(editor, recorded.settings, wanted)
    merge_members(editor, members(editor, recorded.settings, wanted))
    if editor.text == before:
        return False, None
    prune(editor, recorded.settings, recorded.theirs)
    if not wanted and _withdraw(editor, recorded):
        return True, None
    escaped = editor.text.encode(errors="backslashreplace").decode()  # JSON can hold half a character.
    return True, in_place_of(tree, path, escaped)


def loses_text(tree: Tree, path: str, new: Content, lock: Lock) -> bool:
    """Whether our entries take along something of a person's: a comment, or a command around ours."""
    old = open_settings(tree, path)
    rest = editor_for(decode_exactly(new.data) if isinstance(new, Verbatim) else "", path)
    ours = [json.loads(setting.value) for setting in _recorded(tree, lock, path).settings]
    lost = set(_texts_in(old.get(()))) - set(_texts_in([rest.get(()), ours]))
    return loses_comments(path, old.text, rest.text) or any(GUARD_COMMAND in text for text in lost)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value


def members_of(tree: Tree, path: str, patch: SettingsPatch | None, lock: Lock) -> list[Member]:
    """Our members in a file, past and present. Raises InputError."""
    editor, recorded = open_settings(tree, path), _recorded(tree, lock, path)
    return members(editor, recorded.settings, patch.entries if patch else ())


def only_members(tree: Tree, path: str, lock: Lock) -> SettingsPatch:
    """The patch that the lock records, without the items of lists."""
    recorded = _recorded(tree, lock, path)
    named = tuple(each for each in recorded.settings if each.name)
    theirs = tuple(OwnersPart(keys, layout) for keys, layout in recorded.theirs.items())
    return SettingsPatch(path, named, owners_parts=theirs)


def _owners_members(tree: Tree, lock: Lock, patch: SettingsPatch) -> set[SettingsEntry]:
    """Those that the owner wrote, here or in a file that the agent reads with this one.

    Raises InputError if theirs differs from ours.
    """
    named = [each for each in patch.entries if each.name]
    if not named:
        return set()
    owners: set[SettingsEntry] = set()
    for path in _read_together(patch.path):
        editor = open_settings(tree, path)
        recorded = set(map(same_entry, _recorded(tree, lock, path).settings))
        for setting in named:
            route = (*setting.keys, setting.name)
            theirs = editor.get(route)
            if theirs is None or setting in owners or same_entry(setting) in recorded:
                continue
            if not _is_same_server(patch.path, theirs, json.loads(setting.value)):
                at = Location(path, editor.line_of(route))
                message = f"{path} has a server `{setting.name}` of its own, unlike that of config.yaml"
                fix = "Remove or rename one of the two, or leave this agent out of the server's `agents`."
                raise InputError(error("server-name-taken", at, message, fix))
            owners.add(setting)
    return owners


def _read_together(path: str) -> list[str]:
    for agent in AGENTS.values():
        files = [file.path for file in agent.servers.files] if agent.servers else []
        if path in files:
            return files
    return [path]


def _is_same_server(path: str, theirs: object, ours: dict[str, Any]) -> bool:
    """Theirs may be spelled otherwise, and have further keys of the agent's."""
    if not isinstance(theirs, dict):
        return False
    read = SERVER_FILES[path].format().read
    their_reading, our_reading = read(theirs), read(ours)
    has_our_keys = all(their_reading.native.get(key) == value for key, value in our_reading.native.items())
    return has_our_keys and their_reading.server == our_reading.server


def editor_for(text: str, path: str) -> Editor:
    if path.endswith(".toml"):
        from instructc.compiler.workspace.settings.toml_editor import TomlEditor  # Deferred: few need it.

        return TomlEditor(text, path)
    return JsonEditor(text, path)


def open_settings(tree: Tree, path: str) -> Editor:
    """Raises InputError."""
    kind = tree.kind(path)
    if kind is None:
        return editor_for("", path)
    if kind != "file":
        message = "instructc must edit a file here"
        raise InputError(error("blocked-output", Location(path), message, "Put the file itself here."))
    if tree.home:  # There an agent may keep its history in the file, so it can have any size.
        with suppress(UnicodeDecodeError):
            return editor_for(decode_exactly(tree.read_bytes(path), "strict"), path)
    tree.read_source(path)  # Refuses a file that is too large, or not UTF-8.
    return editor_for(exact_text(tree, path), path)


def _owners_parts(
    editor: Editor, ours: Sequence[SettingsEntry], written: Sequence[SettingsEntry], recorded: _Recorded
) -> tuple[OwnersPart, ...]:
    """Of the containers that our entries go into, those that were there before we wrote in them."""
    needed = containers_of(ours)
    occupied = containers_of(written)
    parts = []
    for keys in sorted(needed):
        if keys and editor.get(keys) is None:
            continue
        if keys not in occupied:
            parts.append(OwnersPart(keys, editor.layout(keys)))
        elif keys in recorded.theirs:
            parts.append(OwnersPart(keys, recorded.theirs[keys]))
    format_key = (_FORMAT_KEY,)
    if ours and editor.get(format_key) is not None and (not written or format_key in recorded.theirs):
        parts.append(OwnersPart(format_key, editor.layout(format_key)))
    return tuple(parts)


def _add_frame(editor: Editor, patch: SettingsPatch) -> None:
    """Adds the members that the agent wants in any such file."""
    editor.require((), dict)
    editor.put({(key,): value for key, value in json.loads(patch.frame).items() if key not in editor.get(())})


def _withdraw(editor: Editor, recorded: _Recorded) -> bool:
    """Takes out the frame, once our last entry has gone. Returns whether the file itself should go."""
    values = editor.get(())
    if values is None:
        return False
    is_owners_file = () in recorded.theirs
    # In a file that we began, the entries that a person added since then rely on the frame.
    is_frame_ours = is_owners_file or values.keys() == {_FORMAT_KEY}
    had_items = any(not each.name for each in recorded.settings)
    if had_items and is_frame_ours and (_FORMAT_KEY,) not in recorded.theirs:
        editor.remove([(_FORMAT_KEY,)])
    if not is_owners_file and values.keys() == {_SCHEMA_KEY}:
        editor.remove([(_SCHEMA_KEY,)])
    if not editor.is_empty(()):
        return False
    if is_owners_file:
        editor.restore((), recorded.theirs[()])
        return False
    return not comments_of(editor.path, editor.text)


def _is_lock_lost(tree: Tree, lock: Lock) -> bool:
    """Whether an earlier build compiled rules for the guard, and the lock knows nothing of it."""
    if not tree.entries(paths.GUARDS):
        return False
    return not any(paths.within(path, paths.GUARDS) for path in lock.records)


def _recorded(tree: Tree, lock: Lock, path: str) -> _Recorded:
    records: Iterable[Record] = lock.records.get(path, ())
    may_have_servers = path in SERVER_FILES and not lock.text
    if path not in lock.records and tree.kind(path) and (may_have_servers or _is_lock_lost(tree, lock)):
        records = other_records(tree, lock, path)
    recorded = _Recorded()
    for record in records:
        for mark in record:
            if mark.role == "setting":
                _read_mark(mark.id, recorded)
    return recorded


def _read_mark(text: str, recorded: _Recorded) -> None:
    """Adds what a mark says, as `record_of` wrote it. A mark that makes no sense says nothing."""
    first, _, rest = text.partition(" ")
    if first == OWNERS_PART:
        layout, _, keys = rest.partition(" ")
        recorded.theirs[tuple(filter(None, keys.split(".")))] = layout
        return
    try:
        node = json_text.parse(f"[{rest}]", paths.LOCK)
    except InputError:
        return
    if node is None or not node.value:
        return
    if first == MEMBER:
        match node.value:
            case [[str(key), str(name)], dict(fields)] if name:
                recorded.settings.append(SettingsEntry((key,), json.dumps(fields), name=name))
        return
    value, *identities = node.value
    identity = str(next(iter(identities), _FIRST_IDENTITY))
    setting = SettingsEntry(tuple(first.split(".")), json.dumps(value), identity)
    if not own_handler(setting):
        setting = setting._replace(identity="")
    recorded.settings.append(setting)
