"""Reading the disk, and the one writer with its journal."""
