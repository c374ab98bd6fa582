"""Decides which file carries each document, for each reader."""
