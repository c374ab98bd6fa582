"""Edits of a repository, worked out in memory."""
