"""Chooses which text leaves the launch, for `slim` and `init --fit`."""
