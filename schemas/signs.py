"""The words by which the build and the hook know our text in a file that is also a person's."""

START, END = "<!-- instructc start -->", "<!-- instructc end -->"
GUARD_COMMAND = "instructc guard"
"""It stands in each of our hook entries."""
