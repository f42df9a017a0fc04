"""Figures and findings as sentences and tables, once for every medium."""
