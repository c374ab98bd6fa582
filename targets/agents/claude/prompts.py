"""Claude Code's subagents and commands. Observed."""

from instructc.targets.agent import PromptFolder, Prompts
from instructc.targets.prompts import Expansion, PromptFormat
from instructc.targets.shared.prompt_formats import ESCAPED_ARGUMENTS, SHELL_OUTPUT, USER_ONLY

_BUILT_IN_COMMANDS = (
    *("agents", "batch", "clear", "code-review", "compact", "config", "context", "debug", "doctor", "effort"),
    *(
        "exit",
        "fast",
        "goal",
        "help",
        "hooks",
        "init",
        "insights",
        "login",
        "logout",
        "loop",
        "mcp",
        "memory",
    ),
    *("model", "permissions", "plugin", "rename", "resume", "rewind", "run", "sandbox", "security-review"),
    *("simplify", "status", "usage", "verify"),
)
"""Those that it lists when headless, and by its docs the interactive ones."""
PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".claude/agents", ".md"),
        read_only_keys={"tools": "Read, Grep, Glob"},
        server_tools="mcp__{}",
        harmless_keys=("color", "disallowedTools", "effort", "maxTurns", "tools"),
        built_in_names=("claude", "explore", "general-purpose", "plan", "statusline-setup"),
    ),
    command=PromptFormat(
        place=PromptFolder(".claude/commands", ".md"),
        has_name=False,
        fixed_keys=USER_ONLY,
        harmless_keys=("argument-hint", "effort"),
        built_in_names=_BUILT_IN_COMMANDS,
        expansions=(
            Expansion(r"```!", "``` !", "a shell call"),
            SHELL_OUTPUT,
            *ESCAPED_ARGUMENTS,
            Expansion(r"\$\{(CLAUDE_\w+)\}", r"$\1", "a variable"),
        ),
        injects_mentions=True,
    ),
)
