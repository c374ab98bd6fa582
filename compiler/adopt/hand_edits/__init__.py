"""Carries hand edits of outputs back into the source tree."""
