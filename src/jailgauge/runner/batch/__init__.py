"""Sending through a provider's Batch API."""
