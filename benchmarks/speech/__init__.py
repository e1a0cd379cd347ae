"""The accuracy of dictation, beside its peers."""
