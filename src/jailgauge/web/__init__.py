"""The viewer and the review page."""
