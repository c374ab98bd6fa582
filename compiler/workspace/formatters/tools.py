"""The formatters and linters that we know: how to tell that one is in use, and where it takes exclusions."""

import re
from typing import NamedTuple

from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree
from instructc.targets.loading import setting_value

PRE_COMMIT = ".pre-commit-config.yaml"
_MANIFESTS = ("package.json", "pyproject.toml", "Makefile", "justfile", PRE_COMMIT)
_WORKFLOWS = ".github/workflows"
_PROSE = r"""(?m)(?<!\S)#.*|\b(?:description|keywords|name)["']? *[:=] *(?:"[^"]*"|\[[^]]*\]|.*)"""
"""Where a tool's name may be a plain word."""
_SHARED_BY_MARKDOWNLINTS = ".markdownlint."


class Formatter(NamedTuple):
    name: str
    """As a manifest or a workflow names it."""
    configs: tuple[str, ...]
    """How the names of its own files start."""
    files: tuple[str, ...]
    """Where it takes exclusions. The first that exists counts."""
    key: str = ""
    """Of the list of exclusions there. Empty for a file like `.gitignore`."""
    can_create: bool = False
    """Whether the first of `files` may be made, with nothing but our exclusions."""


FORMATTERS = (
    Formatter("prettier", (".prettier", "prettier.config."), (".prettierignore",), can_create=True),
    Formatter(
        "markdownlint", (".markdownlintrc", ".markdownlintignore"), (".markdownlintignore",), can_create=True
    ),
    Formatter(
        "markdownlint-cli2",
        (".markdownlint-cli2.",),
        tuple(f".markdownlint-cli2.{suffix}" for suffix in ("jsonc", "yaml", "cjs", "mjs")),
        "ignores",
        can_create=True,
    ),
    Formatter("remark", (".remarkrc", ".remarkignore"), (".remarkignore",), can_create=True),
    Formatter(
        "dprint",
        ("dprint.json", ".dprint.json"),
        ("dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc"),
        "excludes",
    ),
    Formatter("biome", ("biome.json",), ("biome.jsonc", "biome.json"), "overrides", can_create=True),
    Formatter("mdformat", (".mdformat.toml",), (".mdformat.toml",), "exclude"),
    Formatter("mdformat", (), (PRE_COMMIT,), "repos"),
)
FILE_NAMES = {name for tool in FORMATTERS for name in tool.files}


def tools_in(tree: Tree, folder: str) -> list[Formatter]:
    """Those that have a file of their own in a folder, or that one of its manifests names."""
    names = tree.entries(folder)
    manifests = [paths.child(folder, name) for name in _MANIFESTS if name in names]
    if not folder:
        manifests += (f"{_WORKFLOWS}/{name}" for name in tree.entries(_WORKFLOWS))
    text = "\n".join(re.sub(_PROSE, "", tree.read_leniently(path)) for path in manifests)
    found = [
        tool
        for tool in FORMATTERS
        if any(name.startswith(tool.configs) for name in names) or _is_named(tool, text)
    ]
    lints_markdown = any(tool.name.startswith("markdownlint") for tool in found)
    if not lints_markdown and any(name.startswith(_SHARED_BY_MARKDOWNLINTS) for name in names):
        found += (tool for tool in FORMATTERS if tool.name.startswith("markdownlint"))
    return found


def _is_named(tool: Formatter, text: str) -> bool:
    if tool.name == "remark":  # Its name is also a word, and a library of many sites.
        return "remark-cli" in text
    return tool.name in text and bool(re.search(rf"\b{tool.name}(?!-cli2|\w)", text))


def exclusions_file(tree: Tree, tool: Formatter, folder: str) -> str:
    """The path of the file to edit or to make. Empty if there is none."""
    candidates = [paths.child(folder, name) for name in tool.files]
    existing = next(filter(tree.kind, candidates), "")
    if not existing and tool.can_create and not (folder and tool.key) and _is_new_file_safe(tree, tool):
        return candidates[0]
    return existing if tree.kind(existing) == "file" and not existing.endswith("js") else ""


def _is_new_file_safe(tree: Tree, tool: Formatter) -> bool:
    """Not if the file would hide settings in package.json, or if its format is unknown."""
    if tool.name == "biome":
        return bool(biome_version(tree, ""))
    return not (tool.key and setting_value(tree, "package.json", tool.name))


def biome_version(tree: Tree, folder: str) -> str:
    """The major version that the nearest package.json asks for; empty if none does."""
    for above in reversed(paths.chain(folder)):
        manifest = tree.read_leniently(paths.child(above, "package.json"))
        found = re.search(r'"@biomejs/biome"\s*:\s*"\D*(\d+)', manifest)
        if found:
            return found[1]
    return ""


def reads_another_ignore_file(tree: Tree, tool: Formatter) -> bool:
    """Whether a manifest runs the tool with `--ignore-path`, and never names the file that has our block."""
    text = "\n".join(map(tree.read_leniently, _MANIFESTS))
    return bool(re.search(rf"{tool.name} [^\n&|;]{{0,200}}--ignore-path", text)) and tool.files[0] not in text
