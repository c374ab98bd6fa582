"""Works out a repository's first source tree, with its config."""
