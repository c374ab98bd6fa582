"""What a repository's manifests say of versions."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from instructc.compiler.lint.package_json import read_package
from instructc.compiler.lint.versions.tools import EDITION, SAME_AS
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

Kind = Literal["pinned", "least", "dependency"]
"""The version in use; the range that the project supports; the range of a library that it uses."""


class Requirement(NamedTuple):
    """`wanted` is in the notation that `parse_range` reads."""

    tool: str
    kind: Kind
    wanted: str


_Reader = Callable[[Tree, str], Iterator[Requirement]]
_NUMBER = r"(\d[\d.]{0,20}+)"
_JAVA = r"""(?:JavaVersion\.VERSION_|["'])?(?:1[._])?(\d{1,2})\b"""
_ASDF_NAMES = {"nodejs": "node", "golang": "go"}
_PYTHON_REQUIREMENT = re.compile(r"([\w.-]++)\s*+(?:\[[^\]]*+\])?\s*+\(?([^;#)]*+)")


def _by_patterns(*rows: tuple[str, Kind, str]) -> _Reader:
    """A reader for a file that is code, or needs no parser. Each row has a tool, a kind and an expression."""

    def read(tree: Tree, path: str) -> Iterator[Requirement]:
        text = re.sub(r"(?m)^[ \t]*+(?:#|//|<!--).*", "", tree.read_leniently(path))
        for tool, kind, pattern in rows:
            for wanted in re.findall(f"(?m){pattern}", text):
                wanted = re.sub("[\"']", "", wanted).strip()
                is_bare_minimum = kind == "least" and wanted[:1].isdigit()
                yield Requirement(tool, kind, f">={wanted}" if is_bare_minimum else wanted)

    return read


def _version_file(tool: str) -> _Reader:
    return _by_patterns((tool, "pinned", rf"^(?:{tool}-)?(\S++)"))


def _tool_versions(tree: Tree, path: str) -> Iterator[Requirement]:
    """asdf's lines, and the plain lines of mise's."""
    pattern = r"""(?m)^(\w++)[ \t=]++["']?(?:[a-z]++-)?(\d[\d.]*+)"""
    for name, version in re.findall(pattern, tree.read_leniently(path)):
        yield Requirement(_ASDF_NAMES.get(name, name), "pinned", version)


def _package_json(tree: Tree, path: str) -> Iterator[Requirement]:
    package = read_package(tree, path)
    if package is None:
        return
    yield from (Requirement(tool, "least", wanted) for tool, wanted in package.engines.items())
    yield from (Requirement(tool, "pinned", wanted) for tool, wanted in package.pinned.items())
    for name, ranges in package.dependencies.items():
        tool = SAME_AS.get(f"npm:{name}", f"npm:{name}")
        yield from (Requirement(tool, "dependency", wanted) for wanted in ranges)


def _pyproject(tree: Tree, path: str) -> Iterator[Requirement]:
    data = _toml(tree, path)
    poetry = _table(data, "tool", "poetry", "dependencies")
    for wanted in (_table(data, "project").get("requires-python"), poetry.get("python")):
        if isinstance(wanted, str):
            yield Requirement("python", "least", wanted)
    for name, wanted in poetry.items():
        yield Requirement(f"pypi:{name.lower()}", "dependency", _version_of(wanted))
    groups = [
        _table(data, "project").get("dependencies"),
        *_table(data, "project", "optional-dependencies").values(),
        *_table(data, "dependency-groups").values(),
    ]
    for group in groups:
        if isinstance(group, list):
            yield from _python_requirements(group)


def _requirements_txt(tree: Tree, path: str) -> Iterator[Requirement]:
    return _python_requirements(tree.read_leniently(path).split("\n"))


def _python_requirements(lines: list[Any]) -> Iterator[Requirement]:
    for line in lines:
        found = isinstance(line, str) and _PYTHON_REQUIREMENT.match(line)
        if found:
            yield Requirement(f"pypi:{found[1].lower()}", "dependency", found[2].strip(" \\"))


def _cargo(tree: Tree, path: str) -> Iterator[Requirement]:
    data = _toml(tree, path)
    for top in (data, _table(data, "workspace")):
        package = _table(top, "package")
        if isinstance(package.get("rust-version"), str):
            yield Requirement("rust", "least", f">={package['rust-version']}")
        if isinstance(package.get("edition"), str):
            yield Requirement(EDITION, "pinned", package["edition"])
        for name, entry in _table(top, "dependencies").items():
            wanted = _version_of(entry)
            if wanted:  # Else the workspace gives it.
                yield Requirement(f"cargo:{name}", "dependency", re.sub(r"^(?=\d)", "^", wanted))


def _toml(tree: Tree, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(tree.read_leniently(path))
    except (ValueError, RecursionError):
        return {}


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _version_of(entry: Any) -> str:
    """A dependency is a range, or a table that has one."""
    wanted = entry.get("version") if isinstance(entry, dict) else entry
    return wanted if isinstance(wanted, str) else ""


_GEM_RANGES = r"""((?:["'][^"'\n]{1,30}+["'],? ?){1,3}+)"""
_GRADLE = _by_patterns(
    ("java", "pinned", r"(?:JavaLanguageVersion\.of|jvmToolchain)\((\d{1,2})\)"),
    ("java", "least", rf"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|sourceCompatibility[ =]++){_JAVA}"),
    ("spring-boot", "dependency", rf"""org\.springframework\.boot["']\)? version ["']{_NUMBER}"""),
)
_POM_JAVA = rf"<(?:java\.version|maven\.compiler\.(?:release|source)|release)>{_JAVA}"
_READERS: dict[str, _Reader] = {
    "package.json": _package_json,
    ".nvmrc": _version_file("node"),
    ".node-version": _version_file("node"),
    "pyproject.toml": _pyproject,
    "requirements.txt": _requirements_txt,
    "setup.py": _by_patterns(("python", "least", r"""python_requires ?= ?["']([^"'\n]++)""")),
    ".python-version": _version_file("python"),
    "go.mod": _by_patterns(("go", "least", rf"^go {_NUMBER}"), ("go", "pinned", rf"^toolchain go{_NUMBER}")),
    "Cargo.toml": _cargo,
    "rust-toolchain": _by_patterns(("rust", "pinned", rf'^(?:channel ?= ?")?{_NUMBER}')),
    "rust-toolchain.toml": _by_patterns(("rust", "pinned", rf"""^channel *+= *+["']{_NUMBER}""")),
    "pom.xml": _by_patterns(
        ("java", "pinned", _POM_JAVA),
        ("java", "least", _POM_JAVA),
        ("spring-boot", "dependency", rf"spring-boot-starter-parent</artifactId>\s*+<version>{_NUMBER}"),
    ),
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "Gemfile": _by_patterns(
        ("ruby", "dependency", rf"^ruby[ (]{_GEM_RANGES}"),
        ("gem:rails", "dependency", rf"""^gem ["']rails["'], ?{_GEM_RANGES}"""),
    ),
    ".ruby-version": _version_file("ruby"),
    ".tool-versions": _tool_versions,
    "mise.toml": _tool_versions,
    ".mise.toml": _tool_versions,
}

Requirements = dict[str, list[tuple[str, Requirement]]]
"""For each folder, its requirements for one tool, each with its file."""


def read_manifests(tree: Tree, index: FileIndex) -> dict[str, Requirements]:
    """The requirements for each tool."""
    tools: dict[str, Requirements] = {}
    for name, read in _READERS.items():
        for path in index.ending_in(name):
            for requirement in read(tree, path):
                folders = tools.setdefault(requirement.tool, {})
                folders.setdefault(paths.parent(path), []).append((path, requirement))
    return tools
