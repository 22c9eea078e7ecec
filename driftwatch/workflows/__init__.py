"""What each command does, one file or folder a command. The CLI and the Python API call these.

`pinning/` holds the steps of `pin`, and `probes/` the trial requests of `doctor` and of drafts. Start with `check.py`.
"""
