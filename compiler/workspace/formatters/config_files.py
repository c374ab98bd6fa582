"""Our exclusions in a tool's JSON, TOML or YAML settings. Each function may raise InputError.

They follow the owner's, and start with the source tree's glob, by which they are found again.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from instructc.compiler.workspace.formatters.patterns import as_glob, is_ours
from instructc.compiler.workspace.formatters.tools import PRE_COMMIT, Formatter, biome_version
from instructc.compiler.workspace.settings.editor import Editor
from instructc.compiler.workspace.settings.entries import editor_for
from instructc.compiler.workspace.settings.merge import append
from instructc.schemas.diagnostic import Location
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax import editing
from instructc.schemas.syntax.yaml_reader import read_yaml

_FIRST = f"{paths.SOURCE}/**"
_NEW_FILE = "// Made by instructc, to keep this tool off the generated files.\n{}\n"
_OURS_IN_REGEX = re.compile(r"\|?\(\?#instructc\)\S*")


def with_patterns(tree: Tree, path: str, tool: Formatter, text: str, patterns: Sequence[str]) -> str | None:
    """The file with these exclusions in place of our earlier ones. None if it cannot take any."""
    globs = list(dict.fromkeys([_FIRST, *map(as_glob, patterns)])) if patterns else []
    if tool.name == "markdownlint-cli2":  # Its globs take parentheses for a group.
        globs = [re.sub(r"\\?[()]", "*", glob) for glob in globs]
    if paths.name(path) == PRE_COMMIT:
        return _in_pre_commit(text, path, tool, globs)
    if path.endswith(".yaml"):
        return _in_yaml(text, path, tool.key, globs)
    editor, route = editor_for(text if tree.kind(path) else _NEW_FILE, path), (tool.key,)
    items = editor.get(route)
    if path.endswith(".toml") and items is None:
        return None  # mdformat fails on `exclude` before Python 3.13, so only its owner can start that list.
    if not isinstance(items or [], list):
        return None
    items, wanted = items or [], globs
    if tool.name == "biome" and globs:
        wanted = [_biome_override(editor, globs, biome_version(tree, paths.parent(path)))]
    ours = _our_indexes(items)
    if [items[index] for index in ours] == wanted:
        return text
    if path.endswith(".toml"):
        editor.put({route: [*items[: ours.start], *items[ours.stop :], *wanted]})
        return editor.text
    editor.remove([(*route, index) for index in ours])
    append(editor, route, wanted)
    if editor.is_empty(route):
        editor.remove([route])
    is_ours_alone = "".join(editor.text.split()) == "".join(_NEW_FILE.split())
    return "" if is_ours_alone else editor.text


def _our_indexes(items: Sequence[Any]) -> range:
    for start, item in enumerate(items):
        if item == _FIRST:
            run = list(takewhile(lambda each: isinstance(each, str) and is_ours(each), items[start:]))
            return range(start, start + len(run))
        globs = isinstance(item, dict) and (item.get("includes") or item.get("include"))
        if isinstance(globs, list) and _our_indexes(globs) == range(len(globs)):
            return range(start, start + 1)
    return range(0)


def _biome_override(editor: Editor, globs: Sequence[str], version: str) -> Any:
    """Unlike a list of files, an override cannot change what an extended config includes."""
    off = {"enabled": False}
    is_first_version = "/schemas/1." in str(editor.get(("$schema",))) or editor.get(("organizeImports",))
    if version == "1" or is_first_version or editor.get(("files", "ignore")):
        return {"include": globs, "formatter": off, "linter": off, "organizeImports": off}
    return {"includes": globs, "formatter": off, "linter": off, "assist": off}


def _in_yaml(text: str, path: str, key: str, globs: Sequence[str]) -> str | None:
    match read_yaml(text, Location(path)).value or {}:
        case dict(keys) if isinstance(keys.get(key) or [], list):
            items = keys.get(key) or []
        case _:
            return None
    ours = _our_indexes(items)
    if items[ours.start : ours.stop] == globs:
        return text

    def change(data: Any) -> None:
        listed = data[key] = data.get(key) or []
        for index in reversed(ours):
            del listed[index]
        listed.extend(map(editing.as_typed, globs))
        if not listed:
            del data[key]

    return editing.edit_yaml(text, change, Location(path))


def _in_pre_commit(text: str, path: str, tool: Formatter, globs: Sequence[str]) -> str | None:
    """For a tool with no exclusions of its own: those of its hook, which are one regular expression."""

    def wanted(hook: Any) -> str:
        theirs = _OURS_IN_REGEX.sub("", str(hook.get("exclude") or ""))
        if not globs:
            return theirs
        choices = "|".join(
            re.sub(r"\\(.)|\W", _as_regex, glob.replace("**/", "\0").removesuffix("**")) for glob in globs
        )
        return f"{theirs}{'|' * bool(theirs)}(?#instructc)^({choices})"

    def change(data: Any) -> None:
        for hook in _hooks_of(data, tool):
            exclude = type(hook.get("exclude") or "")(wanted(hook))  # In the owner's style of quotes.
            hook["exclude"] = exclude
            if not exclude:
                del hook["exclude"]

    hooks = _hooks_of(read_yaml(text, Location(path)).value, tool)
    if not hooks:
        return None
    if all(wanted(hook) == (hook.get("exclude") or "") for hook in hooks):
        return text
    return editing.edit_yaml(text, change, Location(path))


def _as_regex(sign: re.Match[str]) -> str:
    """A character of a glob that is no letter. NUL stands for any folders."""
    character = sign[0][-1]
    return {"\0": "(.*/)?", " ": r"\s"}.get(character, re.escape(character))


def _hooks_of(config: Any, tool: Formatter) -> list[Any]:
    try:
        hooks = [hook for repository in config["repos"] for hook in repository["hooks"]]
        return [hook for hook in hooks if tool.name in f"{hook['id']} {hook.get('entry')}"]
    except (KeyError, TypeError):
        return []
