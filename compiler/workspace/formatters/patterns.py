"""What to keep the tools off, as lines of `.gitignore`."""

from collections import Counter
from collections.abc import Collection

from instructc.compiler.workspace.formatters.tools import FILE_NAMES
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.targets.registry import (
    RULE_FILES,
    SKILL_FOLDERS,
    is_entry_path,
    is_output_path,
    is_prompt_path,
    is_settings_path,
)

_MOST_OF_A_NAME = 10
"""With more entry files of one name, the bare name stands for them all."""


def patterns_for(folder: str, outputs: Collection[str]) -> list[str]:
    hidden = {f"{paths.SOURCE}/", *map(_file_or_folder, outputs)}
    inside = sorted(paths.relative(path, folder) for path in hidden if paths.within(path, folder))
    names = Counter(map(paths.name, filter(is_entry_path, inside)))
    common = sorted(name for name, count in names.items() if count > _MOST_OF_A_NAME)
    return [*common, *(f"/{globs.escape(path)}" for path in inside if paths.name(path) not in common)]


def _file_or_folder(output: str) -> str:
    """What to ignore for an output. Skills go one by one, since people keep their own beside ours."""
    for folder in (paths.SOURCE, *(rules.folder for rules in RULE_FILES)):
        if paths.within(output, folder):
            return f"{folder}/"
    for folder in SKILL_FOLDERS:
        if paths.within(output, folder):
            skill, _, _ = paths.relative(output, folder).partition("/")
            return f"{folder}/{skill}/"
    return output


def as_glob(pattern: str) -> str:
    glob = pattern.removeprefix("/") if pattern.startswith("/") else f"**/{pattern}"
    if glob.endswith("/"):
        return f"{glob}**"
    return glob


def is_ours(pattern: str) -> bool:
    """Whether a build could have written this pattern, or its glob."""
    path = pattern.strip().removesuffix("**").strip("/")
    is_known = path == paths.SOURCE or is_settings_path(path) or paths.name(path) in FILE_NAMES
    return (is_known or is_output_path(path) or is_prompt_path(path)) and not pattern.startswith(("!", "#"))
