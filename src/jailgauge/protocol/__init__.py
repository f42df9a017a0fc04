"""The protocol: its schema, its reader and its starter files."""
