"""The recipes of justfiles."""

import re
from collections.abc import Sequence

from instructc.compiler.lint.commands.calls import Call, Order, is_prose, is_task
from instructc.compiler.lint.commands.includes import with_includes
from instructc.schemas.repo.tree import Tree

FILE_NAMES: Sequence[str] = ("justfile", "Justfile", ".justfile", "JUSTFILE")
NOUN = "recipe"
_RECIPE = re.compile(r"(?m)^@?([A-Za-z_][\w-]*+)[^:\n]*+:(?!=)")
_ALIAS_OR_MODULE = re.compile(r"(?m)^(?:alias|mod\??)[ \t]++([\w-]++)")
_IMPORT = re.compile(r"""(?m)^import\??[ \t]++['"]([^'"\n]++)""")


def order_of(call: Call) -> Order:
    """Only the first name is judged: the words after it may be its arguments, or a module's recipe."""
    words = [word for word in call.arguments if "=" not in word]
    if not words or not is_task(words[0]) or any(map(is_prose, words[:2])):
        return Order()
    return Order([words[0].partition("::")[0]])


def tasks_in(tree: Tree, path: str) -> set[str]:
    text = with_includes(tree, path, _IMPORT) or ""
    return {*_RECIPE.findall(text), *_ALIAS_OR_MODULE.findall(text)} or {"*"}
