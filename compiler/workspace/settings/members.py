"""Our named members of an object in a settings file: three-way merges, field by field.

A field that neither the lock nor the source knows was added by a person or a client, and stays.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import comments_of, without_comments
from instructc.compiler.workspace.settings.merge import Editor, Keys, containers
from instructc.schemas.output import SettingsEntry

_MISSING: Any = object()


class Member(NamedTuple):
    """One member, in the file, the lock and the source."""

    keys: Keys
    """With its name last."""
    current: Any
    recorded: Sequence[Any]
    """A conflicted lock gives several values."""
    wanted: Any

    @property
    def name(self) -> str:
        return self.keys[-1]

    @property
    def is_theirs(self) -> bool:
        return self.current is not None and not self.recorded

    @property
    def edited_fields(self) -> list[Keys]:
        """Those of our fields that are neither as a build left them nor as one would."""
        if self.current is None or not self.recorded:
            return []
        return list(_edits(self.current, self._versions, ()))

    @property
    def _versions(self) -> list[Any]:
        if self.wanted is None:
            return list(self.recorded)
        return [*self.recorded, self.wanted]

    @property
    def loses_additions(self) -> bool:
        """Whether it is to go, with fields that are not ours."""
        return self.wanted is None and self.current is not None and self.current not in self.recorded

    @property
    def our_part(self) -> Any:
        """The current value, without the added fields."""
        return _known_part(self.current, self._versions)


def members(
    editor: Editor, recorded: Sequence[SettingsEntry], wanted: Sequence[SettingsEntry]
) -> list[Member]:
    new = {(*each.keys, each.name): json.loads(each.value) for each in wanted if each.name}
    old: dict[Keys, list[Any]] = {}
    for each in recorded:
        if each.name:
            old.setdefault((*each.keys, each.name), []).append(json.loads(each.value))
    return [Member(keys, editor.get(keys), old.get(keys, []), new.get(keys)) for keys in old | new]


def merge_members(editor: Editor, all_members: Sequence[Member]) -> None:
    """Gives our fields their wanted values, edited or not. Raises InputError."""
    by_object: dict[Keys, list[Member]] = {}
    for member in all_members:
        if not member.is_theirs and member.current != member.wanted:
            by_object.setdefault(member.keys[:-1], []).append(member)
    for keys, changed in by_object.items():
        _merge_object(editor, keys, changed)


def remove_members(editor: Editor, keys: Keys, names: Collection[str]) -> None:
    """Their comments go with them, or they would seem to be about another key."""
    if comments_of(editor.path, editor.text):
        stretches = [each for name in names for each in editor.stretches((*keys, name))]
        editor.text = without_comments(editor.path, editor.text, stretches)
    editor.remove(keys, names)


def _merge_object(editor: Editor, keys: Keys, changed: Sequence[Member]) -> None:
    """Members come and go together, since the file is read again after each edit."""
    leaving = {member.name for member in changed if member.wanted is None}
    if leaving:
        remove_members(editor, keys, leaving)
    staying = [member for member in changed if member.wanted is not None]
    if not staying:
        return
    for parent in containers(keys):
        editor.require(parent, dict)
    there = editor.get(keys) or {}
    for member in staying:
        if member.name in there:
            _merge(editor, member.keys, member.recorded, member.wanted)
    new = {member.name: member.wanted for member in staying if member.name not in there}
    if new:
        editor.add(keys, new)


def _merge(editor: Editor, keys: Keys, bases: Sequence[Any], new: Any) -> None:
    current = editor.get(keys)
    if not (isinstance(current, dict) and isinstance(new, dict)):
        if current != new:
            editor.put(keys, new)
        return
    for key, value in new.items():
        _merge(editor, (*keys, key), _values_at(bases, key), value)
    for key, value in current.items():
        old = _values_at(bases, key)
        if key in new or all(each is _MISSING for each in old):
            continue
        if isinstance(value, dict) and _known_part(value, old) != value:
            _merge(editor, (*keys, key), old, {})
        else:
            remove_members(editor, keys, {key})


def _edits(current: Any, versions: Sequence[Any], keys: Keys) -> Iterator[Keys]:
    if current in versions:
        return
    fields = _fields(versions)
    if not isinstance(current, dict) or not any(isinstance(each, dict) for each in versions):
        yield keys
        return
    for key in fields:
        yield from _edits(current.get(key, _MISSING), _values_at(versions, key), (*keys, key))


def _known_part(current: Any, versions: Sequence[Any]) -> Any:
    if not isinstance(current, dict):
        return current
    known = _fields(versions)
    return {
        key: _known_part(value, _values_at(versions, key)) for key, value in current.items() if key in known
    }


def _fields(versions: Sequence[Any]) -> list[str]:
    objects = (each for each in versions if isinstance(each, dict))
    return list(dict.fromkeys(key for each in objects for key in each))


def _values_at(versions: Sequence[Any], key: str) -> list[Any]:
    return [each.get(key, _MISSING) if isinstance(each, dict) else _MISSING for each in versions]
