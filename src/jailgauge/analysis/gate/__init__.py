"""The release gate: limits, checks against a baseline, and the size of run that they need."""
