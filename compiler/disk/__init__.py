"""The shell around the compiler that touches the disk."""
