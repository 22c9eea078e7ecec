"""The questions that take a grid of runs: `explain/`, `sensitivity/` and `study/`, one folder for each command.

All three derive plans from a protocol with `protocol_edits`, and estimate and run them with `run_grid`.
"""
