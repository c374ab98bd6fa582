"""What the report lists, in one shape: source documents, hand-written files, servers and hooks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import quote

from instructc.compiler.delivery.deliveries import HOOK, Deliveries, Delivery
from instructc.compiler.delivery.rows import Row
from instructc.compiler.graph import references
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.source.imports import MARKDOWN
from instructc.compiler.workspace.settings.merge import handlers
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import listing
from instructc.schemas.document import Document, Enforce, Examples
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.signs import GUARD_COMMAND
from instructc.schemas.syntax.inline import code_span, one_line, unescaped
from instructc.schemas.syntax.markdown import Markdown, wikilink_label
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.loading import Arrival, setting_value
from instructc.targets.registry import AGENTS, PROMPTS, RULE_FILES, is_entry_path, is_settings_path
from instructc.targets.shared.rule_header import read_header

_WHEN_CALLED = "when called"
_TYPES_BY_PLACE = {
    **{rules.folder: "rule" for rules in RULE_FILES},
    **{agent.own_files.launch_file: "guide" for agent in AGENTS.values()},
    **{each.folder: kind for prompts in PROMPTS for kind, each in prompts.folders.items()},
}
_NOTE = "Arguments and values may hold credentials, so they are left out."


@dataclass(kw_only=True)
class Entry:
    id: str
    title: str
    type: str
    path: str
    summary: str = ""
    """Markdown."""
    pack: str = ""
    status: str = ""
    """Empty for one that is live."""
    applies: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    checks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    text: str = ""
    is_markdown: bool = True
    is_in_place: bool = False
    note: str = ""
    """Why its text is not shown."""
    reach: dict[str, Row] = field(default_factory=dict)
    """By agent, over all the files that it could open."""


def of_document(project: Project, document: Document) -> Entry:
    meta, instruction = document.meta, project.live.get(document.id)
    facts = {
        "Priority": "" if meta.priority == "normal" else meta.priority,
        "Only for": ", ".join(meta.agents or ()),
        "Tags": ", ".join(meta.tags),
        "Date": str(meta.date or ""),
        "Review by": str(meta.expires or ""),
        "Sealed": "this repository cannot override it or leave it out" if document.is_sealed else "",
        "Files": listing(map(code_span, document.skill.files if document.skill else document.members)),
        "Access": "read-only" if document.prompt and document.prompt.is_read_only else "",
    }
    return Entry(
        id=document.id,
        title=unescaped(document.title),
        type=document.type,
        path=document.path,
        summary=document.summary,
        pack=document.pack,
        status="" if instruction else project.describe_status(document),
        applies=_where(instruction) if instruction else "",
        facts=facts,
        checks=_checks(meta.enforce) if meta.enforce else {},
        text=_with_wikilinks_as_links(project, document),
        is_in_place=document.is_in_place,
    )


def _checks(enforce: Enforce) -> Mapping[str, Sequence[str]]:
    examples = enforce.examples or Examples()
    return {
        "May not edit": enforce.deny_edit,
        "May not read": enforce.deny_read,
        "May not run": enforce.deny_command,
        "May not add a line that matches": enforce.deny_text,
        "Refused, for example": examples.bad,
        "Allowed, for example": examples.good,
        "Changed files must pass": [enforce.run] if enforce.run else [],
    }


def _where(instruction: Instruction) -> str:
    if instruction.document.is_called_by_name:
        return _WHEN_CALLED
    scope = "everywhere" if instruction.scope.is_everywhere else instruction.scope.describe()
    return ", or ".join(filter(None, [scope, *(f"when {when}" for when in instruction.whens)]))


def _with_wikilinks_as_links(project: Project, document: Document) -> str:
    body = document.body
    wikilinks = {span.start: span for span in body.references if span.kind == "wikilink"}
    found = references.mentions(project.source.ids, body, document.path) if wikilinks else ()
    edits = []
    for target, start, end in found:
        if start in wikilinks:
            edits.append(Edit(start, end, f"[{wikilink_label(wikilinks[start])}](/{quote(target.path)})"))
    return apply_edits(body.text, edits)


def of_file(tree: Tree, path: str, as_document: Document | None) -> Entry:
    """A file that is no source document. Its name is its title: their headings are too often alike."""
    entry = Entry(id=path, title=path, type=_type_of(path), path=path)
    if as_document:
        entry.type = as_document.type
        entry.applies = _where(Instruction.of(as_document))
    elif entry.type in ("skill", "subagent", "command"):
        entry.applies = _WHEN_CALLED
    real = tree.file(path) or path
    if tree.is_private(real):
        entry.note = "Git ignores this file, or it is personal, so its text is left out."
    elif is_settings_path(real) or paths.name(real).startswith(".env"):
        entry.note = "A file of this kind may hold credentials, so its text is left out."
    elif entry.type == "rule" or paths.extension(path) in MARKDOWN or not paths.extension(path):
        header = read_header(tree.read_leniently(path))
        headings = [one_line(heading.text) for heading in Markdown(header.body).headings[:1]]
        entry.text = header.body
        entry.summary = header.text("description") or "".join(headings)
        entry.facts = {f"`{key}`": ", ".join(values) for key, values in header.keys.items()}
        entry.facts.pop("`description`", None)
    else:
        entry.text, entry.is_markdown = tree.read_leniently(path), False
    return entry


def _type_of(path: str) -> str:
    if paths.name(path) == paths.SKILL_MD:
        return "skill"
    kinds = (kind for place, kind in _TYPES_BY_PLACE.items() if f"/{place}/" in f"/{path}/")
    return next(kinds, "guide" if is_entry_path(path) else "file")


def of_programs(deliveries: Deliveries, by_agent: Sequence[Delivery]) -> Iterator[Entry]:
    """The servers and hooks. Any value can be a secret, so they show little more than names."""
    yield from _servers(deliveries)
    if deliveries.tree.kind(paths.GUARDS):
        own = _program(HOOK, "hook", "instructc guard", paths.GUARDS)
        own.summary = "The hook of instructc. It applies the rules' checks, and runs the team's hooks."
        for each in by_agent:
            unneeded = "" if each.trust else "nothing needs it here"
            why_not = deliveries.why_no_hook(each.agent, "") or unneeded
            arrives: Arrival = "never" if why_not else "launch"
            own.reach[each.agent.name] = Row(HOOK, None, arrives, why_not, trust=each.trust)
        yield own
    for name, hook in deliveries.config.hooks.items():
        entry = _program(HOOK + name, "hook", name, paths.CONFIG)
        entry.pack = name.rpartition(":")[0]
        entry.summary = f"Runs {_start_of(hook.run)} on `{hook.event}`."
        entry.applies = ", ".join(map(code_span, hook.scope))
        yield entry
    yield from _hand_written_hooks(deliveries.tree)


def _program(id: str, type: str, title: str, path: str) -> Entry:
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
        entry = _program(SERVER + masked(name), "server", name, next(iter(by_file)))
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
                    entry = _program(f"{HOOK}{path}:{masked(event)}", "hook", f"{event} in {path}", path)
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
