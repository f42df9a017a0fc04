"""Sending controls beside the attempts, and weighing what they show."""
