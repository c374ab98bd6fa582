"""The scripts of package.json, as npm, pnpm, yarn and bun run them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from instructc.compiler.lint.commands.calls import NAME, Call, is_prose, split_options
from instructc.compiler.lint.commands.runner import Missing, Runner
from instructc.compiler.lint.package_json import Package, read_package
from instructc.compiler.lint.subjects import Subject
from instructc.schemas.repo import paths

_FOLDER_OPTIONS = ("--prefix", "--cwd", "--dir", "-C")
_PACKAGE_OPTIONS = ("--filter", "-F", "--workspace")
_ALL_PACKAGES = ("-r", "--recursive", "--workspaces", "-ws", "--ws", "--parallel")
_NPM_SHORTHANDS = {"test": "test", "t": "test", "start": "start"}
_BUILT_IN = re.compile(
    r"access|add|approve-builds|audit|autoclean|bin|bugs|c|cache|cat-\w+|catalog\w*|check|ci|clean|completion"
    r"|config|constraints|create|dedupe|deploy|deprecate|dist-tag|dlx|docs|doctor|env|exec|explain|fetch"
    r"|find-hash|generate-lock-entry|get|global|help|i|ignored-builds|import|info|init|install|install-test|it"
    r"|la|licenses|link|list|ll|ln|login|logout|ls|m|multi|node|npm|outdated|owner|pack|patch(-\w+)?|peers"
    r"|plugin|pm|policies|prune|publish|rb|rebuild|recursive|remove|restart|rm|root|run|runtime|sbom|search"
    r"|self-update|server|set|setup|stage|store|tag|team|un|uninstall|unlink|unplug|unpublish|up|update"
    r"|upgrade(-interactive)?|version|versions|view|whoami|why|with|workspaces?"
    r"|berry|classic|commands?|lockfile|monorepo|overrides|packages?|scripts?"  # Words about the tool.
)
_USUAL_SCRIPT = re.compile(
    r".*:.*|(?:build|test|lint|dev|start|format|fmt|typecheck|type-check|check|e2e|coverage|preview|watch)\b.*"
)
_COMMON_PROGRAMS = re.compile(
    r"ts[cx]|tsgo|ng|nx|rw|sb|cdk|attw|depcruise|svelte-kit|nuxi|jest|vite(st)?|eslint|prettier|playwright|turbo"
    r"|biome|prisma|next|lint-staged|dlx|sdks|x"
)
_PLACEHOLDER = re.compile(
    r"(?i)x+|foo|bar|(?:my|your|some)[-_].*|(?:script|command|task|cmd)(?:[-_]?name)?|name"
)


class Scripts(Runner):
    file_names = ("package.json",)
    noun = "script"

    def missing(self, subject: Subject, call: Call) -> Iterator[Missing]:
        with_value = (*_FOLDER_OPTIONS, *_PACKAGE_OPTIONS, *(["-w"] if call.runner == "npm" else []))
        options, words = split_options(call.arguments, with_value)
        if call.runner == "yarn" and words[:1] == ["workspace"] and words[2:]:
            options["--workspace"], words = words[1], words[2:]
        name = self._script_of(call.runner, words)
        if not name or "--if-present" in options or _has_unknown_option(call, words[0], options):
            return
        files = self._selected(subject, call, options)
        known = self._names(files)
        if known is None or name in known:
            return
        is_shared = call.runner == "yarn" and ":" in name  # Any workspace may define such a script for all.
        if is_shared and any(name in package.scripts for package in self._packages.values() if package):
            return
        if name == "start" and any(self._tree.file(paths.child(paths.parent(f), "server.js")) for f in files):
            return
        yield Missing(name, files, known)

    def _script_of(self, runner: str, words: Sequence[str]) -> str | None:
        """The script that the words call; None for a command of the tool itself, or a program."""
        is_explicit = bool(words) and words[0] in ("run", "run-script")
        name, *arguments = (words[1:] if is_explicit else words) or [""]
        if not NAME.fullmatch(name) or re.search("[./]", name) or _PLACEHOLDER.fullmatch(name):
            return None
        if is_prose(name) or name == "env":
            return None
        if not is_explicit and runner == "npm":
            return _NPM_SHORTHANDS.get(name)
        if is_explicit and runner in ("npm", "pnpm"):
            return name
        if not is_explicit and (_BUILT_IN.fullmatch(name) or (runner == "bun" and ":" not in name)):
            return None
        if _COMMON_PROGRAMS.fullmatch(name) or name in self._programs:
            return None
        if _USUAL_SCRIPT.fullmatch(name):
            return name
        # A program's name is mostly part of its package's, and it mostly takes arguments.
        if arguments or any(name in dependency for dependency in self._programs):
            return None
        return name

    def _selected(self, subject: Subject, call: Call, options: Mapping[str, str]) -> list[str]:
        wanted = next((options[name] for name in (*_PACKAGE_OPTIONS, "-w") if options.get(name)), None)
        if wanted and re.fullmatch(r"[\w@./-]+", wanted) and "..." not in wanted:
            return [path for path, package in self._packages.items() if _is_called(wanted, path, package)]
        if wanted or any(name in options for name in _ALL_PACKAGES):
            return list(self._files.values())
        if "-w" in options or "--workspace-root" in options:
            return list(self._files.values())
        folder = next((options[name] for name in _FOLDER_OPTIONS if name in options), None)
        return self._files_for(subject, call, folder)

    @cached_property
    def _packages(self) -> dict[str, Package | None]:
        return {path: read_package(self._tree, path) for path in self._files.values()}

    @cached_property
    def _programs(self) -> set[str]:
        """The dependencies, and the programs that are known to be there."""
        names = set(self._tree.entries("node_modules/.bin"))
        for package in filter(None, self._packages.values()):
            names.update(package.dependencies, package.programs)
            names.update(script.partition(" ")[0] for script in package.scripts.values())
        return names - {"test"}

    def _read_names(self, path: str) -> set[str] | None:
        package = self._packages[path]
        return set(package.scripts) if package else None


def _has_unknown_option(call: Call, first_word: str, options: Mapping[str, str]) -> bool:
    """Whether the first word may be the value of an option that we do not know."""
    at = call.arguments.index(first_word)
    previous = call.arguments[at - 1] if at else ""
    return previous in options and previous not in (*_ALL_PACKAGES, "-w", "-s", "--silent")


def _is_called(wanted: str, path: str, package: Package | None) -> bool:
    """By its name, with or without its scope, or by its folder."""
    name = package.name if package else ""
    return wanted in (name, name.rpartition("/")[2]) or paths.join(wanted) == paths.parent(path)
