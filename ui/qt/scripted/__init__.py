"""The scripted reader, who works the real windows with real input events."""
