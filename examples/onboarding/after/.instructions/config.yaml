version: 1
agents: [claude, codex, cursor]
