"""Weights that run in this process, or on a Ray cluster."""
