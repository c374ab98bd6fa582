"""The check for make targets, just recipes and package scripts that do not exist."""
