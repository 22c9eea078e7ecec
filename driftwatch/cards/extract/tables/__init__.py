"""Scores from tables. Rows and columns are treated alike, so a table reads the same either way round."""
