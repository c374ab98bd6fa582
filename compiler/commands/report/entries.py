"""What the report lists: source documents, hand-written files and servers, in one shape."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from instructc.compiler.commands.report import applies
from instructc.compiler.delivery.deliveries import Deliveries
from instructc.compiler.delivery.server_files import find_servers
from instructc.compiler.graph.project import Project
from instructc.compiler.graph.relations import SERVER
from instructc.compiler.source.imports import MARKDOWN
from instructc.schemas.config import Server
from instructc.schemas.diagnostic import InputError, listing
from instructc.schemas.document import Document
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import one_line, unescaped
from instructc.schemas.syntax.markdown import Markdown, wikilink_label, wikilink_name
from instructc.schemas.syntax.secrets import masked
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.registry import AGENTS, RULE_FILES, SERVER_FILES, SETTINGS_FILES, is_entry_path
from instructc.targets.shared.rule_header import read_header

_LAUNCH_FILES = {agent.own_files.launch_file for agent in AGENTS.values()}


@dataclass(kw_only=True)
class Entry:
    id: str
    title: str
    type: str
    path: str
    summary: str = ""
    pack: str = ""
    status: str = ""
    """Empty for one that is live."""
    applies: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    text: str = ""
    linked_text: str = ""
    """The text with ordinary links for its wikilinks; empty if that is the same."""
    is_markdown: bool = True
    withheld: str = ""
    """Why its text is not shown."""


def of_documents(project: Project) -> Iterator[Entry]:
    for document in project.source.documents:
        yield Entry(
            id=document.id,
            title=unescaped(document.title),
            type=document.type,
            path=document.path,
            summary=unescaped(document.summary),
            pack=document.pack,
            status="" if document.id in project.live else project.describe_status(document),
            applies=applies.of_document(project, document),
            facts=_facts_of(document),
            text=document.body.text,
            linked_text=_with_wikilinks_as_links(project, document),
        )


def _with_wikilinks_as_links(project: Project, document: Document) -> str:
    edits = []
    for span in document.body.references:
        if span.kind != "wikilink":
            continue
        try:
            target = project.source.ids.find(wikilink_name(span), document.at())
        except InputError:
            continue  # It is among the diagnostics.
        if target:
            edits.append(Edit(span.start, span.end, f"[{wikilink_label(span)}](/{quote(target.path)})"))
    return apply_edits(document.body.text, edits) if edits else ""


def _facts_of(document: Document) -> dict[str, str]:
    meta = document.meta
    facts = {
        "Priority": "" if meta.priority == "normal" else meta.priority,
        "Only for": ", ".join(meta.agents or ()),
        "Tags": ", ".join(meta.tags),
        "Date": str(meta.date or ""),
        "Review by": str(meta.expires or ""),
    }
    if document.is_sealed:
        facts["Sealed"] = "this repository cannot override it or leave it out"
    if meta.enforce:
        facts["May not edit"] = _as_code(meta.enforce.deny_edit)
        facts["May not read"] = _as_code(meta.enforce.deny_read)
        facts["May not run"] = _as_code(meta.enforce.deny_command)
    if document.skill:
        facts["Supporting files"] = listing(f"`{path}`" for path in document.skill.files)
    if document.prompt and document.prompt.is_read_only:
        facts["Access"] = "read-only"
    return facts


def _as_code(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def of_file(tree: Tree, path: str) -> Entry:
    """A file that is no source document. Its name is its title: their headings are too often alike."""
    entry = Entry(id=path, title=path, type=_type_of_file(path), path=path)
    entry.applies = _where_a_file_applies(tree, entry)
    real = tree.file(path) or path
    if tree.is_private(real):
        entry.withheld = "Git ignores this file, or it is personal, so its text is left out."
    elif real in SERVER_FILES or real in SETTINGS_FILES or paths.name(real).startswith(".env"):
        entry.withheld = "A file of this kind may hold credentials, so its text is left out."
    elif entry.type == "rule" or paths.extension(path) in MARKDOWN or not paths.extension(path):
        header = read_header(tree.read_leniently(path))
        headings = [unescaped(one_line(heading.text)) for heading in Markdown(header.body).headings[:1]]
        entry.text = header.body
        entry.summary = header.text("description") or "".join(headings)
        entry.facts = {f"`{key}`": ", ".join(values) for key, values in header.keys.items()}
        entry.facts.pop("`description`", None)
    else:
        entry.text, entry.is_markdown = tree.read_leniently(path), False
    return entry


def _where_a_file_applies(tree: Tree, entry: Entry) -> str:
    """Empty for one that only an import or a setting brings in."""
    if entry.type == "file" or tree.is_private(tree.file(entry.path) or entry.path):
        return ""
    if entry.type == "rule":
        return applies.of_rule_file(entry.path, tree.read_leniently(entry.path))
    if entry.type != "guide":
        return applies.WHEN_CALLED
    if entry.path in _LAUNCH_FILES:
        return "everywhere"
    return applies.of_entry_file(entry.path)


def _type_of_file(path: str) -> str:
    if paths.name(path) == paths.SKILL_MD:
        return "skill"
    if is_entry_path(path) or path in _LAUNCH_FILES:
        return "guide"
    if any(f"/{rules.folder}/" in f"/{path}" for rules in RULE_FILES):
        return "rule"
    for agent in AGENTS.values():
        if agent.prompts:
            for kind, place in agent.prompts.folders.items():
                if paths.within(path, place.folder):
                    return kind
    return "file"


def of_servers(explainer: Deliveries) -> Iterator[Entry]:
    """Those of config.yaml, then those written by hand. A name can come more than once."""
    project = explainer.compiled.project
    if project:
        for name, server in project.source.config.servers.items():
            path = project.source.config_at[f"servers.{name}"].path
            yield _of_server(name, server, path, project.source.pack_at(path))
    for copy in find_servers(explainer.tree, []):
        if not copy.is_source:
            yield _of_server(copy.name, copy.reading.server, copy.file.path)


def _of_server(name: str, server: Server, path: str, pack: str = "") -> Entry:
    """Any value can be a secret, so it has only names: of the program, the host, variables and headers."""
    program = paths.name((server.command or "").partition(" ")[0].partition("=")[0])
    return Entry(
        id=SERVER + masked(name),
        title=name,
        type="server",
        path=path,
        pack=pack,
        summary="An MCP server, reached over HTTP."
        if server.url
        else "An MCP server, run as a local program.",
        facts={
            "Program": _as_code(filter(None, [program])),
            "Host": _host_of(server.url or ""),
            "Environment": _as_code(server.env),
            "Headers": _as_code(server.headers),
        },
        withheld="Arguments and values may hold credentials, so they are left out.",
    )


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
