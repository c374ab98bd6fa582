"""The default output templates. A repository overrides one in `.instructions/templates/`."""
