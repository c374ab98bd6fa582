"""A skill's own keys and files, in the Agent Skills format."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from instructc.compiler.source.validation import keys_of
from instructc.schemas.diagnostic import Diagnostic, InputError, error, warning
from instructc.schemas.document import Document, FrontMatter, Skill
from instructc.schemas.patterns.scope import NOWHERE
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree, Verbatim, is_personal
from instructc.schemas.syntax.text import Parts, split_lines
from instructc.schemas.syntax.yaml_text import Bare, Parsed, could_pass_for_a_number_or_flag, quote

MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_COMPATIBILITY = 500
NAME_PATTERN = r"[a-z0-9]+(-[a-z0-9]+)*"
_SKILL_FILE = re.compile(rf"(?i){re.escape(paths.SOURCE)}/(packs/[^/]+/)?skills?/.+/skill\.md")
_CACHE_OR_DEPENDENCY = r"/(__pycache__|node_modules)/|/\.DS_Store$"
_OUR_KEYS = keys_of(FrontMatter).keys() - {"metadata"}
_REQUIRED_KEYS = ("name", "description")


def is_skill_file(path: str) -> bool:
    """Whether a path is the SKILL.md of a skill's folder in the source tree."""
    return bool(_SKILL_FILE.fullmatch(path))


def our_keys(parsed: Parsed) -> Parsed:
    """A skill's front matter with only instructc's keys. Any other is some agent's, and passes through."""
    if not isinstance(parsed.value, dict):
        return parsed
    ours = {key: value for key, value in parsed.value.items() if key.lower() in _OUR_KEYS}
    return Parsed(ours, parsed.lines)


def complete(
    tree: Tree, document: Document, keys: Mapping[str, object], parts: Parts, faults: list[Diagnostic]
) -> Document:
    """The document with its `skill` filled in. `keys` are those of its front matter, in lower case."""
    name = paths.name(document.id)
    description = str(keys.get("description") or document.meta.when or document.summary).strip()
    faults += _check_skill(document, keys, name, description)
    header = _added_header(keys, name, description) + _kept_header(document, keys, parts)
    files = _supporting_files(tree, document.path, faults)
    return replace(document, scope=NOWHERE, skill=Skill(name, description, header, files))


def _added_header(keys: Mapping[str, object], name: str, description: str) -> str:
    """The lines for the keys that the format requires, and the author left out."""
    values = {"name": name, "description": " ".join(description.split())}
    return "".join(f"{key}: {quote(value)}\n" for key, value in values.items() if not keys.get(key))


def _kept_header(document: Document, keys: Mapping[str, object], parts: Parts) -> str:
    """The author's lines of front matter, without our keys and without required ones that are empty."""
    key_on_line = {line: key for key, line in document.key_lines.items()}
    kept = []
    is_kept = True  # A line that starts no key goes with the key above it.
    for number, line in enumerate(split_lines(parts.header or ""), parts.header_line):
        key = key_on_line.get(number, "")
        if key in _REQUIRED_KEYS:
            is_kept = bool(keys[key])
            if line.lower().startswith(key):  # The format has these in lower case.
                line = key + line[len(key) :]
            if isinstance(keys[key], Bare) and could_pass_for_a_number_or_flag(str(keys[key])):
                line = f"{key}: {quote(str(keys[key]))}\n"
        elif key:
            is_kept = key not in _OUR_KEYS
        if is_kept:
            kept.append(line)
    return "".join(kept)


def _check_skill(
    document: Document, keys: Mapping[str, object], name: str, description: str
) -> Iterator[Diagnostic]:
    def fault(key: str, message: str, fix: str) -> Diagnostic:
        return error("invalid-skill", document.at(key), message, fix)

    if len(name) > MAX_NAME or not re.fullmatch(NAME_PATTERN, name):
        message = f"the name of a skill has at most {MAX_NAME} lower-case letters, digits and single hyphens"
        yield fault("name", f"{message}, unlike `{name}`", "Rename its folder.")
    elif keys.get("name") not in (None, name):
        yield fault("name", f"`name` must be that of the skill's folder, `{name}`", f"Write `name: {name}`.")
    is_described = any(keys.get(key) for key in ("description", "summary", "when"))
    if len(description) > MAX_DESCRIPTION or isinstance(keys.get("description"), list | dict):
        message = f"the description must be text of at most {MAX_DESCRIPTION:,} characters"
        yield fault("description", message, "Shorten it: Copilot drops the skill.")
    elif is_skill_file(document.path) and not is_described:
        yield fault("name", "a skill needs a `description`", "Say what it does, and when to use it.")
    if len(str(keys.get("compatibility") or "")) > MAX_COMPATIBILITY:
        message = f"`compatibility` is longer than the {MAX_COMPATIBILITY} characters that the format allows"
        yield warning("over-limit", document.at("compatibility"), message, "Move the details into the body.")
    if document.meta.scope:
        message = "a skill is listed everywhere, so it takes no `scope`"
        yield fault("scope", message, "Use the agents' own key, `paths`.")


def files_in(tree: Tree, folder: str) -> Iterator[str]:
    """The files of the skill in a folder, without caches, dependencies and private files."""
    is_all_ignored = tree.is_ignored(folder, is_folder=True)
    for path in tree.walk(folder, everything=True):
        if re.search(_CACHE_OR_DEPENDENCY, path) or is_personal(path):
            continue
        if is_all_ignored or not tree.is_ignored(path):
            yield path


def _supporting_files(tree: Tree, skill_file: str, faults: list[Diagnostic]) -> dict[str, Verbatim]:
    """The other files of a skill, by their paths in its folder. A skill that is a lone document has none."""
    if not is_skill_file(skill_file):
        return {}
    folder = paths.parent(skill_file)
    files = {}
    for path in files_in(tree, folder):
        if path == skill_file:
            continue
        try:
            files[paths.relative(path, folder)] = tree.read_verbatim(path)
        except InputError as fault:
            faults.append(fault.diagnostic)
    return files
