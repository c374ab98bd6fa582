"""Documents in place: hand-written instruction files that `in_place` names, read where they stand."""

import re
from collections.abc import Container, Iterator, Sequence

from instructc.compiler.source.activation import ActivationReader, whole
from instructc.compiler.source.documents import refuse_conflict_markers
from instructc.compiler.source.finding import Finder, Found, real_file
from instructc.compiler.source.loading import InPlace
from instructc.compiler.source.validation import validate
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, warning
from instructc.schemas.document import Document, FrontMatter
from instructc.schemas.kinds import DocumentType
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.patterns.scope import Scope
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Content, Overlay, Symlink, Tree
from instructc.schemas.signs import START
from instructc.schemas.syntax.markdown import Markdown
from instructc.schemas.syntax.marked_block import cut_at_markers
from instructc.schemas.syntax.text import split_front_matter, trim
from instructc.schemas.syntax.yaml_reader import read_yaml
from instructc.targets.registry import AGENTS
from instructc.targets.shared.rule_header import read_header


def load_in_place(tree: Tree, wanted: Scope, skipped: Scope, faults: list[Diagnostic]) -> InPlace:
    finder = Finder(tree, lambda _: None)
    everything = [each for each in finder.find() if not each.is_other_source]
    written = {each: real for each in everything if (real := _hand_written_file(tree, each))}
    named = {
        real for each, real in written.items() if wanted.matches(each.path) and not skipped.matches(each.path)
    }
    files = {each: real for each, real in written.items() if real in named}
    found: dict[str, Found] = {}
    for each in sorted(files, key=_claim_to_stand_for_it):
        found.setdefault(files[each], each)
    changes: dict[str, Content] = dict.fromkeys(
        [*finder.personal, *_not_in_a_fresh_clone(tree, everything, written)]
    )
    documents, activations = [], ActivationReader(tree, [], widens=False)
    for real, each in sorted(found.items()):
        try:
            own = changes[real] = cut_at_markers(tree.read_source(real), real).own
            documents.append(_document(real, each, own, activations, faults))
        except InputError as fault:
            faults.append(fault.diagnostic)
    for each, real in files.items():
        if tree.kind(each.path) == "file" and each.path != real:  # Git has checked a link out as text.
            changes[each.path] = Symlink(paths.relative(real, paths.parent(each.path)))
            message = f"this is a link to {real} that was checked out as text, so agents get no text from it"
            faults.append(warning("link-as-text", Location(each.path), message, "Set git's `core.symlinks`."))
    for each in everything:
        if wanted.matches(each.path) and tree.kind(each.path) == "link" and not tree.file(each.path):
            message = "this link leads to no file"
            faults.append(warning("dead-import", Location(each.path), message, "Remove it."))
    aliases = {each.path: real for each, real in files.items()} | {real: real for real in found}
    return InPlace(Overlay(tree, changes), aliases, found, documents)


def _hand_written_file(tree: Tree, found: Found) -> str:
    """The real path, if a person wrote the file and every checkout has it; else empty."""
    real = real_file(tree, found.path)
    if real is None or found.is_hidden or tree.is_private(real) or paths.within(real, paths.SOURCE):
        return ""
    above_block, _, _ = tree.read_leniently(real).partition(START)
    return "" if ANY_BANNER.search(above_block) else real


def _not_in_a_fresh_clone(
    tree: Tree, everything: Sequence[Found], written: Container[Found]
) -> Iterator[str]:
    yield from (each.path for each in everything if each not in written)
    names = {name for agent in AGENTS.values() for name in agent.reader.first_of}
    for folder in {"", *(each.folder for each in everything)}:
        present = (paths.child(folder, name) for name in names.intersection(tree.entries(folder)))
        yield from filter(tree.is_private, present)
    for agent in AGENTS.values():
        if agent.ignore_file and agent.ignore_file.is_ours(tree):
            yield agent.ignore_file.path


def _claim_to_stand_for_it(found: Found) -> tuple[bool, int, bool]:
    """Among the names of one file, the one with the widest reach."""
    return found.kind != "entry", len(found.folder), bool(found.agent)


def _document(
    path: str, found: Found, text: str, activations: ActivationReader, faults: list[Diagnostic]
) -> Document:
    """Raises InputError."""
    refuse_conflict_markers(text, path)
    activation, body = whole(found.folder), text
    if found.kind == "rule":
        activation, body = activations.of_rule(found, text), read_header(text).body
    markdown = Markdown(trim(body))
    meta = FrontMatter(
        scope=activation.patterns or None, when=activation.when or None, summary=activation.summary or None
    )
    key_lines = {}
    header = split_front_matter(text).header or ""
    # Only this key is read strictly: the rest is the agent's, and need not be YAML.
    block = re.search(r"(?m)^enforce:.*(?:\n(?:[ \t#].*|$))*", header) if found.kind == "rule" else None
    if block:
        at = Location(path, header.count("\n", 0, block.start()) + 2)
        meta.enforce = validate(FrontMatter, read_yaml(block[0], at), at, block[0], faults).enforce
        key_lines["enforce"] = at.line
    if not markdown.headings:
        meta.title = paths.name(found.name) or path
    kind: DocumentType = "rule" if found.kind == "rule" else "guide"
    body_line = text.count("\n", 0, len(text) - len(body.lstrip())) + 1
    return Document(
        path, path, kind, "active", activation.scope, meta, markdown, body_line, key_lines, is_in_place=True
    )
