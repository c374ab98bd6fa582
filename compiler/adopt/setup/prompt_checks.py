"""The checks that a subagent or a command is carried over whole. Each raises InputError if it is not."""

import json
import re
from collections.abc import Mapping, Sequence

from instructc.compiler.adopt.setup.prompt_files import Copy, refusal
from instructc.compiler.adopt.setup.secret_values import require_no_secret
from instructc.schemas.output import Output
from instructc.schemas.repo.tree import Tree
from instructc.targets.prompts import ARGUMENTS, OlderCommands
from instructc.targets.registry import AGENTS

_KEYS_OF_SKILLS = ("name", "description", "argument-hint")


def check_movable(tree: Tree, moving: Sequence[Copy], staying: Sequence[Copy]) -> None:
    """Whether these files of one name can leave their places."""
    own_paths = {copy.file.path for copy in moving}
    first_of: dict[str, str] = {}
    for copy in (*moving, *staying):
        file = copy.file
        first = first_of.setdefault(file.agent, file.path)
        if first != file.path:
            raise refusal(file.path, f"{file.agent} has another of that name in {first}", "Keep one of them.")
        if tree.kind(file.path) is None:
            raise refusal(file.path, "its folder is a link", "Put a real folder in the link's place.")
    for copy in staying:
        if tree.file(copy.file.path) in own_paths:
            raise refusal(copy.file.path, "two agents act on its syntax, and share it by a link")
    require_no_secret(tree, sorted(own_paths))
    for copy in moving:
        file = copy.file
        if tree.file(file.path) not in own_paths:
            reason = f"it is a link to {tree.file(file.path)}, which has another job"
            raise refusal(file.path, reason, "Put that file in the link's place.")
        is_header_late = re.match(r"\s+---", tree.read_leniently(file.path))
        if is_header_late and copy.keys.keys() - {"description"}:
            reason = f"its front matter is not on the first line, so {file.agent} may not obey it today"
            raise refusal(file.path, reason, "Remove what stands above it.")
        if tree.home and any("mcp" in key.lower() for key in copy.keys):
            raise refusal(file.path, "it has a server of its own, which may hold a secret")
        if file.older:
            _check_older(copy, file.older)
        elif file.format.arguments != ARGUMENTS and ARGUMENTS in tree.read_leniently(file.path):
            reason = f"`{ARGUMENTS}` is plain text to {file.agent}, and would become the arguments"
            raise refusal(file.path, reason, f"If you mean those, write `{file.format.arguments}`.")


def _check_older(copy: Copy, older: OlderCommands) -> None:
    """A file of an older format becomes a skill, in which not all of it may work."""
    file, format = copy.file, copy.file.format
    for key in copy.keys:
        if key not in (*_KEYS_OF_SKILLS, *format.fixed_keys):
            raise refusal(file.path, f"it would become a skill, in which {file.agent} may not obey `{key}`")
    found = older.syntax and re.search(older.syntax, copy.body)
    if found:
        raise refusal(file.path, f"it would become a skill, in which `{found[0]}` is plain text")


def check_arrival(copy: Copy, tree: Tree, outputs: Mapping[str, Output]) -> None:
    """Reads back the output that the agent would find. `tree` is without the files that are taken over."""
    file, prompts = copy.file, AGENTS[copy.file.agent].prompts
    assert prompts
    places = (prompts.folders[file.kind], *file.format.also_reads)
    path = next((each.path_of(copy.name) for each in places if each.path_of(copy.name) in outputs), None)
    if path is None:
        raise refusal(file.path, f"{file.agent} would not get it")
    if tree.kind(path):
        raise refusal(file.path, f"{path} is in the way", "Keep one of them.")
    text = outputs[path].content
    assert isinstance(text, str)
    keys, _ = file.format.syntax.parse(text, path)
    for key, value in copy.keys.items():
        if _spelled(keys.get(key)) != _spelled(value):
            raise refusal(file.path, f"its key `{key}` would change")
    arrived = file.format.read(text, path, copy.name)
    if arrived.body != copy.body:
        raise refusal(file.path, "a build would change its text")


def _spelled(value: object) -> str:
    """With the order of keys, on which permissions can depend."""
    return json.dumps(value, default=repr)
