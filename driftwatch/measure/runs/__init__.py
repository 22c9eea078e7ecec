"""Takes runs and records them (start at take_run.py), and reads them back (stored_run.py)."""
