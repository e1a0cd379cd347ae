"""The operator's window, for a monitor that the reader cannot see."""
