"""Suggests the quotes that would mend a line of YAML."""

import re

from instructc.schemas.patterns.globs import split_commas
from instructc.schemas.syntax.yaml_text import quote

# The expressions stay text until first use: only faults need them.
_KEY_OR_ITEM_LINE = r"(?P<start>\s*(?:[\w-]+\s*:|-)\s+)(?P<value>\S.*?)(?:(?<!\s)\s+#\s.*|\s*)$"
_TAKEN_FOR_SYNTAX = (
    r"^[*!&{@`%]"  # An alias, a tag, an anchor, a mapping or a reserved character.
    r"|^\[.*\]"  # A list.
    r"|^[^\"'].*:(\s|$)"  # Another key.
)
_BARE_VARIABLE = r"(?<=: )[\w ]{0,40}\$\{\w+\}"


def quoting_fix(line: str) -> str:
    """The fix for a line whose value YAML takes for syntax; empty if that is not its fault."""
    match = re.match(_KEY_OR_ITEM_LINE, line)
    if not match:
        return ""
    fixed = _with_needed_quotes(match["value"])
    if fixed == match["value"]:
        return ""
    from instructc.schemas.syntax.credentials import credentials_in  # Deferred: only faults need it.

    if any(credentials_in(line)):
        return "Put each value on this line in quotes."
    return f"Quote it: `{match['start'].lstrip()}{fixed}`"


def _with_needed_quotes(value: str) -> str:
    if value.startswith("{") and re.search(_BARE_VARIABLE, value):
        return re.sub(_BARE_VARIABLE, lambda found: quote(found[0]), value)
    if _is_one_list(value):
        return _with_quoted_items(value)
    if value.startswith('"') and value.endswith('"') and "\\" in value:
        return quote(value[1:-1])
    if re.search(_TAKEN_FOR_SYNTAX, value):
        return quote(value)
    return value


def _with_quoted_items(flow_list: str) -> str:
    items = (item if item.startswith(('"', "'")) else quote(item) for item in split_commas(flow_list[1:-1]))
    return f"[{', '.join(items)}]"


def _is_one_list(value: str) -> bool:
    """Whether the opening bracket closes at the very end, unlike that of `[a] <b> [c]`."""
    if not value.startswith("["):
        return False
    depth = 0
    for token in re.finditer(r'"[^"]*"|[\[\]]', value):
        if token[0] == "[":
            depth += 1
        elif token[0] == "]":
            depth -= 1
        if depth == 0:
            return token.end() == len(value)
    return False
