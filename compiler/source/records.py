"""Reads decision records where they stand, in MADR's or Nygard's format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from instructc.schemas import paths
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info
from instructc.schemas.document import Document, FrontMatter
from instructc.schemas.kinds import STATUSES, DocumentType, Status
from instructc.schemas.markdown import Markdown, first_sentence
from instructc.schemas.scope import EVERYWHERE
from instructc.schemas.text import split_front_matter
from instructc.schemas.tree import Tree
from instructc.schemas.yaml_text import read_yaml

_WORDS: dict[Status, str] = {
    "superseded": r"super[sc]eded|replaced",
    "accepted": r"accepted|approved|implemented|active|adopted|decided|done|final|amended",
    "proposed": r"proposed|draft|open|pending|wip|in review|under|on hold",
    "rejected": r"rejected|declined|withdrawn",
    "deprecated": r"deprecated|obsolete|retired",
}
_STATUS_LINE = re.compile(r"^[*>|\s-]{0,6}status\**[ \t]*[:|][*\s]*(.+)", re.IGNORECASE | re.MULTILINE)
_SUCCESSION = re.compile(r"(super[sc]edes|(?:super[sc]eded|replaced) by)\b([^\n]*)", re.IGNORECASE)
_METADATA = re.compile(
    r"\W*(status|date|deciders|authors?|technical story|tags)\W*:|\W*(accepted|proposed)\W*$|\W*super[sc]ede",
    re.I,
)


def is_record_file(path: str) -> bool:
    """False for the templates and tables of contents that stand among records."""
    return not re.search(
        r"^(readme|index|_|\.)|^(\d+-)?(adr-)?(\w+-)?template(-\w+)*\.|^templates?\.",
        paths.name(path).lower(),
    )


def parse_records(
    tree: Tree, files: Sequence[str], kind: DocumentType, faults: list[Diagnostic]
) -> list[Document]:
    records: dict[str, Document] = {}
    statuses: dict[str, str] = {}
    for path in files:
        try:
            records[path], statuses[path] = _parse(tree.read_source(path), path, kind, faults)
        except InputError as fault:
            faults.append(fault.diagnostic)
    numbered = {(paths.parent(path), _number(paths.name(path))): path for path in records}
    for path, status in statuses.items():
        for verb, rest in _SUCCESSION.findall(status):
            folder, link = paths.parent(path), re.search(r"\]\(([^)#]+)", rest)
            other = (
                paths.join(folder, unquote(link[1])) if link else numbered.get((folder, _number(rest) or "?"))
            )
            if other in records and other != path:
                new, old = (other, path) if verb.lower().endswith("by") else (path, other)
                older = tuple(dict.fromkeys([*records[new].meta.supersedes, records[old].id]))
                records[new] = replace(records[new], meta=replace(records[new].meta, supersedes=older))
    return list(records.values())


def _number(text: str) -> str:
    found = re.search(r"0*(\d+)", text)
    return found[1] if found else ""


def _parse(text: str, path: str, kind: DocumentType, faults: list[Diagnostic]) -> tuple[Document, str]:
    """The record, and its status as written."""
    parts = split_front_matter(text)
    keys = _text_keys(parts.header or "")
    body = Markdown(parts.body)
    line = _STATUS_LINE.search("".join(body.lines[:20]))
    written = keys.get("status") or _section(body, "status") or (line[1] if line else "")
    status = _status(written, kind)
    if status is None:
        message = (
            f"the status `{written.strip().splitlines()[0][:60]}` is not known, so no agent gets this record"
        )
        faults.append(
            info("unknown-status", Location(path), message, "Start it with `accepted` if it holds.")
        )
    outcome = Markdown(_section(body, "decision outcome") or _section(body, "decision"))
    prose = (p for p in (*outcome.paragraphs(), *body.paragraphs()) if not _METADATA.match(p))
    summary = keys.get("summary") or keys.get("description") or next(map(first_sentence, prose), "")
    title = keys.get("title") or (re.sub(r"^\d+\.\s+", "", body.headings[0].text) if body.headings else "")
    meta = FrontMatter(title=title.strip() or None, summary=summary or title.strip() or None)
    record = Document(
        paths.stem(path), path, kind, status or "draft", EVERYWHERE, meta, body, parts.body_line, {}
    )
    return record, written


def _text_keys(header: str) -> dict[str, str]:
    try:
        keys: Any = read_yaml(header, Location("")).value
    except InputError:  # MADR 3 puts an unquoted link in `status`.
        keys = dict(re.findall(r"(?m)^([\w-]+):[ \t]*(.*)", header))
    items = keys.items() if isinstance(keys, dict) else ()
    return {key.lower(): value.strip() for key, value in items if isinstance(value, str) and value.strip()}


def _section(body: Markdown, title: str) -> str:
    for index, heading in enumerate(body.headings):
        if heading.text.strip(" :*").lower() == title:
            later = (h.line for h in body.headings[index + 1 :] if h.level <= heading.level)
            return "".join(body.lines[heading.end_line : next(later, None)]).strip()
    return ""


def _status(written: str, kind: DocumentType) -> Status | None:
    if not written:
        return STATUSES[kind][0]
    known = (s for s, words in _WORDS.items() if re.match(rf"[\W_]*({words})\b", written, re.IGNORECASE))
    replaced = re.search(r"(?im)^\W*super[sc]eded by", written)
    status = "superseded" if replaced else next(known, None)
    if status is None or status in STATUSES[kind]:
        return status
    return STATUSES[kind][0] if status == "accepted" else "draft" if status == "proposed" else "deprecated"
