"""Cursor's subagents, and skills for commands. From its docs, and what its SDK uploads."""

from dataclasses import replace
from typing import Any

from instructc.schemas.kinds import DocumentType
from instructc.targets.agent import PromptFolder
from instructc.targets.prompts import PromptFormat
from instructc.targets.shared.prompt_formats import COMMAND_AS_SKILL
from instructc.targets.shared.prompt_syntax import FrontMatterSyntax


class _LineByLine(FrontMatterSyntax):
    """Cursor's SDK takes the rest of a key's line for its value, with any quotes and escapes of YAML."""

    def line_for(self, key: str, value: Any) -> str:
        if key in ("name", "description"):
            return f"{key}: {' '.join(str(value).split())}\n"
        return super().line_for(key, value)


FORMATS: dict[DocumentType, PromptFormat] = {
    "subagent": PromptFormat(
        syntax=_LineByLine(),
        read_only_keys={"readonly": True},
        harmless_keys=("is_background", "readonly"),
        built_in_names=("bash", "browser", "explore"),
        reminder="If the text of the repository root's `AGENTS.md` is not shown, read that file first.",
        also_reads=(PromptFolder(".claude/agents", ".md"), PromptFolder(".codex/agents", ".toml")),
    ),
    "command": replace(
        COMMAND_AS_SKILL,
        also_reads=(PromptFolder(".codex/skills", "/SKILL.md"),),
        shares={".codex/skills": {}},
    ),
}
