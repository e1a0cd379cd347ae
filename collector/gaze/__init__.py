"""Fixation parsing, calibration maths and gaze quality."""
