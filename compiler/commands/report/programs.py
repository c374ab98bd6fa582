"""The servers and hooks, as entries. Any value can be a secret, so they show little more than names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from instructc.compiler.commands.report.entries import Entry
from instructc.compiler.delivery.deliveries import Deliveries, Delivery
from instructc.compiler.delivery.rows import Row
from instructc.compiler.delivery.setup_rows import HOOK
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.workspace.settings.merge import handlers
from instructc.schemas.config import Server
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span
from instructc.schemas.syntax.secrets import masked
from instructc.targets.loading import Arrival, setting_value
from instructc.targets.registry import AGENTS
from instructc.targets.shared.hook_command import GUARD_COMMAND

_NOTE = "Arguments and values may hold credentials, so they are left out."


def entries(deliveries: Deliveries, by_agent: Sequence[Delivery]) -> Iterator[Entry]:
    yield from _servers(deliveries)
    project = deliveries.compiled.project
    if deliveries.tree.kind(paths.GUARDS):
        own = _entry(HOOK, "hook", "instructc guard", paths.GUARDS)
        own.summary = "The hook of instructc. It applies the rules' checks, and runs the team's hooks."
        for each in by_agent:
            why_not = deliveries.why_no_hook(each.agent, "") or (
                "" if each.trust else "nothing needs it here"
            )
            arrives: Arrival = "never" if why_not else "launch"
            own.reach[each.agent.name] = Row(HOOK, None, arrives, why_not, trust=each.trust)
        yield own
    for name, hook in project.source.config.hooks.items() if project else ():
        entry = _entry(HOOK + name, "hook", name, paths.CONFIG)
        entry.pack = name.rpartition(":")[0]
        entry.summary = f"Runs {_start_of(hook.run)} on `{hook.event}`."
        entry.applies = ", ".join(map(code_span, hook.scope))
        yield entry
    yield from _hand_written_hooks(deliveries.tree)


def _entry(id: str, type: str, title: str, path: str) -> Entry:
    return Entry(id=id, title=title, type=type, path=path, note=_NOTE)


def _servers(deliveries: Deliveries) -> Iterator[Entry]:
    """One entry for each name. Where its files disagree, it says what each has."""
    source = deliveries.compiled.project.source if deliveries.compiled.project else None
    copies: dict[str, dict[str, Server]] = defaultdict(dict)
    if source:
        for name, server in source.config.servers.items():
            copies[name][source.config_at[f"servers.{name}"].path] = server
    for copy in deliveries.servers:
        copies[copy.name][copy.file.path] = copy.reading.server
    for name, by_file in copies.items():
        entry = _entry(SERVER + masked(name), "server", name, next(iter(by_file)))
        files = defaultdict(list)
        for path, server in by_file.items():
            files[_describe(server)].append(code_span(path))
        entry.pack = source.pack_at(entry.path) if source else ""
        entry.summary = "An MCP server. Its files differ." if len(files) > 1 else "An MCP server."
        entry.facts = {f"In {', '.join(where)}": what for what, where in files.items()}
        yield entry


def _describe(server: Server) -> str:
    host = re.match(r"\w+://(?:[^/?#]*@)?([^/?#:]*)", server.url or "")
    program = paths.name((server.command or "").partition(" ")[0].partition("=")[0])
    parts = {"host": [host[1]] if host else [], "program": [program] if program else []}
    parts |= {"environment": list(server.env), "headers": list(server.headers)}
    return "; ".join(f"{key} {', '.join(map(code_span, names))}" for key, names in parts.items() if names)


def _hand_written_hooks(tree: Tree) -> Iterator[Entry]:
    """One entry for each event in each file. Some agents run the hooks of another too."""
    hooks = {name: agent.hooks for name, agent in AGENTS.items() if agent.hooks}
    for owner, own in hooks.items():
        runners = [name for name in hooks if owner in (name, hooks[name].also_runs)]
        folders = [paths.parent(path) for path in own.files if paths.name(paths.parent(path)) == "hooks"]
        for path in sorted({*own.files, *(path for folder in folders for path in tree.walk(folder))}):
            events = None if tree.is_private(tree.file(path) or path) else setting_value(tree, path, "hooks")
            for event, items in events.items() if isinstance(events, dict) else ():
                runs = list(_commands(items)) if isinstance(items, list) else []
                if runs:
                    entry = _entry(f"{HOOK}{path}:{masked(event)}", "hook", f"{event} in {path}", path)
                    entry.summary = f"Runs {', '.join(runs)}."
                    entry.reach = dict.fromkeys(runners, Row(entry.id, path, "launch", "written by hand"))
                    yield entry


def _commands(items: Sequence[object]) -> Iterator[str]:
    for handler in handlers(items):
        command = str(handler.fields.get("command") or handler.fields.get("bash") or "")
        if "type" in handler.fields and not command:
            yield f"a handler of the type {code_span(str(handler.fields['type']))}"
        elif command and GUARD_COMMAND not in command and paths.GENERATED not in command:
            yield _start_of(command)


def _start_of(command: str) -> str:
    """The program and its first argument, as far as they are plain names."""
    words = command.split()
    plain = list(takewhile(re.compile(r"""(?!-)[\w./${}"'-]+""").fullmatch, words[:2]))
    return code_span(" ".join(plain if plain == words else [*plain, "…"]))
