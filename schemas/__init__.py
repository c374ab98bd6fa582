"""What documents, scopes, config and diagnostics are. Knows no agent and no compiler stage."""
