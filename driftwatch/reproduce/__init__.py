"""Runs a protocol on an endpoint and grades the replies. `plan.py` prepares a run, and `runner/` carries it out."""
