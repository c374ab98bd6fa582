"""The disk, git, the lock, ownership and the one writer."""
