"""What a repository's manifests say of versions."""

import re
from typing import Literal, NamedTuple

from instructc.compiler.lint.flattening import flattened
from instructc.compiler.lint.versions.tools import EDITION, SAME_AS
from instructc.schemas.patterns.file_index import FileIndex
from instructc.schemas.repo import paths
from instructc.schemas.repo.tree import Tree

Kind = Literal["used", "supported"]
"""What the project is developed with, or what it promises to work with."""


class Requirement(NamedTuple):
    """`wanted` is in the notation that `parse_range` reads."""

    path: str
    kind: Kind
    wanted: str


class _Rule(NamedTuple):
    """How to find versions in a flattened manifest."""

    tool: str
    """With the pattern's group `name` after it, if there is one."""
    kind: Kind
    pattern: str
    """Its last group is the version."""
    sign: str = ""
    """What a bare number means there."""


_NUMBER = r"(\d[\d.]{0,20}+)"
_JAVA = r"""(?:JavaVersion\.VERSION_|["'])?(?:1[._])?(\d{1,2})\b"""
_PYPI = r"(?P<name>[\w.-]++) *+(?:\[[^\]\n]*+\])? *+\(?([^;#)\\\n]*+)"
_GEM_RANGES = r"""((?:["'][^"'\n]{1,30}+["'],? ?){1,3}+)"""
_POM_JAVA = rf"<(?:java\.version|maven\.compiler\.(?:release|source)|release)>{_JAVA}"
_TOOLCHAIN = r"(?:JavaLanguageVersion\.of|jvmToolchain)\("
_GRADLE = [
    _Rule("java", "used", _TOOLCHAIN + _JAVA),
    _Rule("java", "supported", rf"(?:{_TOOLCHAIN}|sourceCompatibility[ =]++){_JAVA}", ">="),
    _Rule("spring-boot", "used", rf"""org\.springframework\.boot["']\)? version ["']{_NUMBER}"""),
]
_TOOL_VERSIONS = [_Rule("", "used", rf"^(?:/tools/)?(?P<name>\w++)[ \t]++(?:[a-z]++-)?{_NUMBER}")]
_RULES = {
    "package.json": [
        _Rule("", "supported", r"^/engines/(?P<name>\S++) (.*)"),
        _Rule("", "used", r"^/(?:volta/|packageManager )(?P<name>\w++)[ @]([^+\n]*)"),
        _Rule("npm:", "used", r"^/(?:d|devD|peerD|optionalD)ependencies/(?P<name>\S++) (.*)"),
    ],
    ".nvmrc": [_Rule("node", "used", r"^(\S++)")],
    ".node-version": [_Rule("node", "used", r"^(\S++)")],
    "pyproject.toml": [
        _Rule("python", "supported", r"^/(?:project/requires-|tool/poetry/dependencies/)python (.*)"),
        _Rule("pypi:", "used", r"^/tool/poetry/dependencies/(?P<name>[\w.-]++)(?:/version)? (.*)"),
        _Rule("pypi:", "used", rf"^/(?:project/(?:optional-)?dependencies|dependency-groups)\S*+ {_PYPI}"),
    ],
    "requirements.txt": [_Rule("pypi:", "used", f"^{_PYPI}")],
    "setup.py": [_Rule("python", "supported", r"""python_requires ?= ?["']([^"'\n]++)""", ">=")],
    ".python-version": [_Rule("python", "used", r"^(?:python-)?(\S++)")],
    "go.mod": [
        _Rule("go", "supported", rf"^go {_NUMBER}", ">="),
        _Rule("go", "used", rf"^toolchain go{_NUMBER}"),
    ],
    "Cargo.toml": [
        _Rule("rust", "supported", r"^(?:/workspace)?/package/rust-version (.*)", ">="),
        _Rule(EDITION, "used", r"^(?:/workspace)?/package/edition (.*)"),
        _Rule("cargo:", "used", r"^(?:/workspace)?/dependencies/(?P<name>[\w-]++)(?:/version)? (.+)", "^"),
    ],
    "rust-toolchain": [_Rule("rust", "used", rf'^(?:channel ?= ?")?{_NUMBER}')],
    "rust-toolchain.toml": [_Rule("rust", "used", rf"^/toolchain/channel {_NUMBER}")],
    "pom.xml": [
        _Rule("java", "used", _POM_JAVA),
        _Rule("java", "supported", _POM_JAVA, ">="),
        _Rule("spring-boot", "used", rf"spring-boot-starter-parent</artifactId>\s*+<version>{_NUMBER}"),
    ],
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "Gemfile": [
        _Rule("ruby", "used", rf"^ruby[ (]{_GEM_RANGES}"),
        _Rule("gem:rails", "used", rf"""^gem ["']rails["'], ?{_GEM_RANGES}"""),
    ],
    ".ruby-version": [_Rule("ruby", "used", r"^(?:ruby-)?(\S++)")],
    ".tool-versions": _TOOL_VERSIONS,
    "mise.toml": _TOOL_VERSIONS,
    ".mise.toml": _TOOL_VERSIONS,
}


def read_manifests(tree: Tree, index: FileIndex) -> dict[str, dict[str, list[Requirement]]]:
    """The requirements, by tool and then by folder."""
    tools: dict[str, dict[str, list[Requirement]]] = {}
    for name, rules in _RULES.items():
        for path in index.ending_in(name):
            text = flattened(tree, path)
            for tool, kind, pattern, sign in rules:
                for found in re.finditer(pattern, text, re.MULTILINE):
                    key = tool + found.groupdict().get("name", "").lower()
                    wanted = re.sub("[\"']", "", found.groups()[-1]).strip()
                    requirement = Requirement(path, kind, re.sub(r"^(?=\d)", sign, wanted))
                    folders = tools.setdefault(SAME_AS.get(key, key), {})
                    folders.setdefault(paths.parent(path), []).append(requirement)
    return tools
