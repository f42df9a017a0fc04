"""Targets, runs and methods, set side by side."""
