"""What each command does, as a list of steps. The CLI and the Python API call these."""
