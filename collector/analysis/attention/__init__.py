"""Where a reader looked in an image, as pure functions of fixations."""
