"""One module to a process. Its docstring lists what it takes and what it emits."""
