"""The reader's screens, one to a kind of step."""
