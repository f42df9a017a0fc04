"""The page on which people label a sample."""
