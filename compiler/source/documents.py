"""Reads one document."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields

from instructc.compiler.source import skills
from instructc.compiler.source.validation import keys_of, top_level, unknown_agents, validate
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, suggest, warning
from instructc.schemas.document import Document, FrontMatter, PromptFrontMatter
from instructc.schemas.kinds import PROMPT_TYPES, STATUSES, DocumentType
from instructc.schemas.patterns.globs import composed
from instructc.schemas.patterns.parsing import ScopeError, parse_scope
from instructc.schemas.patterns.scope import EVERYWHERE, NOWHERE, Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.encoding import decode
from instructc.schemas.syntax.markdown import Markdown, conflict_line
from instructc.schemas.syntax.text import Parts, split_front_matter, trim
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.schemas.syntax.yaml_text import Parsed
from instructc.targets.registry import is_output_path

# The expressions stay text until first use: only a document without front matter needs them.
_KEY_NAMES = "|".join([*keys_of(FrontMatter), "paths", "globs"])
_KEY = rf"(?i:{_KEY_NAMES})[ \t]*:"
# A line that was meant as `---`: hyphens, an editor's long dashes or `+++`, perhaps with a word after them.
_DELIMITER = r"[ \t]*(?:-{2,}|[\u2013\u2014]+-*|\+\+\+)\w*[ \t]*\n"
_HEADER_LINE = r"[ \t]*(?:#.*|[\w-]+:.*)?\n"  # A comment, any key, or nothing.
_STRAY_HEADER = (
    rf"(?m)^{_DELIMITER}(?:{_HEADER_LINE}){{0,9}}?[ \t]*{_KEY}"  # One of our keys soon after a delimiter.
    r"|\A\s*(?:scope|when):.*\n(?:.+\n)*?---"  # Keys that lack the opening `---`.
)
_OPENED_HEADER = r"(?m)\s*^---[ \t]*\n\s*[\w-]+[ \t]*:"
# A formatter that knows no front matter makes a rule across the page of `---`, and a heading of the keys.
_FORMATTED_HEADER = (
    r"\s*(?:(?P<mdformat>_{20,})|(?:[_*-] *){3,})\n(?:(?:#.*)?\n){0,9}?(?:#+ )?"
    rf"(?(mdformat)[\w-]+|(?:{'|'.join(each.name for each in fields(PromptFrontMatter))})):"
)
_KEYS_THEN_DELIMITER = rf"{_KEY}.*\n(?:.+\n)*?---"
Split = tuple[Parts, Parsed]


def parse_document(
    tree: Tree,
    config: Config,
    path: str,
    default_id: str,
    default_type: DocumentType,
    faults: list[Diagnostic],
    split: Split | None = None,
) -> Document:
    """Reads a file into a document. Raises InputError if it cannot be split into front matter and body."""
    parts, parsed = split or split_document(tree, path)
    start = Location(path, parts.header_line)
    if parts.header == "" and re.match(_KEYS_THEN_DELIMITER, parts.body):
        # No error: empty front matter is also how a text that looks like keys is kept as text.
        message = "this second `---` ends the front matter, so the keys below it are read as text"
        faults.append(warning("misplaced-front-matter", start, message, "Remove this line if they are keys."))
    keys = top_level(parsed)
    key_lines = {str(key_path[0]): line for key_path, line in parsed.lines.items() if len(key_path) == 1}
    written_type = str(keys.get("type") or default_type).strip().lower()
    is_skill = written_type == "skill"
    if is_skill:
        parsed = skills.our_keys(parsed)
    model = FrontMatter
    if written_type in PROMPT_TYPES:
        from instructc.compiler.source import prompts  # Deferred: many trees have none.

        model, parsed = PromptFrontMatter, prompts.without_misplaced_keys(parsed, written_type, path, faults)
    meta = validate(model, parsed, start, parts.header or "", faults)
    kind = meta.type or default_type
    body = parts.body
    if meta.template:
        body = _expand_template(body, Location(path, parts.body_line), config, faults)
    leading_space = len(body) - len(body.lstrip())
    document = Document(
        id=meta.id or default_id,
        path=path,
        type=kind,
        status=meta.status or STATUSES[kind][0],
        scope=_scope(tree, meta, Location(path, key_lines.get("scope", 1)), faults),
        meta=meta,
        body=Markdown(trim(body)),
        body_line=parts.body_line + body.count("\n", 0, leading_space),
        key_lines=key_lines,
    )
    faults += _check_values(document, keys)
    if is_skill:
        return skills.complete(tree, document, keys, parts, faults)
    if isinstance(meta, PromptFrontMatter):
        return prompts.complete(document, meta, faults)
    return document


def still_holds(document: Document, before: Tree, now: Tree) -> bool:
    """Whether parsing its file `now` would give the same document as `before`, under the same config."""
    path = document.path
    if document.is_called_by_name or before.kind(path) != "file" or now.kind(path) != "file":
        return False
    try:
        is_same = before.read_bytes(path) == now.read_bytes(path)
    except InputError:
        return False
    # The meaning of a pattern depends on whether it names a folder.
    return is_same and document.scope == _scope(now, document.meta, document.at("scope"), [])


def split_document(tree: Tree, path: str) -> Split:
    """A file's front matter and body, and the YAML of the first. Raises InputError."""
    text = tree.read_source(path)
    if tree.kind(path) == "link" and is_output_path(tree.file(path) or ""):
        message = "this links to a file that instructc writes, which would be read back"
        raise InputError(error("invalid-source", Location(path), message, "Put the text itself here."))
    refuse_conflict_markers(text, path)
    parts = split_front_matter(text)
    if parts.header is None:
        _refuse_broken_front_matter(text, path)
    if not parts.header:
        return parts, Parsed(None, {})
    return parts, read_yaml(parts.header, Location(path, parts.header_line))


