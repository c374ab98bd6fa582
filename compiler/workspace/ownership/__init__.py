"""Which files are ours, which are a person's or another tool's, and whether ours were edited."""
