"""Keeps a repository's formatters and linters off the sources and the outputs, through their own settings."""
