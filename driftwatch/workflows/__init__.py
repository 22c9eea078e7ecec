"""What each command does, one file or folder a command. The CLI and the Python API call these.

`pin_plan.py` is the first step of `pin`, and `probes/` tries requests for `doctor` and drafts. Start with `check.py`.
"""
