"""The names in REFLACX's layout that its export and its import share."""

METADATA = (
    *("id", "split", "eye_tracking_data_discarded", "image", "dicom_id", "subject_id"),
    *("image_size_x", "image_size_y"),
)
"""The columns of `metadata_phase_N.csv` that come before the labels."""
READINGS = "readings.csv"
"""Our addition to `main_data`."""
MAIN, GAZE = "main_data", "gaze_data"
EXTRA = "extra_data"
"""Our addition: a folder for each reading, with its tables in full."""
SESSIONS = "session_data"
"""Our addition: a folder for each session, with its own tables."""
