"""Codex's subagents, and skills for commands, of which it has no format. Observed."""

from dataclasses import replace

from instructc.schemas.kinds import DocumentType
from instructc.targets.prompts import PromptFormat
from instructc.targets.shared.prompt_formats import COMMAND_AS_SKILL
from instructc.targets.shared.prompt_syntax import TomlSyntax

FORMATS: dict[DocumentType, PromptFormat] = {
    "subagent": PromptFormat(
        syntax=TomlSyntax("developer_instructions"),
        trust="the project must be trusted",
        harmless_keys=("model_reasoning_effort", "model_verbosity", "nickname_candidates"),
        built_in_names=("default", "explorer", "worker"),
    ),
    "command": replace(
        COMMAND_AS_SKILL, companions={"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"}
    ),
}
