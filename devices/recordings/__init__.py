"""Readers of the files that trackers' own software writes."""
