"""Reads the files of people and of other tools into the source tree, for `init` and `absorb`."""
