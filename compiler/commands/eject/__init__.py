"""`eject`."""
