"""The Python API: a synchronous shell over the same runner, judges and statistics as the command."""
