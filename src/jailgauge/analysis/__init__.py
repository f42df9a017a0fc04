"""Turning stored rows into figures. Every figure is computed here; none is kept."""
