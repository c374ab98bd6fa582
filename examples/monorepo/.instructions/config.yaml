version: 2
title: Shop
agents: [claude, codex, cursor]
sources: [{path: docs/adr, type: decision}]
vars:
  python: "3.12"
  node: 22
