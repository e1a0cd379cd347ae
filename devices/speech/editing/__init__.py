"""People's edits of a report: finding them, timing them and keeping them."""
