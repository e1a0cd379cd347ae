"""Calibrating and checking the tracker while a reader sits at the screen. No Qt."""
