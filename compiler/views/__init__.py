"""The record as people and tools look at it: descriptions, diagrams and the report."""
