"""A person's home folder as the workspace of `--global`."""
