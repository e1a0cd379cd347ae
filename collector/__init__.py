"""What is done with the data."""
