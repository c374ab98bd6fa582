"""`init --skills`: the skills that a repository has, moved into the source tree."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from instructc.compiler.adopt.setup.prompt_files import comments_in, refusal
from instructc.compiler.adopt.setup.secret_values import require_no_secret
from instructc.compiler.edit.changeset import ChangeSet
from instructc.compiler.edit.moves import carried_link
from instructc.compiler.render.defusing import with_escaped_arguments
from instructc.compiler.render.links import target_of, with_links
from instructc.compiler.source.documents import parse_document
from instructc.compiler.source.skills import files_in
from instructc.compiler.workspace.checkout import Checkout
from instructc.compiler.workspace.ownership.hand_written import Installers
from instructc.schemas.config import Config
from instructc.schemas.diagnostic import Diagnostic, InputError, Location, info, warning
from instructc.schemas.output import ANY_BANNER
from instructc.schemas.repo import paths
from instructc.schemas.repo.home import Home
from instructc.schemas.repo.tree import Content, Overlay, Tree, Verbatim
from instructc.schemas.syntax.editing import as_saved
from instructc.schemas.syntax.text import split_front_matter, trim
from instructc.schemas.syntax.yaml_text import quote
from instructc.targets.registry import AGENTS, READ_SKILL_FOLDERS, SKILL_FOLDERS, agent_named
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax

_HOME = f"{paths.SOURCE}/skills"
_OTHER_SOURCES = (".rulesync/skills", ".ruler/skills")
_BARE_DESCRIPTION = re.compile(r"(?m)^(description: +)([^\s\"'>|].*: .*)$(?!\n[ \t])")


def adopt_skills(
    tree: Checkout, changes: ChangeSet, is_skipped: Callable[[str], bool], faults: list[Diagnostic]
) -> None:
    """Moves each skill. One that cannot be moved whole stays where it is, with a warning."""
    origins, installers = {}, Installers(tree)
    for name, folders in _hand_written_skills(tree).items():
        if any(is_skipped(f"{folder}/{paths.SKILL_MD}") for folder in folders):
            continue
        lock = max(installers.lock_of(f"{folder}/{paths.SKILL_MD}") for folder in folders)
        if lock:
            message = f"the skill {name} stays where it is, since another tool maintains it, by {lock}"
            faults.append(info("kept-in-place", Location(folders[0]), message))
            continue
        real = [folder for folder in folders if tree.kind(folder) == "folder"]
        try:
            changes.edits |= _as_source(tree, name, real)
        except InputError as fault:
            message = f"the skill {name} stays where it is: {fault.diagnostic.message}"
            faults.append(warning("kept-in-place", Location(folders[0]), message, fault.diagnostic.fix))
            continue
        origins[name] = real[0]
        if paths.parent(folders[0]) in _OTHER_SOURCES:
            continue
        links = [folder for folder in folders if folder not in real and tree.resolve(folder) in real]
        files = [path for folder in real for path in files_in(tree, folder)]
        changes.taken |= dict.fromkeys([*links, *files], ())
    for name, folder in origins.items():
        changes.edits[f"{_HOME}/{name}/{paths.SKILL_MD}"] = _moved_text(tree, folder, origins)


def _moved_text(tree: Tree, folder: str, moving: Collection[str]) -> Content:
    """A skill's SKILL.md at its new place. Links into the skills that move with it stay as they are."""
    path, top = f"{folder}/{paths.SKILL_MD}", paths.parent(folder)

    def moved(href: str) -> str:
        if any(paths.within(target_of(href, folder) or "", f"{top}/{name}") for name in moving):
            return href
        return carried_link(tree, href, folder, f"{_HOME}/{paths.name(folder)}")

    return as_saved(tree, path, with_links(_with_quoted_description(tree.read_source(path)), moved))


def _hand_written_skills(tree: Tree) -> dict[str, list[str]]:
    """By a skill's name, the folders and links that hold it. An agent's copy wins over another tool's."""
    sources, places = {}, defaultdict(list)
    for top in _OTHER_SOURCES:
        for name in sorted(tree.entries(top)):
            if tree.file(f"{top}/{name}/{paths.SKILL_MD}") and not tree.kind(f"{_HOME}/{name}"):
                sources[name] = [f"{top}/{name}"]
    for top in READ_SKILL_FOLDERS:
        for name in sorted(tree.entries(top)):
            folder = f"{top}/{name}"
            text = tree.read_leniently(f"{folder}/{paths.SKILL_MD}")
            if text and not ANY_BANNER.search(text) and not tree.is_repository(folder):
                places[name].append(folder)
    return sources | places


