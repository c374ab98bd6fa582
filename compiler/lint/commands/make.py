"""The targets of Makefiles."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile

from instructc.compiler.lint.commands.calls import NAME, Call, is_prose, split_options
from instructc.compiler.lint.commands.runner import Missing, Runner
from instructc.compiler.lint.subjects import Subject
from instructc.schemas.repo import paths

_WITH_VALUE = ("-C", "--directory", "-f", "--file", "-I", "-o", "-W")
_GENERATORS = ("CMakeLists.txt", "configure", "configure.ac", "Makefile.am", "Makefile.in", "Makefile.PL")
_INCLUDE = re.compile(r"(?m)^ *+[-s]?include[ \t]++([^#\n]*+)")
_HOLDS_NO_TARGETS = re.compile(r"(?i)\benv\b|\.d\b|deps?\b")
_VARIABLE = re.compile(r"(?m)^(?:export )?(\w++)[ \t]*+([:?+!]*+)=[ \t]*+([^#\n]*+)")
_RULE = re.compile(r"(?m)^ *+([^\s#:=][^#:=\n]*+)::?+(?!=)(.*+)")
_MOST_EXPANSIONS = 3
_LONGEST_HEAD = 5000


class Make(Runner):
    file_names = ("Makefile", "makefile", "GNUmakefile")
    noun = "target"

    def missing(self, subject: Subject, call: Call) -> Iterator[Missing]:
        options, words = split_options(call.arguments, _WITH_VALUE)
        if "-f" in options or "--file" in options:
            return
        files = self._files_for(subject, call, options.get("-C", options.get("--directory")))
        known = self._names(files)
        if not known or self._is_generated:
            return
        goals = list(takewhile(NAME.fullmatch, (word for word in words if not re.match(r"\w+=|\d+$", word))))
        if any(map(is_prose, goals)):
            return
        patterns = [target for target in known if "*" in target]
        for goal in goals:
            # With a slash or a dot it is a file, or several choices, as in `make build/test`.
            if goal in known or re.search("[./]", goal) or any(fnmatchcase(goal, each) for each in patterns):
                continue
            yield Missing(goal, files, known)

    @cached_property
    def _is_generated(self) -> bool:
        """Whether the Makefile that people run is made by another tool, and so is not here."""
        return "" not in self._files and any(map(self._tree.file, _GENERATORS))

    def _read_names(self, path: str) -> set[str] | None:
        """As shell patterns."""
        text = self._with_includes(path)
        if text is None or "$(eval" in text:
            return None
        variables = _plain_variables(text)
        targets: set[str] = set()
        for head, prerequisites in _RULE.findall(text):
            if head.strip() == ".DEFAULT":
                return None
            if head.strip() == ".PHONY":
                head = re.sub(r"\$\S*", "", prerequisites)
            if not re.match(r"\$\((?:info|error|warning)\b|(?:else )?ifn?eq\b", head):
                targets.update(_as_patterns(head, variables))
        return targets

    def _with_includes(self, path: str) -> str | None:
        """None if a file that it includes is not here."""
        texts, pending = {}, [path]
        while pending:
            file = pending.pop()
            if file in texts:
                continue
            texts[file] = self._tree.read_leniently(file).replace("\\\n", " ")
            for line in _INCLUDE.findall(texts[file]):
                for name in line.split():
                    included = self._tree.file(paths.join(paths.parent(path), name))
                    if included:
                        pending.append(included)
                    elif not _HOLDS_NO_TARGETS.search(name):
                        return None
        return "\n".join(texts.values())


def _plain_variables(text: str) -> dict[str, str]:
    """The variables that are set once."""
    values: dict[str, str] = {}
    for name, kind, value in _VARIABLE.findall(text):
        values[name] = "%" if name in values or kind in ("+", "!") else value.strip()[:_LONGEST_HEAD]
    return values


def _as_patterns(head: str, variables: Mapping[str, str]) -> list[str]:
    for _ in range(_MOST_EXPANSIONS):
        if len(head) > _LONGEST_HEAD:
            return ["*"]
        head = re.sub(r"\$[({](\w++)[)}]", lambda found: variables.get(found[1], "%"), head)
    return re.sub(r"\$.*|%", "*", head).split()
