"""The explanation of every diagnostic code."""
