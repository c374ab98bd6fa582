"""Cursor's subagents, and skills for commands. From its docs, and what its SDK uploads."""

from typing import Any

from instructc.targets.agent import OlderCommands, PromptFolder, Prompts
from instructc.targets.prompts import PromptFormat
from instructc.targets.shared.prompt_formats import command_as_skill
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax


class _LineByLine(FrontMatterSyntax):
    """Cursor's SDK takes the rest of a key's line for its value, with any quotes and escapes of YAML."""

    def line_for(self, key: str, value: Any) -> str:
        if key in ("name", "description"):
            return f"{key}: {' '.join(str(value).split())}\n"
        return super().line_for(key, value)


PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".cursor/agents", ".md"),
        syntax=_LineByLine(),
        read_only_keys={"readonly": True},
        harmless_keys=("is_background", "readonly"),
        built_in_names=("bash", "browser", "explore"),
        reminder="If the text of the repository root's `AGENTS.md` is not shown, read that file first.",
        also_reads=(PromptFolder(".claude/agents", ".md"), PromptFolder(".codex/agents", ".toml")),
    ),
    command=command_as_skill(
        place=PromptFolder(".cursor/skills", "/SKILL.md"),
        also_reads=(PromptFolder(".codex/skills", "/SKILL.md"),),
        shares={".codex/skills": {}},
    ),
    older_commands=OlderCommands(PromptFolder(".cursor/commands", ".md")),
)
