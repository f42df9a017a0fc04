"""Showing a summary: in the terminal, as Markdown, as a page, and as files for other tools."""
