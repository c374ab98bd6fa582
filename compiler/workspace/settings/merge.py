"""Recognises our items in a settings file's lists, after a person's edits too, and adds or removes them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from instructc.compiler.workspace.settings.editor import Editor, Route
from instructc.schemas.output import SettingsEntry

_ARGUMENTS = r"""((?:(?!\d?[<>])[^;&|)}"'`#\n])*)"""
"""The rest of a shell command, up to an operator, a redirection or a closing quote."""
Keys = tuple[str, ...]
MISSING: Any = object()


class Handler(NamedTuple):
    """The object that holds a hook's command: an item of the list, or part of an item that is a group."""

    fields: dict[str, Any]
    item: int
    group_key: str = ""
    """The key of the group's list of handlers, if there is a group."""
    position: int = 0
    """In that list."""


def handlers(items: Sequence[Any]) -> Iterator[Handler]:
    """Every object in the list that could be a handler."""
    for number, item in enumerate(items):
        if not isinstance(item, dict):
            continue
        yield Handler(item, number)
        for key, members in item.items():
            if not isinstance(members, list):
                continue
            for index, member in enumerate(members):
                if isinstance(member, dict):
                    yield Handler(member, number, key, index)


def own_handler(setting: SettingsEntry) -> Handler | None:
    """The handler in our own value. None for an entry that is known by its whole value."""
    if not setting.identity:
        return None
    found = handlers([json.loads(setting.value)])
    return next((handler for handler in found if _arguments(handler, setting.identity)), None)


def matching_handlers(items: Sequence[Any], versions: Sequence[SettingsEntry]) -> list[Handler]:
    """The handlers that run the command of one entry, given the values that the entry has had.

    Words around the command, as in `uv run ...`, do not count. Other arguments make it another command.
    """
    identity = versions[0].identity
    known_arguments = {""}
    group_keys = set()
    for own in filter(None, map(own_handler, versions)):
        known_arguments |= _arguments(own, identity)
        group_keys.add(own.group_key)
    return [
        handler
        for handler in handlers(items)
        if handler.group_key in group_keys and _arguments(handler, identity) & known_arguments
    ]


def _arguments(handler: Handler, identity: str) -> set[str]:
    """What follows the identity's words, each time that the handler's command has them."""
    command = handler.fields.get("command")
    if not isinstance(command, str):
        return set()
    # A program may be given by a quoted path, with a suffix, or with a version.
    words = r"""(?:\.exe|[@=][\w.=]+)?["']?\s+""".join(map(re.escape, identity.split()))
    found = re.findall(rf"(?<![\w-]){words}(?![\w-]){_ARGUMENTS}", command)
    return {arguments.strip() for arguments in found}


def containers(keys: Keys) -> list[Keys]:
    """From the whole file down to the list under these keys."""
    return [keys[:length] for length in range(len(keys) + 1)]


def containers_of(settings: Iterable[SettingsEntry]) -> set[Keys]:
    return {keys for setting in settings for keys in containers(setting.keys)}


def same_entry(setting: SettingsEntry) -> tuple[Keys, str]:
    """A key that is equal for all the values that one entry has had."""
    if setting.name:
        return setting.keys, setting.name
    if own_handler(setting):
        return setting.keys, setting.identity
    return setting.keys, _canonical(json.loads(setting.value))


def present(editor: Editor, settings: Iterable[SettingsEntry]) -> set[SettingsEntry]:
    """Those that the file has."""
    settings = list(settings)
    found = {each for each in settings if each.name and editor.get((*each.keys, each.name)) is not None}
    for keys, in_list in _by_list(settings).items():
        items = _items(editor, keys)
        values = set(map(_canonical, items))
        for setting in in_list:
            if own_handler(setting):
                if matching_handlers(items, _versions(setting, in_list)):
                    found.add(setting)
            elif _canonical(json.loads(setting.value)) in values:
                found.add(setting)
    return found


def merge(editor: Editor, recorded: Sequence[SettingsEntry], wanted: Sequence[SettingsEntry]) -> None:
    """Takes the lists from the items that the lock records to those that are wanted. Raises InputError."""
    staying = set(map(same_entry, wanted))
    leaving = [setting for setting in recorded if same_entry(setting) not in staying]
    for keys, settings in _by_list(leaving).items():
        _remove(editor, keys, settings)
    for setting in filter(own_handler, wanted):
        _update(editor, setting, _versions(setting, recorded))
    found = present(editor, wanted)
    missing = [setting for setting in wanted if setting not in found]
    for keys, settings in _by_list(missing).items():
        append(editor, keys, [json.loads(setting.value) for setting in settings])


def append(editor: Editor, keys: Keys, items: Sequence[Any]) -> None:
    """Adds to a list, which is made if it is missing. Raises InputError."""
    for parent in containers(keys[:-1]):
        editor.require(parent, dict)
    editor.require(keys, list)
    start = len(_items(editor, keys))
    editor.put({(*keys, index): item for index, item in enumerate(items, start)})


def prune(editor: Editor, recorded: Sequence[SettingsEntry], theirs: Mapping[Keys, str]) -> None:
    """Removes the containers that our entries left empty. One that the owner had gets its layout back."""
    for keys in sorted(containers_of(recorded), reverse=True):
        if not editor.is_empty(keys):
            continue
        if keys in theirs:
            editor.restore(keys, theirs[keys])
        elif keys:
            editor.remove([keys])


def _remove(editor: Editor, keys: Keys, settings: Sequence[SettingsEntry]) -> None:
    for setting in filter(own_handler, settings):
        found = matching_handlers(_items(editor, keys), _versions(setting, settings))
        _remove_handlers(editor, keys, found)
    values = {_canonical(json.loads(setting.value)) for setting in settings}
    items = enumerate(_items(editor, keys))
    editor.remove([(*keys, index) for index, item in items if _canonical(item) in values])


def _remove_handlers(editor: Editor, keys: Keys, handlers: Sequence[Handler]) -> None:
    """A group goes with its last handler."""
    groups: dict[tuple[int, str], set[int]] = {}
    for handler in handlers:
        groups.setdefault((handler.item, handler.group_key), set()).add(handler.position)
    items = _items(editor, keys)
    routes: list[Route] = []
    for (item, group_key), indexes in groups.items():
        if group_key and len(indexes) < len(items[item][group_key]):
            routes += ((*keys, item, group_key, index) for index in indexes)
        else:
            routes.append((*keys, item))
    editor.remove(routes)


def _update(editor: Editor, setting: SettingsEntry, earlier: Sequence[SettingsEntry]) -> None:
    """Leaves one handler for this entry, with our new value in each field that no person has changed."""
    versions = [setting, *earlier]
    items = _items(editor, setting.keys)
    found = matching_handlers(items, versions)
    if not found:
        return
    # Of duplicates, the one that a person has worked on stays.
    untouched = [json.loads(version.value) for version in versions]
    found.sort(key=lambda handler: items[handler.item] in untouched)
    kept, *duplicates = found
    _update_handler(editor, kept, setting, earlier)
    _remove_handlers(editor, setting.keys, duplicates)


def _update_handler(
    editor: Editor, found: Handler, setting: SettingsEntry, earlier: Sequence[SettingsEntry]
) -> None:
    new = own_handler(setting)
    assert new
    route: Route = (*setting.keys, found.item)
    if found.group_key:
        old_groups = [_without(json.loads(old.value), found.group_key) for old in earlier]
        _merge_fields(editor, route, old_groups, _without(json.loads(setting.value), found.group_key))
        route = (*route, found.group_key, found.position)
    old_handlers = [old.fields for old in filter(None, map(own_handler, earlier))]
    if not earlier:
        # Without a lock, only the bare command is known to be ours.
        old_handlers = [{**new.fields, "command": setting.identity}]
    _merge_fields(editor, route, old_handlers, new.fields)


def _merge_fields(
    editor: Editor, route: Route, bases: Sequence[Mapping[str, Any]], new: Mapping[str, Any]
) -> None:
    """A three-way merge of one object. A conflicted lock or an interrupted build gives several bases."""
    for base in bases:
        for key in {**base, **new}:
            current = editor.get(route).get(key, MISSING)
            if current != base.get(key, MISSING) or current == new.get(key, MISSING):
                continue
            if key in new:
                editor.put({(*route, key): new[key]})
            else:
                editor.remove([(*route, key)])


def _versions(setting: SettingsEntry, others: Iterable[SettingsEntry]) -> list[SettingsEntry]:
    """The values of this handler's entry among the others."""
    return [other for other in others if (other.keys, other.identity) == (setting.keys, setting.identity)]


def _by_list(settings: Iterable[SettingsEntry]) -> dict[Keys, list[SettingsEntry]]:
    lists: dict[Keys, list[SettingsEntry]] = {}
    for setting in settings:
        if not setting.name:
            lists.setdefault(setting.keys, []).append(setting)
    return lists


def _items(editor: Editor, keys: Keys) -> list[Any]:
    value = editor.get(keys)
    return value if isinstance(value, list) else []


def _without(fields: Mapping[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key != unwanted}


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
