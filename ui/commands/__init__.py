"""One module to a command. See `ui.cli` for what a module provides."""
