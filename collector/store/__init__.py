"""The journal, the session file and its reader."""
