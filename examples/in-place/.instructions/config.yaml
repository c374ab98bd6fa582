version: 2
agents: [claude, codex, cursor]
in_place:
  - AGENTS.md
  - .cursor/rules/
  - CLAUDE.md
