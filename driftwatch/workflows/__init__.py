"""What each command does, one file or folder a command. The CLI and the Python API call these.

Start with `check.py`. `pin_plan.py` plans a `pin`, and `decode_fitting.py` serves `doctor` and drafts.
"""
