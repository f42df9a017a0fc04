"""Collecting people's labels on a random sample of a run."""
