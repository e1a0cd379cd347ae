"""Sound sources, one to a file. A source yields samples and knows no LSL."""
