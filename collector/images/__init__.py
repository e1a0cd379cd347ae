"""From image files to the pixels that a reader sees."""
