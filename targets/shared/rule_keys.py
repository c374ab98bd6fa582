"""What the keys of other tools' rule files mean, whichever tool's spelling they have."""

import re

from instructc.schemas.syntax.markdown import Markdown
from instructc.targets.shared.rule_header import RuleHeader

_SCOPE_KEYS = ("paths", "globs", "applyto", "filematchpattern", "cursor.globs")
_MODE_KEYS = ("description", "alwaysapply", "trigger", "inclusion")
KNOWN_KEYS = frozenset((*_SCOPE_KEYS, *_MODE_KEYS, "root", "localroot", "targets"))
_KEY = rf"(?i:{'|'.join((*_SCOPE_KEYS, *_MODE_KEYS))})"
_STRAY_HEADER = (
    rf"(?m)^---[ \t]*\n+(?:```\w*\n)?({_KEY}[ \t]*:.*\n(?:(?:{_KEY}[ \t]*:|[ \t]+-|- [\"'*]).*\n)*)"
)


def patterns_of(header: RuleHeader) -> list[str]:
    """The patterns under the first key that gives a scope."""
    return next(filter(None, map(header.patterns, _SCOPE_KEYS)), [])


def says_always(header: RuleHeader) -> bool:
    return header.word("alwaysapply") == "true"


def says_on_request(header: RuleHeader) -> bool:
    """Whether a person or the model must ask for the rule, whatever its patterns."""
    trigger, inclusion = header.word("trigger"), header.word("inclusion")
    return trigger in ("manual", "model_decision") or inclusion in ("manual", "auto")


def stray_header(text: str) -> tuple[int, str] | None:
    """The line and the keys of front matter that does not start its file, or is not closed."""
    if "---" not in text:
        return None
    code_lines = Markdown(text).code_lines
    for found in re.finditer(_STRAY_HEADER, text + "\n"):
        line = text.count("\n", 0, found.start())
        if line not in code_lines:
            return line + 1, found[1]
    return None
