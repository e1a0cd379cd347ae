"""Sessions in other tools' formats, and back."""
