"""Whether an agent's settings keep our hook from running, although its entries are there."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from instructc.compiler.workspace.settings.editor import Editor
from instructc.compiler.workspace.settings.entries import open_settings
from instructc.compiler.workspace.settings.merge import matching_handlers
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, listing, warning
from instructc.schemas.output import Output, SettingsEntry, SettingsPatch
from instructc.schemas.repo.tree import Tree
from instructc.targets.agent import Agent

_PLAIN_CHOICES = r"\^?(\((\?:)?)?(?:[\w\s|,-]|\.\*)*+\)?\$?"


def why_silenced(tree: Tree, agent: Agent, outputs: Mapping[str, Output]) -> Iterator[Diagnostic]:
    """A warning for each cause."""
    if agent.hooks is None or not any(path in outputs for path in agent.hooks.files):
        return
    patches = [each for path in agent.hooks.files if isinstance(each := outputs.get(path), SettingsPatch)]
    ours = [(patch.path, entry) for patch in patches for entry in patch.entries if entry.identity]
    with suppress(InputError):  # The build reports a file that cannot be read.
        for path, keys, value in agent.hooks.off_switches if ours else ():
            editor = open_settings(tree, path)
            if editor.get(keys) is value:
                cause = f"`{'.'.join(keys)}` in {path} turns its hooks off"
                yield _warning(agent, Location(path, editor.line_of(keys)), cause, "Remove that key.")
        for path, entry in ours:
            yield from _narrowed(agent, open_settings(tree, path), entry)


def _narrowed(agent: Agent, editor: Editor, entry: SettingsEntry) -> Iterator[Diagnostic]:
    items, ours = editor.get(entry.keys), str(json.loads(entry.value).get("matcher", ""))
    for handler in matching_handlers(items, [entry])[:1] if isinstance(items, list) else ():
        at = Location(editor.path, editor.line_of((*entry.keys, handler.item)))
        # The owner's expression is not run, as it could take any time. Only a list of names is judged.
        matcher = str(items[handler.item].get("matcher") or "*")
        theirs = [each.replace(".*", "*") for each in _choices(matcher)]
        missed = [tool for tool in _choices(ours) if not any(fnmatchcase(tool, each) for each in theirs)]
        if missed and re.fullmatch(_PLAIN_CHOICES, matcher):
            calls = listing(filter(None, missed)) or "some calls"
            cause = f"the matcher under `{entry.keys[-1]}` in {editor.path} leaves out {calls}"
            yield _warning(agent, at, cause, f"Write `{ours}`." if ours else "Remove the matcher.")
        if handler.fields.get("async") is True:
            cause = f"`async` in {editor.path} keeps it from waiting for the hook"
            yield _warning(agent, at, cause, "Remove that key.")


def _choices(matcher: str) -> list[str]:
    return re.sub(r"[\^$()\s]|\?:", "", matcher).split("|")


def _warning(agent: Agent, at: Location, cause: str, fix: str) -> Diagnostic:
    return warning("not-enforced", at, f"{agent.name} is not held by the hook: {cause}", fix)
