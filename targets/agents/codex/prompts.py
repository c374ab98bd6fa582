"""Codex's subagents, and skills for commands, of which it has no format. Observed."""

from instructc.targets.agent import OlderCommands, PromptFolder, Prompts
from instructc.targets.prompts import PromptFormat
from instructc.targets.shared.prompt_formats import command_as_skill
from instructc.targets.shared.prompt_syntax import TomlSyntax

PROMPTS = Prompts(
    subagent=PromptFormat(
        place=PromptFolder(".codex/agents", ".toml"),
        syntax=TomlSyntax("developer_instructions"),
        trust="the project must be trusted",
        harmless_keys=("model_reasoning_effort", "model_verbosity", "nickname_candidates"),
        built_in_names=("default", "explorer", "worker"),
    ),
    command=command_as_skill(
        place=PromptFolder(".codex/skills", "/SKILL.md"),
        companions={"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"},
    ),
    older_commands=OlderCommands(
        PromptFolder(".codex/prompts", ".md"), r"\$(?!ARGUMENTS\b)([1-9$]|[A-Z][A-Z0-9_]*)"
    ),
)
