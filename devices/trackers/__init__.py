"""Eye tracker drivers, one to a file. A driver yields samples and knows no LSL."""
