"""The checks for stale or contradictory instructions. They write nothing."""
