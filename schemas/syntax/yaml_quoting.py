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
_ONE_LIST = r'\[(?:"[^"]*"|\[[^\[\]]*\]|[^\[\]])*+\]'  # Unlike `[a] <b> [c]`.


def quoting_fix(line: str) -> str:
    """The fix for a line whose value YAML takes for syntax; empty if that is not its fault."""
    match = re.match(_KEY_OR_ITEM_LINE, line)
    if not match:
        return ""
    fixed = _with_needed_quotes(match["value"])
    if fixed == match["value"]:
        return ""
    from instructc.schemas.syntax.credentials import credentials_in  # Deferred: only faults need it.

    if re.match(r"\{.*: ", match["value"]) or any(credentials_in(line)):
        return "Put each value on this line in quotes."
    return f"Quote it: `{match['start'].lstrip()}{fixed}`"


def _with_needed_quotes(value: str) -> str:
    if re.fullmatch(_ONE_LIST, value):
        items = (item if item.startswith(('"', "'")) else quote(item) for item in split_commas(value[1:-1]))
        return f"[{', '.join(items)}]"
    if value.startswith('"') and value.endswith('"') and "\\" in value:
        return quote(value[1:-1])
    if re.search(_TAKEN_FOR_SYNTAX, value):
        return quote(value)
    return value
