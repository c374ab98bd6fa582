"""Credentials, as opposed to the made-up values that instructions are full of."""

import re
from collections.abc import Iterator

from instructc.compiler.lint.subjects import Finding, Subject
from instructc.schemas.diagnostic import Location, warning
from instructc.schemas.syntax.secrets import find_secrets, masked

_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{40}")
_ELIDED = re.compile(r"[-_]?(?:\.\.\.|\u2026|\*{3}|[<{(\[]|\.\w)")
"""What follows a value that is cut short, or is a name in code."""
_LOCAL_HOST = re.compile(
    r"@(?:127\.0\.0\.1|0\.0\.0\.0|[\w-]++|[\w.-]{0,60}\b(?:example\.\w++|internal))(?![\w.-])"
)
_PREFIX = re.compile(r"^(?:sk-(?:ant-\w++-|proj-|or-v1-)?|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox\w-)")
_NOT_SECRET = re.compile(
    r"(?i)^(?:0x[0-9a-f]{40}$|pk_)|(?:^|[-_])(?:test|fake|mock|sample|demo|dev|local)[-_]"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{3,}+\d{0,4}+)++|[A-Z]{1,12}\d{0,4}|[a-z]{0,2}\d{0,4}")
_COUNTING = ("01234567890", "abcdefghijklmnopqrstuvwxyz")
_RUN = re.compile(
    "(?i)(?:"
    + "|".join(f"{row[at]}(?={row[at + 1]})" for row in _COUNTING for at in range(len(row) - 1))
    + r"){2,}+.|(.)\1{3,}+"
)
"""Such as `abc`, `12345` or `0000`."""
_DEMO_TOKEN = re.compile("eyJzdWIiOiIxMjM0NTY3ODkw|eyJpc3MiOiJzdXBhYmFzZS1kZW1v")
"""The payloads of the JSON Web Tokens in the manuals of jwt.io and Supabase."""
_NAME_OF_NO_SECRET = re.compile(
    r"(?:(?i:(?:next|page|forward|backward|continuation|idempotency|change|request|lock)[-_]?token)"
    r"|[cC]lientToken)\W{1,6}$"
)
"""APIs have tokens that open nothing, such as the one for the next page."""
_FEWEST_RANDOM = 8
_FEWEST_RANDOM_AFTER_PREFIX = 16


def secrets(subject: Subject) -> Iterator[Finding]:
    text = subject.text
    line, counted_to = 1, 0
    for start, end in find_secrets(text):
        is_harmless = _NAME_OF_NO_SECRET.search(text, max(0, start - 40), start)
        if is_harmless or _is_made_up(text[start:end], following=text[end : end + 200]):
            continue
        line += text.count("\n", counted_to, start)
        counted_to = start
        message = f"`{masked(text[start:end], whole=True)}` looks like a credential"
        fix = "Revoke it, and name an environment variable instead."
        yield Finding(warning("possible-secret", Location(subject.path, line), message, fix))


def _is_made_up(value: str, following: str) -> bool:
    if value.startswith("-----BEGIN"):
        key = following.partition("-----END")[0]
        return not _KEY_BODY.search(_RUN.sub("", key)) or "..." in key
    if _ELIDED.match(following) or _LOCAL_HOST.match(following):
        return True
    if _NOT_SECRET.search(value) or _DEMO_TOKEN.search(value):
        return True
    rest = _PREFIX.sub("", value)
    parts = (_RUN.sub("", part) for part in re.split(r"[-_/!#=]", rest))
    random = "".join(part for part in parts if not _WORDS.fullmatch(part))
    return len(random) < (_FEWEST_RANDOM if rest == value else _FEWEST_RANDOM_AFTER_PREFIX)
