"""The media: terminal, Markdown, page, JUnit and files for other tools."""
