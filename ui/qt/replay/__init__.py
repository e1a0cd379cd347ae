"""Seeing a reading again: the replay and review window, and videos."""
