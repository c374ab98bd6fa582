"""Text that looks like a credential."""

import re
from collections.abc import Iterator

# The expressions stay text until first use: most builds never need them.
_KNOWN_FORMATS = (
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"  # AWS
    r"|\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}"  # GitHub
    r"|glpat-[\w-]{20,}"  # GitLab
    r"|npm_[A-Za-z0-9]{36}"  # npm
    r"|hf_[A-Za-z]{30,}"  # Hugging Face
    r"|sk-[\w-]{20,}"  # OpenAI, Anthropic
    r"|[sr]k_live_\w{16,}"  # Stripe
    r"|xox[abprs]-[\w-]{10,}"  # Slack
    r"|AIza[\w-]{35})"  # Google
    r"|\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}"  # A JSON Web Token
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----"
)
_PASSWORD_IN_URL = r"://[\w.-]{1,64}:(?P<password>[^\s/@:$<{]{8,200})@"
_ASSIGNMENT = (
    r"(?i:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key)"
    r"""["'`]?\s?(?:[:=]|\bis\b)\s?["'`]?"""  # `:`, `=` or `is`, with any quotes around it.
    r"(?P<assigned>[\w+/=!#-]{12,})"
)
_CANDIDATE = f"(?P<known_format>{_KNOWN_FORMATS})|{_PASSWORD_IN_URL}|{_ASSIGNMENT}"
_PLACEHOLDER = r"(?i)example|your|xxxx|placeholder|changeme|dummy|password|secret|redacted|\.\.\."


def find_secrets(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each credential in a text."""
    for match in re.finditer(_CANDIDATE, text):
        group = match.lastgroup
        assert group
        value = match[group]
        if re.search(_PLACEHOLDER, value):
            continue
        # Ordinary names start with `sk-` too.
        has_telling_prefix = group == "known_format" and not value.startswith("sk-")
        if has_telling_prefix or _looks_random(value):
            yield match.span(group)


def _looks_random(value: str) -> bool:
    has_digit = re.search(r"\d", value) is not None
    has_letter = re.search(r"[A-Za-z]", value) is not None
    return has_digit and has_letter and len(set(value)) >= 8


def masked(text: str, *, whole: bool = False) -> str:
    """The text with each credential hidden but for its start. `whole` says that it is all one credential."""
    spans = [(0, len(text))] if whole else list(find_secrets(text))
    for start, end in reversed(spans):
        text = f"{text[: start + 4]}********{text[end:]}"
    return text
