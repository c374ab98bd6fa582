"""Recognises our entries in a list of a settings file, after a person has added to them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from instructc.schemas.output import SettingsEntry

_ARGUMENTS = r"""((?:(?!\d?[<>])[^;&|)}"'`#\n])*)"""
"""The rest of a shell command, up to an operator, a redirection or a closing quote."""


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
