"""The outside world: streams, clocks, trackers, microphones and speech engines."""
