"""Our named members of an object in a settings file: three-way merges, field by field.

A field that neither the lock nor the source knows was added by a person or a client, and stays.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.comments import without_comments
from instructc.compiler.workspace.settings.editor import Editor, Route
from instructc.compiler.workspace.settings.merge import MISSING, Keys, containers
from instructc.schemas.output import SettingsEntry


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
    def is_edited(self) -> bool:
        """Whether one of our fields is neither as a build left it nor as one would."""
        return self.current is not None and bool(self.recorded) and _is_edited(self.current, self._versions)

    @property
    def _versions(self) -> list[Any]:
        return list(self.recorded) if self.wanted is None else [*self.recorded, self.wanted]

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
    ours = [each for each in all_members if each.recorded or each.current is None]
    changed = [each for each in ours if each.current != each.wanted]
    _remove(editor, [each.keys for each in changed if each.wanted is None])
    fields: dict[Route, Any] = {}
    for member in changed:
        if member.wanted is not None:
            for parent in containers(member.keys[:-1]):
                editor.require(parent, dict)
            fields.update(_changes(member.keys, member.current, member.recorded, member.wanted))
    editor.put({route: value for route, value in fields.items() if value is not MISSING})
    _remove(editor, [route for route, value in fields.items() if value is MISSING])


def _remove(editor: Editor, routes: Collection[Route]) -> None:
    """Their comments go with them, or they would seem to be about another key."""
    stretches = [each for route in routes for each in editor.stretches(route)]
    editor.text = without_comments(editor.path, editor.text, stretches)
    editor.remove(routes)


def _changes(keys: Keys, current: Any, bases: Sequence[Any], new: Any) -> Iterator[tuple[Keys, Any]]:
    """Each field to change, with its new value. That is `MISSING` for one to remove."""
    if not (isinstance(current, dict) and isinstance(new, dict)):
        if current != new:
            yield keys, new
        return
    for key, value in new.items():
        yield from _changes((*keys, key), current.get(key), _values_at(bases, key), value)
    for key, value in current.items():
        old = _values_at(bases, key)
        if key in new or all(each is MISSING for each in old):
            continue
        if isinstance(value, dict) and _known_part(value, old) != value:
            yield from _changes((*keys, key), value, old, {})
        else:
            yield (*keys, key), MISSING


def _is_edited(current: Any, versions: Sequence[Any]) -> bool:
    if current in versions:
        return False
    if not isinstance(current, dict) or not any(isinstance(each, dict) for each in versions):
        return True
    return any(_is_edited(current.get(key, MISSING), _values_at(versions, key)) for key in _fields(versions))


def _known_part(current: Any, versions: Sequence[Any]) -> Any:
    if not isinstance(current, dict):
        return current
    known = _fields(versions)
    return {
        key: _known_part(value, _values_at(versions, key)) for key, value in current.items() if key in known
    }


def _fields(versions: Sequence[Any]) -> set[str]:
    return {key for each in versions if isinstance(each, dict) for key in each}


def _values_at(versions: Sequence[Any], key: str) -> list[Any]:
    return [each.get(key, MISSING) if isinstance(each, dict) else MISSING for each in versions]
