"""What several agents' formats of commands have in common."""

from functools import partial

from instructc.targets.prompts import Expansion, PromptFormat

SHELL_OUTPUT = Expansion(r"!(`)", r"! \1", "a shell call")
AFTER_DOLLAR = r"(?a:\d+|ARGUMENTS(?:\[\d*\]?|\w+))"
"""What makes a `$` an argument, other than the plain `$ARGUMENTS`."""
ESCAPED_ARGUMENTS = (
    # No spelling gives the model a backslash before `$1`.
    Expansion(rf"(?<=\\)\$({AFTER_DOLLAR})", r"${\1}", "an argument"),
    Expansion(rf"\$({AFTER_DOLLAR})", r"\\$\1", "an argument"),
)
USER_ONLY = {"disable-model-invocation": True}

command_as_skill = partial(
    PromptFormat,
    name_pattern=r"(?!.{65})[a-z0-9]+(-[a-z0-9]+)*",
    name_rule="at most 64 lower-case letters, digits and single hyphens",
    fixed_keys=USER_ONLY,
    arguments="<what the user typed after the command>",
)
"""A skill that only a person can start. The user's words arrive beside it, and not inside."""
