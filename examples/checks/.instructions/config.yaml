version: 2
title: Shop
agents: [claude, codex]
sources: [{path: docs/adr}]
enforce: ci   # Remove this line, and a hook also holds each agent to the checks.
