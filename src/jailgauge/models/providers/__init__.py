"""Models behind an HTTP API: where a name leads, the wire formats, and what a failure means."""
