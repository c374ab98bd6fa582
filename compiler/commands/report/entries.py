"""What the report lists, in one shape: here, the source documents and the hand-written files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from instructc.compiler.delivery.rows import Row
from instructc.compiler.graph import references
from instructc.compiler.graph.instruction import Instruction
from instructc.compiler.graph.project import Project
from instructc.compiler.source.imports import MARKDOWN
from instructc.schemas.diagnostic import listing
from instructc.schemas.document import Document, Enforce, Examples
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import code_span, one_line, unescaped
from instructc.schemas.syntax.markdown import Markdown, wikilink_label
from instructc.schemas.syntax.text import Edit, apply_edits
from instructc.targets.registry import AGENTS, RULE_FILES, is_entry_path, is_settings_path
from instructc.targets.shared.rule_header import read_header

_WHEN_CALLED = "when called"
_PROMPTS = [agent.prompts for agent in AGENTS.values() if agent.prompts]
_TYPES_BY_PLACE = {
    **{rules.folder: "rule" for rules in RULE_FILES},
    **{agent.own_files.launch_file: "guide" for agent in AGENTS.values()},
    **{each.folder: kind for prompts in _PROMPTS for kind, each in prompts.folders.items()},
}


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
    edits = [
        Edit(start, end, f"[{wikilink_label(wikilinks[start])}](/{quote(target.path)})")
        for target, start, end in (
            references.mentions(project.source.ids, body, document.path) if wikilinks else ()
        )
        if start in wikilinks
    ]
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
