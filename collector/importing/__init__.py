"""Other tools' recordings, made into sessions."""