def refuse_conflict_markers(text: str, path: str) -> None:
    if line := conflict_line(text):
        fix = "Resolve the conflict, then run `instructc build`."
        raise InputError(error("merge-conflict", Location(path, line), "this file has conflict markers", fix))


def _refuse_broken_front_matter(text: str, path: str) -> None:
    """Raises InputError for failed front matter: read as text, it would make a scoped rule global."""
    if re.match(_OPENED_HEADER, text):
        at = Location(path, text.count("\n", 0, text.index("---")) + 1)
        fix = "Add a line `---` after the last key."
        raise InputError(error("unclosed-front-matter", at, "this front matter is never closed", fix))
    if re.match(_FORMATTED_HEADER, text[:2000]):
        message = "a formatter has turned this front matter into text, so its keys would be lost"
        fix = f"Restore it between two `---` lines, and keep the formatter out of {paths.SOURCE}/."
        raise InputError(error("misplaced-front-matter", Location(path), message, fix))
    stray = re.search(_STRAY_HEADER, text[:2000])
    if not stray:
        return
    text_above = text[: stray.start()]
    may_be_example = "```" in text_above or "~~~" in text_above
    visible_lines = re.sub(r"(?s)<!--.*?-->", "", text_above).strip().split("\n")
    if may_be_example or len(visible_lines) > 2:
        return
    at = Location(path, text_above.count("\n") + 1)
    message = "this looks like front matter, but it would be read as text"
    fix = "Start the file with it, between two lines that hold only `---`."
    raise InputError(error("misplaced-front-matter", at, message, fix))


def _check_values(document: Document, keys: Mapping[str, object]) -> Iterator[Diagnostic]:
    """The faults that the types of the model's fields cannot show."""
    meta, kind, at = document.meta, document.type, document.at
    if document.status not in STATUSES[kind]:
        message = f"a {kind} cannot have the status `{meta.status}`"
        yield error("invalid-value", at("status"), message, suggest("", STATUSES[kind]))
    if meta.agents:
        yield from unknown_agents(meta.agents, at("agents"))
    # Taking the default would send the document to everyone.
    for key, code in (("scope", "invalid-scope"), ("agents", "invalid-value")):
        if key in keys and (keys[key] is None or (key, keys[key]) == ("agents", [])):
            fix = "Give it one, or remove the key to apply no restriction."
            yield error(code, at(key), f"`{key}` has no value", fix)


def _scope(tree: Tree, meta: FrontMatter, at: Location, faults: list[Diagnostic]) -> Scope:
    """The files that a document applies to: none if it has a `when`, or if its patterns are at fault."""
    if meta.scope is None:
        return NOWHERE if meta.when else EVERYWHERE
    if meta.when:
        fix = "Keep `scope` for files, or `when` for a situation."
        faults.append(error("invalid-scope", at, "a document cannot have both `scope` and `when`", fix))

    def kind_of(path: str) -> str | None:
        # What git ignores exists in some checkouts only.
        kind = tree.kind(path)
        if kind is None or tree.is_ignored(path, is_folder=kind == "folder"):
            return None
        return kind

    try:
        return parse_scope([_as_the_files_spell_it(tree, pattern) for pattern in meta.scope], kind_of)
    except ScopeError as fault:
        faults.append(error("invalid-scope", at, str(fault), fault.fix))
        return NOWHERE


def _as_the_files_spell_it(tree: Tree, pattern: str) -> str:
    """An accented letter has two spellings in Unicode, and the agents match only the one on disk."""
    if pattern.isascii():
        return pattern
    folder, segments = "", []
    for written in pattern.removeprefix("!").split("/"):
        names = tree.entries(folder)
        alike = (name for name in sorted(names) if composed(name) == composed(written))
        segments.append(written if written in names else next(alike, written))
        folder = paths.join(folder, segments[-1])
    return "!" * pattern.startswith("!") + "/".join(segments)


def _expand_template(body: str, start: Location, config: Config, faults: list[Diagnostic]) -> str:
    from instructc.schemas.syntax.sandbox import Template  # Deferred: Jinja is slow to import.

    try:
        text = Template(body, start).render({**config.vars, "vars": config.vars})
    except InputError as fault:
        faults.append(fault.diagnostic)
        return body
    # A template can make what no source text holds: `\r`, or half a surrogate pair.
    return decode(text.encode(errors="replace"))
