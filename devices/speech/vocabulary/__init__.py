"""Radiology's words: which there are, how they sound, and what a study's list lacks."""