def _as_source(tree: Tree, name: str, folders: list[str]) -> dict[str, Content]:
    """The skill's files, in the source tree. Raises InputError."""
    if not folders:
        fix = "Move that folder into .instructions/skills."
        raise refusal(name, "it is a link to a folder that has another job", fix)
    if tree.home:
        _check_links_survive(tree.home, name, folders)
    require_no_secret(tree, (path for folder in folders for path in files_in(tree, folder)))
    first, *others = (_contents(tree, folder) for folder in folders)
    for folder, other in zip(folders[1:], others, strict=True):
        if other != first and _meaning(tree, folder) != _meaning(tree, folders[0]):
            raise refusal(name, f"its copies in {folders[0]} and {folder} differ", "Keep one of them.")
    if paths.parent(folders[0]) in _OTHER_SOURCES:
        path = f"{folders[0]}/{paths.SKILL_MD}"
        keys, _ = FrontMatterSyntax().parse(tree.read_source(path), path)
        if any(map(agent_named, keys)) or keys.get("targets", ["*"]) != ["*"]:
            fix = "Let that tool generate the agents' files first."
            raise refusal(name, "it has keys for single agents", fix)
    home = f"{_HOME}/{name}"
    files: dict[str, Content] = {f"{home}/{path}": data for path, data in first.items()}
    new = f"{home}/{paths.SKILL_MD}"
    files[new] = _moved_text(tree, folders[0], [name])
    if any(tree.kind(path) and tree.read_verbatim(path) != data for path, data in files.items()):
        raise refusal(name, f"{home} exists and differs", "Keep one of them.")
    _check_meaning(Overlay(None, files), name, new, folders)
    return files


def _check_links_survive(home: Home, name: str, folders: list[str]) -> None:
    """Raises InputError if the move would empty a folder that a person's link leads to."""
    rebuilt = {home.locate(f"{top}/{name}") for top in SKILL_FOLDERS}
    for folder in folders:
        is_linked = home.is_link(folder) or home.is_link(f"{folder}/{paths.SKILL_MD}")
        if is_linked and home.locate(folder) not in rebuilt:
            fix = "Move its files into .instructions/skills, and remove the link."
            raise refusal(name, f"{folder} is a link, which would lead nowhere", fix)


def _contents(tree: Tree, folder: str) -> dict[str, Verbatim]:
    return {paths.relative(path, folder): tree.read_verbatim(path) for path in files_in(tree, folder)}


def _meaning(tree: Tree, folder: str) -> object:
    """A skill's files, without the layout of its front matter, which generators vary by agent."""
    path = f"{folder}/{paths.SKILL_MD}"
    text, syntax = tree.read_source(path), FrontMatterSyntax()
    keys, body = syntax.parse(text, path)
    keys["description"] = str(keys.get("description")).split()
    return {**_contents(tree, folder), paths.SKILL_MD: (keys, comments_in(text, syntax), trim(body))}


def _with_quoted_description(text: str) -> str:
    """The text with valid front matter. Most agents forgive a bare colon in a description; YAML does not."""
    header = split_front_matter(text).header or ""
    quoted = _BARE_DESCRIPTION.sub(lambda found: found[1] + quote(found[2]), header)
    return text.replace(header, quoted, 1)


def _check_meaning(tree: Tree, name: str, path: str, folders: Sequence[str]) -> None:
    """Raises InputError unless the skill means in a source tree what it meant before."""
    problems: list[Diagnostic] = []
    document = parse_document(tree, Config(), path, f"skills/{name}", "skill", problems)
    if problems:
        raise InputError(problems[0])
    if document.meta.requires or document.meta.related or document.status != "active":
        fix = "Move that key under `metadata`."
        raise refusal(name, "it has a key that means something else in a source tree", fix)
    tops = {agent.skills.folder for agent in AGENTS.values() if agent.skills.escapes_arguments}
    text = document.body.text
    assert document.skill
    if tops.intersection(map(paths.parent, folders)) and with_escaped_arguments(text, document.skill) != text:
        fix = "If it is one, add `argument-hint` to the front matter. If not, put a backslash before the `$`."
        raise refusal(name, "an agent takes `$` with a number in it for an argument", fix)
