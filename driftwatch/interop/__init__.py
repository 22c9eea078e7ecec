"""Other tools' formats: logs that are read as runs, and runs written for others to read."""
