"""Calling a model: served, in process, on a Ray cluster, or a Python function."""
