"""Adopts skills, subagents, commands and MCP servers."""
