"""The processes of a running session."""
