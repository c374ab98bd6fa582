"""The targets of Makefiles."""

import re
from collections.abc import Sequence
from itertools import takewhile

from instructc.compiler.lint.commands.calls import Call, Order, is_prose, is_task, split_options
from instructc.compiler.lint.commands.includes import with_includes
from instructc.schemas.repo.tree import Tree

FILE_NAMES: Sequence[str] = ("Makefile", "makefile", "GNUmakefile")
NOUN = "target"
_WITH_VALUE = ("-C", "--directory", "-f", "--file", "-I", "-o", "-W")
_GENERATORS = ("CMakeLists.txt", "configure", "configure.ac", "Makefile.am", "Makefile.in", "Makefile.PL")
_INCLUDE = re.compile(r"(?m)^ *+[-s]?include[ \t]++([^#\n]*+)")
_VARIABLE = re.compile(r"(?m)^(?:export )?(\w++)[ \t]*+([:?+!]*+)=[ \t]*+([^#\n]{0,1000})")
_RULE = re.compile(r"(?m)^ *+([^\s#:=][^#:=\n]{0,1000}+)::?+(?!=)(.*+)")


def order_of(call: Call) -> Order:
    options, words = split_options(call.arguments, _WITH_VALUE)
    goals = list(takewhile(is_task, (word for word in words if not re.match(r"\w+=|\d+$", word))))
    if "-f" in options or "--file" in options or any(map(is_prose, goals)):
        return Order()
    return Order(goals, options.get("-C", options.get("--directory")))


def tasks_in(tree: Tree, path: str) -> set[str]:
    text = with_includes(tree, path, _INCLUDE)
    # The Makefile that people run may be made by another tool, and so not be here.
    is_generated = any(map(tree.file, _GENERATORS)) and not any(map(tree.file, FILE_NAMES))
    if text is None or is_generated or "$(eval" in text or ".DEFAULT:" in text:
        return {"*"}
    values: dict[str, str] = {}
    for name, kind, value in _VARIABLE.findall(text):
        values[name] = "%" if name in values or kind in ("+", "!") else value.strip()
    targets: set[str] = set()
    for head, prerequisites in _RULE.findall(text):
        if head.strip() == ".PHONY":
            head = re.sub(r"\$\S*", "", prerequisites)
        if not re.match(r"\$\((?:info|error|warning)\b|(?:else )?ifn?eq\b", head):
            expanded = re.sub(r"\$[({](\w++)[)}]", lambda found: values.get(found[1], "%"), head)
            targets.update(re.sub(r"\$.*|%", "*", expanded).split())
    return targets or {"*"}
