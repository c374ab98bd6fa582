"""Copilot's subagents, and skills for commands, which both the CLI and VS Code take. The CLI is observed."""

from dataclasses import replace

from instructc.schemas.kinds import DocumentType
from instructc.targets.agent import PromptFolder
from instructc.targets.prompts import ARGUMENTS, PromptFormat
from instructc.targets.shared.prompt_formats import COMMAND_AS_SKILL, ESCAPED_ARGUMENTS

_WITH_INSTRUCTIONS = {"include-custom-instructions": True}

FORMATS: dict[DocumentType, PromptFormat] = {
    "subagent": PromptFormat(
        fixed_keys=_WITH_INSTRUCTIONS,
        read_only_keys={"tools": ["read", "search"]},
        server_tools="{}/*",
        harmless_keys=("argument-hint", "tools"),
        built_in_names=("code-review", "explore", "general-purpose", "research", "security-review", "task"),
        max_characters=30_000,
        also_reads=(PromptFolder(".github/agents", ".md"), PromptFolder(".claude/agents", ".md")),
        shares={".claude/agents": _WITH_INSTRUCTIONS},
    ),
    "command": replace(
        COMMAND_AS_SKILL,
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
}
