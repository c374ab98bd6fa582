"""What to keep the tools off, as lines of `.gitignore`, and our block of them in such a file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from instructc.compiler.workspace.formatters.tools import FILE_NAMES
from instructc.schemas.patterns import globs
from instructc.schemas.repo import paths
from instructc.schemas.syntax.text import with_paragraph
from instructc.targets import registry

_MOST_OF_A_NAME = 10
"""With more entry files of one name, the bare name stands for them all."""
_EMPTY_BLOCK = "# instructc start: `instructc build` updates this list.\n# instructc end\n"
_BLOCK = (
    r"(?m)(?P<gap>^\r?\n)?"
    r"^(?P<start># instructc start\b.*\n)"
    r"(?P<lines>(?:.*\n)*?)"
    r"# instructc end\b.*\n?"
)
_CONFLICT_MARKER = r"([<=>|])\1{6}"


def patterns_for(folder: str, outputs: Collection[str]) -> list[str]:
    hidden = {f"{paths.SOURCE}/", *map(_file_or_folder, outputs)}
    inside = sorted(paths.relative(path, folder) for path in hidden if paths.within(path, folder))
    names = Counter(map(paths.name, filter(registry.is_entry_path, inside)))
    common = sorted(name for name, count in names.items() if count > _MOST_OF_A_NAME)
    return [*common, *(f"/{globs.escape(path)}" for path in inside if paths.name(path) not in common)]


def _file_or_folder(output: str) -> str:
    """What to ignore for an output. Skills go one by one, since people keep their own beside ours."""
    for folder in (paths.SOURCE, *(rules.folder for rules in registry.RULE_FILES)):
        if paths.within(output, folder):
            return f"{folder}/"
    for folder in registry.SKILL_FOLDERS:
        if paths.within(output, folder):
            skill, _, _ = paths.relative(output, folder).partition("/")
            return f"{folder}/{skill}/"
    return output


def as_glob(pattern: str) -> str:
    glob = pattern.removeprefix("/") if pattern.startswith("/") else f"**/{pattern}"
    return f"{glob}**" if glob.endswith("/") else glob


def is_ours(pattern: str) -> bool:
    """Whether a build could have written this pattern, or its glob."""
    path = pattern.strip().removesuffix("**").strip("/")
    is_known = path == paths.SOURCE or registry.is_settings_path(path) or paths.name(path) in FILE_NAMES
    is_output = registry.is_output_path(path) or registry.is_prompt_path(path)
    return (is_known or is_output) and not pattern.startswith(("!", "#"))


def in_ignore_file(text: str, patterns: Sequence[str]) -> str:
    """A file like `.prettierignore`, with these in our block. Without any, only a person's lines stay."""
    if patterns and not re.search(_BLOCK, text):
        text = with_paragraph(text, _EMPTY_BLOCK)
    block = re.search(_BLOCK, text)
    if block is None:
        return text
    lines = [line.removesuffix("\r") for line in block["lines"].split("\n") if line.strip()]
    wanted = [*patterns, *(line for line in lines if not (is_ours(line) or re.match(_CONFLICT_MARKER, line)))]
    if patterns and sorted(wanted) == sorted(lines):
        return text
    start, end = block.span("lines") if patterns else block.span()
    line_end = "\r\n" if block["start"].endswith("\r\n") else "\n"
    return text[:start] + "".join(line + line_end for line in wanted) + text[end:]
