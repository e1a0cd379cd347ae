"""Measures, as pure functions of sessions and their tables."""
