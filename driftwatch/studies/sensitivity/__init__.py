"""`sensitivity` measures how far a score depends on changes that keep the protocol's meaning.

`variants` makes the changed protocols, `run_sensitivity` runs and judges them, and `reach` counts the items that more
attempts or other prompts pass.
"""
