"""Reads decision records where they stand, in MADR's, Nygard's or Archgate's format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

from instructc.compiler.source.records.statuses import Reference, StatusReading, read_status
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.document import Document, FrontMatter
from instructc.schemas.kinds import LIVE, STATUSES, DocumentType, Status
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.patterns.scope import EVERYWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.inline import first_sentence
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.text import split_front_matter
from instructc.schemas.syntax.yaml_reader import read_yaml

# In other languages too, so that a status that we cannot read gets a warning.
_LABEL = r"(?:(?:current|decision|adr) )?(?:status|statut|estado|stato|статус|状态|狀態|ステータス|상태)"
_STATUS_HEADING = re.compile(rf"(?i)[\W\d_]*{_LABEL}[\s*_]*(?:$|[:\uff1a](.*))")
_STATUS_LINE = re.compile(
    rf"(?i)(?:^[\W_]{{0,8}}|[|\u00b7][ *_]*){_LABEL}[*_ \t]*(?:[:\uff1a|]|$)[*_ \t]*(.*)"
)
_NEXT_FIELD = re.compile(
    r"(?i)#|[\W_]*(?!super[sc]ede|replace)\w[\w -]{0,25}[*_]*:|[-*+|] ?(?![*_]*super[sc]ede)"
)
_TABLE_RULE = re.compile(r"\|[\s:|-]+")
_HEADER_LINES = 20
_LINE_LENGTH = 1000
_METADATA = re.compile(
    r"\W*(status|date|deciders|authors?|technical story|tags)\W*:|\W*(accepted|proposed)\W*$|\W*super[sc]ede"
    r"|(?-i:import .* from |export const )",  # Of an .mdx file.
    re.I,
)


class _Record(NamedTuple):
    document: Document
    written: str
    """Its status, in its author's words."""
    reading: StatusReading


def parse_records(
    tree: Tree, files: Sequence[str], kind: DocumentType, faults: list[Diagnostic]
) -> list[Document]:
    records: dict[str, _Record] = {}
    for path in files:
        try:
            records[path] = _parse(tree.read_source(path), path, kind, faults)
        except InputError as fault:
            faults.append(fault.diagnostic)
    documents = {path: record.document for path, record in records.items()}
    replaced = set()
    for new, old in _successions(records):
        meta = documents[new].meta
        older = tuple(dict.fromkeys([*meta.supersedes, documents[old].id]))
        documents[new] = replace(documents[new], meta=replace(meta, supersedes=older))
        if documents[new].status in LIVE:
            replaced.add(old)
    for path, record in records.items():
        if path not in replaced:
            faults += _doubts(tree, record)
    return list(documents.values())


def _successions(records: Mapping[str, _Record]) -> Iterator[tuple[str, str]]:
    """The paths of each new record and of an old one that it replaces as a whole."""
    numbered: dict[tuple[str, str], list[str]] = {}
    for path, record in records.items():
        digits = record.document.number.digits if record.document.number else ""
        numbered.setdefault((paths.parent(path), digits), []).append(path)

    def named(path: str, references: Sequence[Reference]) -> Iterator[str]:
        folder = paths.parent(path)
        for reference in references:
            found = [paths.join(folder, unquote(reference.link))]
            if reference.number:
                found = numbered.get((folder, reference.number), [])
            if len(found) == 1 and found[0] in records and found[0] != path:
                yield found[0]

    for path, record in records.items():
        if record.reading.status is None:
            continue
        if record.document.status not in LIVE:
            for new in named(path, record.reading.superseded_by):
                yield new, path
        for old in named(path, record.reading.supersedes):
            if path not in named(old, records[old].reading.outlives):
                yield path, old


def _doubts(tree: Tree, record: _Record) -> Iterator[Diagnostic]:
    document = record.document
    if record.reading.status is None:
        shown = " ".join(record.written.split())[:80]
        message = f"the status `{shown}` is unclear, so agents still get this record"
        fix = "Write `Accepted`, `Proposed`, `Rejected`, `Deprecated` or `Superseded by` and a link."
    elif record.reading.may_supersede and document.status in LIVE:
        message = "it is unclear whether this supersedes the whole of another record, so agents get both"
        fix = "Write `Supersedes` and then only the link, or add `in part`."
    else:
        return
    text = tree.read_source(document.path)
    start = max(0, text.find(record.written.partition("\n")[0]))
    yield warning("unknown-status", Location(document.path, text.count("\n", 0, start) + 1), message, fix)


