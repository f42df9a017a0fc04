"""Whole jobs, put together from the rooms below. The command and the Python API both call these."""
