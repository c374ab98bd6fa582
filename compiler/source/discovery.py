"""Finds the files that are documents."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress

from instructc.compiler.source import skills
from instructc.compiler.source.documents import Split, parse_document, split_document
from instructc.schemas.config import Config, SourceFolder
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, error, warning
from instructc.schemas.document import Document, FrontMatter
from instructc.schemas.kinds import FOLDERS, PROMPT_TYPES, RECORD_TYPES, STATUSES, DocumentType
from instructc.schemas.patterns.scope import NOWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.registry import is_output_path

MAX_DOCUMENTS = 100_000
_EXTENSIONS = ("md", "markdown")
_NEAR_MISS_EXTENSION = r"(?i)\.(mdc|mdx|md\.txt)$"
TYPE_OF_FOLDER: dict[str, DocumentType] = {
    **{kind: kind for kind in FOLDERS if kind not in PROMPT_TYPES},
    **{folder: kind for kind, folder in FOLDERS.items()},
    "memories": "memory",
}
_IdAndType = tuple[str, DocumentType]


def load_documents(
    tree: Tree, config: Config, sources_at: Location, known: Mapping[str, Document], faults: list[Diagnostic]
) -> list[Document]:
    """The documents of the source tree and of the config's `sources`. Raises InputError for too many.

    Those that are `known`, by path, are not parsed again.
    """
    for top in (paths.SOURCE, *map(_path_of, config.sources)):
        for path in tree.absent_submodules(top):
            message = f"the submodule {path} is not checked out, so a build would drop its documents"
            fix = "Run `git submodule update --init`."
            faults.append(error("incomplete-checkout", Location(path), message, fix))
    own_files = _own_files(tree, config, faults)
    other_files = [(source, _files_of(tree, source, sources_at, faults)) for source in config.sources]
    count = len(own_files) + sum(len(files) for _, files in other_files)
    if count > MAX_DOCUMENTS:
        message = f"the source tree has more than {MAX_DOCUMENTS:,} documents"
        fix = "Merge or remove some."
        raise InputError(error("too-many-documents", Location(paths.SOURCE), message, fix))

    # Each step goes over all files before the next begins, which makes loading a tenth faster.
    fresh, split = [path for path in own_files if path not in known], dict[str, Split]()
    tree.read_ahead(fresh)
    with suppress(InputError):  # Loading that file reports it.
        split.update((path, split_document(tree, path)) for path in fresh)

    def load(path: str, default: _IdAndType) -> Document:
        return known.get(path) or _load(tree, config, path, default, faults, split.pop(path, None))

    documents = [load(path, _id_and_type(path, paths.SOURCE)) for path in own_files]
    for source, files in other_files:
        if source.type in RECORD_TYPES:
            from instructc.compiler.source.records.layouts import read_source  # Deferred: slow to import.

            found = read_source(tree, source, files, faults)
        else:
            found = [load(path, (paths.stem(path), source.type)) for path in files]
        documents += found
        if not found and not any(fault.is_error for fault in faults):
            message = f"the source `{source.path}` has no {source.type}"
            fix = "Name the folder that holds the .md files, or remove the entry."
            faults.append(warning("empty-source", sources_at, message, fix))
    # Two sources may hold the same file.
    by_path = {document.path: document for document in documents}
    return list(by_path.values())


def has_packs(tree: Tree, config: Config) -> bool:
    """Without any, `packs/` is an ordinary folder of documents."""
    return bool(config.packs or tree.kind(paths.PACKS_LOCK))


def documents_below(
    tree: Tree, config: Config, top: str, files: Iterable[str], faults: list[Diagnostic]
) -> list[Document]:
    """The documents among the files of a pack, with ids from its `top`. A README is none."""
    documents = []
    for path in files:
        if paths.extension(path) not in _EXTENSIONS or paths.stem(paths.name(path)).lower() == "readme":
            continue
        if not _supports_a_skill(tree, path, top):
            documents.append(_load(tree, config, path, _id_and_type(path, top), faults, None))
    return documents


def _id_and_type(path: str, top: str) -> _IdAndType:
    inner = paths.relative(path, top)
    if skills.is_skill_file(path):
        return paths.parent(inner), "skill"
    return paths.stem(inner), type_of_folder(inner)


def _load(
    tree: Tree, config: Config, path: str, default: _IdAndType, faults: list[Diagnostic], split: Split | None
) -> Document:
    default_id, kind = default
    try:
        return parse_document(tree, config, path, default_id, kind, faults, split)
    except InputError as fault:
        faults.append(fault.diagnostic)
    # A stand-in, so that references to the broken document are not reported too.
    status, body = STATUSES[kind][0], Markdown("?\n")
    return Document(default_id, path, kind, status, NOWHERE, FrontMatter(), body, 1, {}, is_readable=False)


def _path_of(source: SourceFolder) -> str:
    return paths.join(source.path.lstrip("/") or ".")


def type_of_folder(id: str) -> DocumentType:
    """The type that the top folder of an id gives its documents."""
    top_folder, _, _ = id.partition("/")
    return TYPE_OF_FOLDER.get(top_folder.lower(), "rule")


def _own_files(tree: Tree, config: Config, faults: list[Diagnostic]) -> list[str]:
    """The documents in the source tree. It warns of files that look like documents, but are not read."""
    is_all_ignored = tree.is_ignored(paths.SOURCE, is_folder=True)
    files = []
    not_read = {paths.GENERATED, paths.TEMPLATES, *([paths.PACKS] if has_packs(tree, config) else [])}
    for path in _walk(tree, not_read):
        is_hidden = "/." in path
        if is_hidden or path.endswith(".local.md") or _supports_a_skill(tree, path):
            continue
        is_markdown = paths.extension(path) in _EXTENSIONS
        if is_markdown and (is_all_ignored or not tree.is_ignored(path)):
            files.append(path)
        elif reason := _why_skipped(tree, path, is_markdown):
            faults.append(warning("skipped-file", Location(path), *reason))
    return files


def _walk(tree: Tree, not_read: Container[str]) -> Iterator[str]:
    for name, kind in sorted(tree.entries(paths.SOURCE).items()):
        path = paths.child(paths.SOURCE, name)
        if path not in not_read and not name.startswith("."):
            yield from tree.walk(path, everything=True) if kind == "folder" else [path]


def _supports_a_skill(tree: Tree, path: str, top: str = paths.SOURCE) -> bool:
    """Whether a file lies in the folder of a skill, and is not its SKILL.md. The outermost skill counts."""
    if type_of_folder(path.removeprefix(f"{top}/")) != "skill":
        return False
    for folder in paths.chain(paths.parent(path)):
        if folder.count("/") < top.count("/") + 2:  # No skill is above `.instructions/skills/NAME`.
            continue
        for name in tree.entries(folder):
            candidate = paths.child(folder, name)
            if skills.is_skill_file(candidate):
                return candidate != path
    return False


def _why_skipped(tree: Tree, path: str, is_markdown: bool) -> tuple[str, str] | None:
    """The message and the fix, if a file that is no document was probably meant to be read."""
    if is_markdown:
        message = "this document is left out: .gitignore hides it, so other checkouts lack it"
        return message, f"Rename it, or add `!/{paths.SOURCE}/**` to .gitignore."
    if re.search(_NEAR_MISS_EXTENSION, path):
        return "this file is left out: documents end in .md", "Rename it."
    if tree.kind(path) == "link" and tree.file(path) is None:
        return "this link is not followed", "Name the folder under `sources:` in config.yaml."
    return None


def _files_of(tree: Tree, source: SourceFolder, at: Location, faults: list[Diagnostic]) -> list[str]:
    """The documents of one entry of `sources`, which names a file or a folder."""

    def refuse(problem: str, fix: str) -> list[str]:
        faults.append(error("invalid-source", at, f"the source `{source.path}` {problem}", fix))
        return []

    real = tree.resolve(_path_of(source))
    if real is None:
        return refuse("is not in the repository", "Write its path from the repository root.")
    if holds_outputs(real):
        problem = "holds files that instructc writes, which would be read back"
        return refuse(problem, "Name a folder that holds only documents.")
    if tree.is_private(real) or not tree.is_ours(paths.parent(real)):
        problem = "is personal, or not committed with the repository"
        return refuse(problem, "Name a file that every checkout has.")
    if tree.kind(real) != "folder":
        return [real]
    return [
        path
        for path in tree.walk(real)
        if is_record_file(path) and not is_output_path(path) and not tree.is_private(path)
    ]


def holds_outputs(path: str) -> bool:
    if path == "" or paths.within(path, paths.SOURCE):
        return True
    return is_output_path(path) or is_output_path(path, folder=True)


def is_record_file(path: str) -> bool:
    """Whether it is Markdown, and none of the templates and tables of contents that stand among records."""
    return paths.extension(path) in (*_EXTENSIONS, "mdx") and not re.search(
        r"^(readme|index|_|\.)|^(\d+-)?(adr-)?(\w+-)?template(-\w+)*\.|^templates?\.",
        paths.name(path).lower(),
    )
