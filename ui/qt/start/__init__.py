"""The start window: a coordinator's daily jobs, by way of what the commands call."""
