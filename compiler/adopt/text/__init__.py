"""Turns hand-written instruction files into documents."""
