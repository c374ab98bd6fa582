"""Copilot's subagents, and skills for commands, which both the CLI and VS Code take. The CLI is observed."""

from instructc.targets.agent import OlderCommands, PromptFolder, Prompts
from instructc.targets.prompts import ARGUMENTS, PromptFormat
from instructc.targets.shared.prompt_formats import ESCAPED_ARGUMENTS, command_as_skill

_WITH_INSTRUCTIONS = {"include-custom-instructions": True}

PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".github/agents", ".agent.md"),
        fixed_keys=_WITH_INSTRUCTIONS,
        read_only_keys={"tools": ["read", "search"]},
        server_tools="{}/*",
        harmless_keys=("argument-hint", "tools"),
        built_in_names=("code-review", "explore", "general-purpose", "research", "security-review", "task"),
        max_characters=30_000,
        also_reads=(PromptFolder(".github/agents", ".md"), PromptFolder(".claude/agents", ".md")),
        shares={".claude/agents": _WITH_INSTRUCTIONS},
    ),
    command=command_as_skill(
        place=PromptFolder(".github/skills", "/SKILL.md"),
        arguments=ARGUMENTS,
        expansions=ESCAPED_ARGUMENTS,
        harmless_keys=("argument-hint",),
        built_in_names=(
            "agent",
            "allow-all",
            "clear",
            "compact",
            "help",
            "init",
            "login",
            "mcp",
            "model",
            "yolo",
        ),
        also_reads=(PromptFolder(".claude/commands", ".md"),),
    ),
    older_commands=OlderCommands(
        PromptFolder(".github/prompts", ".prompt.md"), r"\$\{[^{}\n]+\}|#(tool|file):\S+"
    ),
)