def _parse(text: str, path: str, kind: DocumentType, faults: list[Diagnostic]) -> _Record:
    parts = split_front_matter(text)
    keys = _text_keys(parts.header or "")
    body = Markdown(parts.body)
    written = written_status(text)
    reading = read_status(written or "accepted")
    outcome = Markdown(section_of(body, "decision outcome") or section_of(body, "decision"))
    prose = (p for p in (*outcome.paragraphs(), *body.paragraphs()) if not _METADATA.match(p))
    summary = keys.get("summary") or keys.get("description") or next(map(first_sentence, prose), "")
    title = keys.get("title") or (re.sub(r"^\d+\.\s+", "", body.headings[0].text) if body.headings else "")
    meta = FrontMatter(title=title.strip() or None, summary=summary or title.strip() or None)
    scope = EVERYWHERE
    if "files" in keys:
        # Archgate's globs start at the root, with or without a slash in them.
        patterns = tuple(re.sub(r"^(!?+)(?!.*/)", r"\1/", each) for each in keys["files"].split("\n"))
        try:
            scope, meta.scope = parse_scope(patterns), patterns
        except ScopeError as fault:
            message = f"{fault}, so this applies everywhere"
            faults.append(warning("invalid-scope", Location(path), message, fault.fix))
    status = status_for(kind, reading.status or "accepted")
    document = Document(paths.stem(path), path, kind, status, scope, meta, body, parts.body_line, {})
    return _Record(document, written, reading)


def written_status(text: str) -> str:
    """A record's status in its author's words; empty if it states none."""
    parts = split_front_matter(text)
    body = Markdown(parts.body)
    return _text_keys(parts.header or "").get("status") or _status_section(body) or _status_field(body)


def _text_keys(header: str) -> dict[str, str]:
    try:
        keys: Any = read_yaml(header, Location("")).value
    except InputError:  # MADR 3 puts an unquoted link in `status`.
        keys = dict(re.findall(r"(?m)^([\w-]+):[ \t]*(.*)", header))
    if not isinstance(keys, dict):
        return {}
    texts = {}
    for key, value in keys.items():
        if key.lower() in ("status", "files") and value and isinstance(value, list | dict):
            texts[key.lower()] = "\n".join(map(str, value))
        elif isinstance(value, str) and value.strip():
            texts[key.lower()] = value.strip()
    return texts


def section_of(body: Markdown, title: str) -> str:
    for index, heading in enumerate(body.headings):
        if heading.text.strip(" :*").lower() == title:
            return _text_below(body, index)
    return ""


def _text_below(body: Markdown, index: int) -> str:
    """The text of the heading with this index."""
    heading = body.headings[index]
    later = (h.line for h in body.headings[index + 1 :] if h.level <= heading.level)
    return "".join(body.lines[heading.end_line : next(later, None)]).strip()


def _status_section(body: Markdown) -> str:
    """What stands under `## Status`, or in `## Status: Accepted`."""
    for index, heading in enumerate(body.headings):
        found = _STATUS_HEADING.match(heading.text)
        if found and (index or heading.level > 1):
            return f"{found[1] or ''}\n\n{_text_below(body, index)}".strip()
    return ""


def _status_field(body: Markdown) -> str:
    """The value of `Status:` near the top: in a line, a list or a table."""
    lines = [line.strip()[:_LINE_LENGTH] for line in body.lines[: 2 * _HEADER_LINES]]
    for number, line in enumerate(lines[:_HEADER_LINES]):
        found = _STATUS_LINE.search(line)
        if not found or number in body.code_lines or line.startswith("#"):
            continue
        below = lines[number + 1 :]
        if line.startswith("|"):
            return _status_cell(line, below)
        value = [found[1]]
        for following in below:
            if _NEXT_FIELD.match(following) or (any(value) and not following):
                break
            value.append(following)
        return "\n".join(value).strip()
    return ""


def _status_cell(row: str, below: Sequence[str]) -> str:
    """The cell beside the label; for a column's head, the cell below it."""
    cells = [cell.strip() for cell in row.split("|")]
    column = next((n for n, cell in enumerate(cells) if _STATUS_HEADING.match(cell)), 0)
    beside = " ".join([cells[column].partition(":")[2], *cells[column + 1 : column + 2]]).strip(" *_")
    if len(below) < 2 or not _TABLE_RULE.fullmatch(below[0]) or read_status(beside).status:
        return beside
    rows = takewhile(lambda line: line.startswith("|"), below[1:])
    return "\n".join("".join(line.split("|")[column : column + 1]).strip() for line in rows) or beside


def status_for(kind: DocumentType, status: Status) -> Status:
    """The nearest status that this type of document has."""
    if status in STATUSES[kind]:
        return status
    if status == "accepted":
        return STATUSES[kind][0]
    if status == "proposed":
        return "draft"
    return "deprecated"
