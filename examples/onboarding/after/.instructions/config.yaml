version: 2
agents: [claude, codex, cursor]
claude:
  subfolder_link: true
in_place: ["/CLAUDE.md"]
